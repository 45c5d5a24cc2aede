import re

from playwright.sync_api import expect

from tests.browser.steps import assert_inert, hostile_text
from tests.support import call, wait_for

POET = "/api/agents/poet"


def with_a_poet(server):
    definition = "---\nremember: true\n---\nRhyme."
    server.json("POST", "/api/agents", {"id": "poet", "definition": definition})
    return server


def test_a_lesson_becomes_an_instruction_as_it_was_read(project, host, model, visit):
    server = with_a_poet(host(project(), users=True))
    model.reply(call("remember", kind="lesson", text="Apologise twice.")).reply("Noted.")
    thread = server.chat("Stop apologising", agent="poet").thread_id
    console = visit(server, "agents/poet/memories", key="alice@acme")
    page = console.page
    expect(page.locator(".item .badge")).to_have_text("Lesson")
    source = page.get_by_role("link", name="From a chat")
    expect(source).to_have_attribute("href", f"#/chat/{thread}")

    [memory] = server.json("GET", f"{POET}/memories")["items"]
    server.json("PUT", f"{POET}/memories/{memory['id']}", {"text": "Apologise only once."})
    console.expected = "409"
    console.click("Make it an instruction")
    console.click("Give it to everyone")
    expect(page.get_by_role("alert")).to_contain_text("changed since")
    assert "Lessons" not in server.json("GET", POET)["definition"]

    page.reload()
    console.click("Make it an instruction")
    console.sees("Everyone who uses this agent will get this lesson")
    console.submit("Give it to everyone")
    console.sees("An instruction for everyone")
    expect(page.locator(".item")).not_to_contain_text("Private")
    assert re.search(r"## Lessons\s+- Apologise only once", server.json("GET", POET)["definition"])

    server.json("PUT", POET, {"definition": "---\nremember: no # For now.\n---\nRhyme."})
    page.reload()
    console.click("Switch memory on")
    expect(page.get_by_text("memory is off")).to_have_count(0)
    wait_for(lambda: server.json("GET", POET)["remember"])

    text = hostile_text(server)
    server.json("POST", f"{POET}/memories", {"kind": "lesson", "text": text, "file": text})
    assert_inert(console, "agents/poet/memories")


def test_a_user_corrects_offers_and_deletes_a_memory(project, host, model, visit):
    server = with_a_poet(host(project(), users=True))
    server.json("PUT", f"{POET}/access/bob", {"level": "use"})
    client = server.as_user("bob@acme")
    model.reply(call("remember", kind="fact", text="Odes are short."))
    client.chat(agent="poet")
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
