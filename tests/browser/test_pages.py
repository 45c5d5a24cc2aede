import re
from datetime import date, timedelta

from fastapi import FastAPI
from playwright.sync_api import expect

from tests.support import HttpError, call, perdure, usage, wait_for
from tests.support.shop import Shop

PRICED = '[models."scripted/test"]\nprices = { input = 1, output = 2 }\n'
LATER = f"{date.today() + timedelta(days=3)}T09:30"
TOOL = '''
from perdure import tool

@tool(approval=True)
def refund(note: str) -> str:
    """Refund an order."""
    return note
'''
POET = "/api/agents/poet"
DEFINITION = """---
remember: true
dynamic-connections: {dynamic: true, allowed-hosts: [127.0.0.1]}
---
Rhyme."""


def under_prefix(app):
    outer = FastAPI(lifespan=lambda _: app.router.lifespan_context(app))
    outer.mount("/agents/v1", app)
    return outer


def test_a_key_and_the_keyboard_suffice_under_a_prefix(project, host, visit):
    server = host(project(), auth="keys", wrap=under_prefix)
    key = perdure("keys", "create", "ada", cwd=server.folder).stdout.strip()
    console = visit(server, prefix="/agents/v1")
    page, keyboard = console.page, console.page.keyboard
    console.expected = "401"

    page.goto(f"{console.base_url}/ui")
    expect(console.field("API key")).to_be_focused()
    keyboard.type("wrong\n")
    expect(page.get_by_role("alert")).to_be_visible()
    console.field("API key").fill(f" {key} ")
    keyboard.press("Enter")
    expect(page.locator(".composer textarea")).to_be_focused()
    console.expected = None
    keyboard.type("Hello\n")
    expect(console.answers).to_have_text(["OK"])
    console.sees("View run")
    keyboard.press("Shift+Tab")
    keyboard.press("Enter")
    console.sees("Timeline")

    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    console.click("Switch theme")
    page.reload()
    console.sees("Timeline")
    expect(page.locator("body")).not_to_have_css("background-color", light)
    assert not any(key in url for url in console.requests)
    console.expected = "401"
    console.click("Sign out")
    expect(console.field("API key")).to_be_visible()


def test_an_agent_is_made_edited_taught_and_shared(project, host, model, visit):
    server = host(project({"tools/shop.py": TOOL}), users=True, stored_agents={"tools": ["*"]})
    console = visit(server, "agents", key="alice@acme")
    page, route = console.page, "/api/agents/writer"

    console.click("New agent")
    name = 'The "Writer": #1'
    console.submit("Create agent", id="writer", name=name, tools="refund", instructions="Hi.")
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    console.expected = "4[02][02]"
    console.field("Definition").fill("---\nmax-steps: lots\n---\nMine.")
    console.click("Save version")
    expect(page.get_by_role("alert")).to_contain_text("max-steps")
    expect(console.field("Definition")).to_have_value(re.compile("Mine"))
    console.expected = None
    console.field("Definition").fill("---\nremember: true\ntools: [refund]\n---\nHi.")
    console.click("Save version")
    console.sees("Version 2")

    model.reply(call("remember", kind="lesson", text="Apologise only once.")).reply("Noted.")
    thread = server.chat("Stop apologising", agent="writer").thread_id
    console.follow("Memories")
    expect(page.locator(".item .badge")).to_have_text("Lesson")
    source = page.get_by_role("link", name="From a chat")
    expect(source).to_have_attribute("href", f"#/chat/{thread}")
    console.click("Make it an instruction")
    console.sees("Everyone who uses this agent will get this lesson")
    console.submit("Give it to everyone")
    console.sees("An instruction for everyone")
    expect(page.locator(".item")).not_to_contain_text("Private")
    assert re.search(r"## Lessons\s+- Apologise only once", server.json("GET", route)["definition"])

    console.follow("Versions")
    console.button("Changes").nth(1).click()
    expect(page.locator(".diff ins")).to_have_text(["remember: true", "tools: [refund]"])
    expect(page.locator(".diff del")).to_contain_text(["Writer", "refund"])
    page.keyboard.press("Escape")
    console.button("Restore").first.click()
    console.sees("Version 4")
    assert "Lessons" not in server.json("GET", route)["definition"]

    console.follow("Files")
    console.click("Upload files")
    style = {"name": "style #1.md", "mimeType": "text/markdown", "buffer": "Be café".encode()}
    console.field("Text files").set_input_files(style)
    console.submit("Upload")
    console.click("View")
    console.sees("Be café")
    page.keyboard.press("Escape")

    console.follow("Vault")
    console.click("Add a secret")
    console.submit("Add", name="TOKEN", value="planted-secret-value")
    console.click("Lend")
    console.sees("Lent to all its users")
    assert server.json("GET", "/api/vault/TOKEN")["lend"] == ["writer"]
    assert "planted-secret-value" not in page.content()

    console.follow("Tools")
    page.get_by_role("checkbox", name="refund").uncheck()
    wait_for(lambda: server.json("GET", "/api/me/disabled-tools")["tools"] == ["refund"])

    console.follow("Sharing")
    console.field("User").fill("bob")
    console.click("Share")
    expect(console.button("Remove bob")).to_be_visible()
    assert server.as_user("bob@acme").json("GET", route)["level"] == "use"


