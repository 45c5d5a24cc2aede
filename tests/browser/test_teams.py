"""The console for people with different rights, and on a server that sets limits."""

from playwright.sync_api import expect

from tests.support import call, wait_for
from tests.support.shop import Shop

POET = "/api/agents/poet"
DEFINITION = """---
remember: true
dynamic-connections: {dynamic: true, allowed-hosts: [127.0.0.1]}
---
Rhyme."""


def test_a_user_and_an_admin_look_after_what_an_agent_keeps(project, host, model, visit):
    settings = {"context_dirs": ["manual"], "fetch_allowed_hosts": ["127.0.0.1"]}
    server = host(project({"manual/rhymes.md": "Moon, June."}), users=True, **settings)
    server.json("POST", "/api/agents", {"id": "poet", "definition": DEFINITION})
    server.json("PUT", f"{POET}/access/bob", {"level": "use"})
    client = server.as_user("bob@acme")
    with Shop() as shop:
        model.reply(call("add_connection", name="store", url=shop.url))
        model.reply(call("remember", kind="fact", text="Odes are short."))
        thread = client.resume(client.chat(agent="poet"), {"approved": True}, "poet").thread_id
    client.json("PUT", "/api/vault/TOKEN", {"value": "a-value", "agents": ["poet"]})
    bob = visit(server, "agents/poet/memories", key="bob@acme")
    root = visit(server, "agents/poet/memories", key="root@acme!")

    bob.click("Correct")
    bob.submit("Save", text="Odes are long.")
    expect(bob.button("Correct")).to_be_focused()
    bob.click("Offer")
    root.click("Accept an offer")
    root.submit("Share", id=bob.field("Id").input_value())
    expect(root.page.locator(".item")).to_contain_text("Odes are long.FactFrom bobShared")
    bob.page.reload()
    bob.click("Delete this memory")
    expect(bob.page.locator("[aria-label=Correct]")).to_have_count(0)
    bob.submit("Delete")
    assert client.json("GET", f"{POET}/memories")["items"] == []

    root.follow("Files")
    root.click("Link a folder")
    root.submit("Link", folder="manual", path="docs/manual")
    root.sees("Linked to manual")

    bob.follow("Tools")
    bob.click("Delete store")
    bob.submit("Delete")
    assert client.json("GET", f"{POET}/connections")["items"] == []
    bob.follow("Vault")
    bob.click("Addresses")
    bob.submit("Save", urls=f" {shop.url}\n")
    assert client.json("GET", "/api/vault/TOKEN")["urls"] == [shop.url]

    server.delete(f"{POET}/access/bob").raise_for_status()
    bob.go(f"chat/{thread}")
    bob.sees("You can only read this thread")


def test_a_firing_is_read_after_its_events_expire_and_a_refusal_loses_no_text(
    project, host, model, visit
):
    files = {"agents/assistant.md": "---\ndelegates: [clerk]\n---\nHi.", "agents/clerk.md": "Hi."}
    limits = {"retention": {"events_days": 1e-6}, "max_runs_per_minute": 1}
    server = host(project(files), automation_min_seconds=1, **limits)
    model.reply(call("agent_clerk", input="Count")).reply("Twelve.").reply("A dozen.")
    plan = {"agent": "assistant", "input": "Count", "cron": "* * * * * *"}
    route = f"/api/automations/{server.json('POST', '/api/automations', plan)['id']}"
    console = visit(server, "automations")
    first = wait_for(lambda: server.json("GET", f"{route}/history")["items"])[-1]

    console.button("Pause").press("Enter")
    console.sees("Paused")
    expect(console.page.locator(".item")).to_be_focused()
    wait_for(lambda: server.get(f"/api/runs/{first['runId']}/events").status_code == 410)
    console.expected = "410|429"
    console.click("History")
    console.page.get_by_role("link", name="View run").last.click()
    console.sees("events have expired")
    console.page.locator(".moment summary").click()
    console.sees("Twelve.")
    console.follow("Open thread")
    console.sees("View run")
    expect(console.answers).to_have_text(["A dozen."])
    expect(console.page.get_by_role("alert")).to_have_count(0)

    server.chat()
    box = console.page.locator(".composer textarea")
    box.fill("And now?")
    box.press("Enter")
    expect(console.page.get_by_role("alert")).to_contain_text("Try again in")
    expect(box).to_have_value("And now?")
