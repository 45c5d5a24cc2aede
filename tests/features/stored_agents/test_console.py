import json
import re

from playwright.sync_api import expect

from tests.browser.steps import HOSTILE_NAME, agent_tabs, assert_inert, hostile_text
from tests.support import wait_for

TOOL = '''
from perdure import tool

@tool(approval=True)
def refund(note: str) -> str:
    """Refund an order."""
    return note
'''


def test_an_agent_is_made_edited_restored_shared_and_deleted(project, host, model, visit):
    server = host(project({"tools/shop.py": TOOL}), users=True, stored_agents={"tools": ["*"]})
    console = visit(server, "agents", key="alice@acme")
    page, route = console.page, "/api/agents/writer"

    console.click("New agent")
    name = 'The "Writer": #1'
    console.scope.get_by_role("checkbox", name="refund").check()
    expect(console.scope.get_by_role("checkbox", name="bash")).to_have_count(0)
    console.field("Name").fill(name)
    page.keyboard.press("Escape")
    console.click("New agent")
    console.submit("Create agent", id="writer", instructions="Hi.")
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    console.expected = "4[02][02]"
    console.field("Definition").fill("---\nmax-steps: lots\n---\nMine.")
    console.click("Save version")
    expect(page.get_by_role("alert")).to_contain_text("max-steps")
    expect(console.field("Definition")).to_have_value(re.compile("Mine"))
    console.expected = None
    console.follow("Tools")
    console.sees("refund")
    console.follow("Instructions")
    expect(console.field("Definition")).to_have_value(re.compile("Mine"))
    console.field("Definition").fill("---\nmax-steps: 7\ntools: [refund]\n---\nHi.")
    console.click("Save version")
    console.sees("Version 2")

    console.follow("Versions")
    console.button("Changes").first.click()
    expect(page.locator(".diff ins")).to_have_text(["max-steps: 7", "tools: [refund]"])
    expect(page.locator(".diff del")).to_contain_text(["Writer", "refund", "skills: false"])
    page.keyboard.press("Escape")
    console.click("Restore")
    console.sees("Version 3")
    assert "max-steps" not in server.json("GET", route)["definition"]

    console.follow("Instructions")
    console.field("Definition").fill("Mine again.")
    server.json("PUT", route, {"definition": "Theirs."})
    console.click("Save version")
    expect(page.locator(".newer ins")).to_have_text("Theirs.")
    assert server.json("GET", route)["definition"] == "Theirs."
    console.click("Save version")
    console.sees("Version 5")

    console.go(f"chat/{server.chat(agent='writer').thread_id}")
    console.click("Pin this thread")
    console.submit("Save", version="4")
    console.sees("Pinned to version 4")
    console.say("Again")
    wait_for(lambda: "Theirs." in model.last.system)

    console.go("agents/writer/sharing")
    console.field("User").fill("ALICE")
    console.sees("Did you mean alice?")
    console.field("User").fill("bob")
    console.click("Share")
    expect(page.locator(".item")).to_contain_text("Nobody has been here under this id yet.")
    assert server.as_user("bob@acme").json("GET", route)["level"] == "use"

    thread = server.as_user("bob@acme").chat(agent="writer").thread_id
    bob = visit(server, "agents/writer/instructions", key="bob@acme")
    bob.sees("Only its editors can read its instructions.")
    expect(bob.button("Delete this agent")).to_have_count(0)
    console.click("Remove bob")
    console.sees("Not shared with anyone.")
    bob.go(f"chat/{thread}")
    bob.sees("You can only read this thread")

    console.click("Delete this agent")
    console.sees("Everyone's memories")
    console.submit("Delete")
    expect(page.locator(".tile h2")).to_have_text([])


def test_hostile_text_in_a_definition_stays_text(project, host, visit):
    server = host(project({"tools/shop.py": TOOL}), users=True)
    console = visit(server, key="alice@acme")
    console.sees("Add a Markdown file to agents/, or create one here.")
    expect(console.button("New agent")).to_be_visible()

    console.click("New agent")
    pasted = "---\nname: Code Reviewer\ntools: [nope]\n---\nReview."
    console.submit("Create agent", instructions=f"\n```md\n{pasted}\n```\n")
    console.sees("There is no tool 'nope'")
    made = server.json("GET", "/api/agents/code-reviewer")
    assert (made["definition"], made["tools"], made["missingTools"]) == (pasted, [], ["nope"])

    text = hostile_text(server)
    definition = f"---\n{json.dumps({'name': text, 'description': text})}\n---\n{text}"
    server.json("POST", "/api/agents", {"id": "evil", "definition": definition})
    server.json("PUT", f"/api/agents/evil/access/{HOSTILE_NAME}", {"level": "use"})
    assert_inert(console, "agents", "chat", *agent_tabs(console, "evil"))