def test_a_file_agent_takes_overlays_and_rolls_back_a_skill(project, host, model, visit):
    server = host(project({"agents/assistant.md": "---\nself-improvement: true\n---\nBe brief."}))
    for steps in ("Boil water.\nAdd tea.", "Boil water.\nAdd milk."):
        model.reply(call("write_skill", name="tea", description="Make tea.", instructions=steps))
        server.chat()
    console = visit(server, "agents/assistant/instructions")

    console.sees("Be brief.")
    console.field("For you").fill("Call me Ada.")
    console.button("Save").last.click()
    console.sees("Saved.")
    server.chat()
    assert "Call me Ada." in model.last.system

    console.follow("Skills")
    console.click("Review")
    expect(console.page.locator(".diff del")).to_have_text(["Add tea."])
    console.submit("Restore")
    skill = server.json("GET", "/api/agents/assistant/skills/tea")
    assert skill["instructions"] == "Boil water.\nAdd tea."


def test_what_needs_a_person_is_dealt_with_in_one_place(project, host, model, visit):
    files = {"agents/assistant.md": "---\ntools: [refund]\n---\nHi.", "tools/shop.py": TOOL}
    server = host(project(files), users=True)
    moves = {
        "Count": call("report_stuck", reason="The door is locked.", fix="Give me the key."),
        "under the mat": call("submit_task", result="There are **12**."),
        "the cellar too": call("submit_task", result="There are **15**."),
        "Refund": call("refund", note="Paid back"),
    }
    model.script = lambda request: [
        "Done." if request.step else [m for word, m in moves.items() if word in request.prompt][-1]
    ]
    console = visit(server, "tasks", key="alice@acme")
    console.sees("No tasks yet")
    console.click("New task")
    console.submit("Create task", title="Count the chairs", checker="alice")
    console.sees("Give me the key.")
    assert server.chat("Refund").interrupts

    console.go("needs-you")
    expect(console.page.locator(".count")).to_have_text("2")
    console.click("Approve")
    wait_for(lambda: model.last.results == ["Paid back"])
    console.click("Unblock")
    console.submit("Unblock", note="It is under the mat")
    console.sees("There are 12.")
    console.click("Send back")
    console.submit("Send back", reason="Do the cellar too")
    console.sees("There are 15.")
    console.click("Approve")
    console.sees("Nothing needs you")
    assert [task["status"] for task in server.json("GET", "/api/tasks")["items"]] == ["done"]

    console.follow("Automations")
    console.click("New automation")
    console.submit("Create automation", input="Report", cron="0 9 1 1 *")
    console.click("Pause")
    console.sees("Paused")
    console.click("New automation")
    console.submit("Create automation", input="Once", kind="at", timezone="Asia/Tokyo", at=LATER)
    made = server.json("GET", "/api/automations")["items"]
    assert [(each["status"], each["at"]) for each in made] == [
        ("active", f"{LATER[:11]}00:30:00.000Z"),
        ("paused", None),
    ]


def test_runs_are_charted_and_filtered(project, host, model, visit):
    files = {"agents/assistant.md": "Hi.", "agents/other.md": "Hi.", "perdure.toml": PRICED}
    server = host(project(files))
    model.reply("Fine", usage(1_000_000, 500_000)).reply(HttpError(400, "Bad."))
    server.chat("Works")
    server.chat("Fails", agent="other")
    console = visit(server, "runs")
    rows, totals = console.page.locator("tbody a"), console.page.locator("figcaption strong")

    expect(rows).to_have_text(["Fails", "Works"])
    expect(totals).to_have_text(["2", "1", "$2.00"])
    console.field("Status").select_option("failed")
    expect(rows).to_have_text(["Fails"])
    console.field("Agent").select_option("assistant")
    console.field("Period").select_option("7")
    console.page.reload()
    console.sees("No runs match")
    expect(totals).to_have_text(["1", "0", "$2.00"])
    expect(console.page.locator("figure.runs .bars > div")).to_have_count(7)

    console.expected = "404"
    console.go("runs/missing")
    console.sees("There is no run 'missing'.")


def test_dev_shows_what_discovery_found_wrong(project, serve, visit):
    files = {"agents/good.md": "Hi.", "agents/bad.md": "---\nmax-steps: lots\n---\nHi."}
    console = visit(serve(project(files), command="dev"), "agents")

    expect(console.page.get_by_role("alert")).to_contain_text("agents/bad.md:2max-steps")
    expect(console.page.locator(".tile h2")).to_have_text(["good"])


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

    server.post("/api/agents/assistant/generate", json={"input": "Use up this minute's run"})
    box = console.page.locator(".composer textarea")
    box.fill("And now?")
    box.press("Enter")
    expect(console.page.get_by_role("alert")).to_contain_text("Try again in")
    expect(box).to_have_value("And now?")
