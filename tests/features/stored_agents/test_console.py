import json
import re

from playwright.sync_api import expect

from tests.browser.steps import HOSTILE_NAME, agent_tabs, assert_inert, hostile_text

TOOL = '''
from perdure import tool

@tool(approval=True)
def refund(note: str) -> str:
    """Refund an order."""
    return note
'''


def test_an_agent_is_made_edited_restored_shared_and_deleted(project, host, visit):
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
    console.field("Definition").fill("---\nmax-steps: 7\ntools: [refund]\n---\nHi.")
    console.click("Save version")
    console.sees("Version 2")

    console.follow("Versions")
    console.button("Changes").first.click()
    expect(page.locator(".diff ins")).to_have_text(["max-steps: 7", "tools: [refund]"])
    expect(page.locator(".diff del")).to_contain_text(["Writer", "refund"])
    page.keyboard.press("Escape")
    console.click("Restore")
    console.sees("Version 3")
    assert "max-steps" not in server.json("GET", route)["definition"]

    console.follow("Sharing")
    console.field("User").fill("bob")
    console.click("Share")
    expect(console.button("Remove bob")).to_be_visible()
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
    console.submit("Delete")
    expect(page.locator(".tile h2")).to_have_text([])


def test_hostile_text_in_a_definition_stays_text(project, host, visit):
    server = host(project({"tools/shop.py": TOOL}), users=True)
    console = visit(server, key="alice@acme")
    console.sees("Add a Markdown file to agents/, or create one here.")
    expect(console.button("New agent")).to_be_visible()

    text = hostile_text(server)
    definition = f"---\n{json.dumps({'name': text, 'description': text})}\n---\n{text}"
    server.json("POST", "/api/agents", {"id": "evil", "definition": definition})
    server.json("PUT", f"/api/agents/evil/access/{HOSTILE_NAME}", {"level": "use"})
    assert_inert(console, "agents", "chat", *agent_tabs(console, "evil"))
