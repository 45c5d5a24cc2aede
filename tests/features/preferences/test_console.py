from playwright.sync_api import expect

from tests.browser.steps import hostile_text
from tests.support import wait_for

TOOLS = """
from perdure import tool

@tool
def refund() -> str:
    'Refund an order.'
    return "Refunded"
"""
FILES = {"agents/assistant.md": "---\ntools: [refund]\n---\nBe brief.", "tools/shop.py": TOOLS}


def test_an_overlay_and_a_switch_are_saved_and_undo_nothing_newer(project, host, model, visit):
    server = host(project(FILES))
    console = visit(server, "agents/assistant/instructions")
    console.sees("Be brief.")
    console.field("For you").fill("Call me Ada.")
    console.button("Save").last.click()
    console.sees("Saved.")
    server.chat()
    assert "Call me Ada." in model.last.system

    console.field("For you").fill("Older.")
    overlay = "/api/agents/assistant/overlays/user"
    server.json("PUT", overlay, {"instructions": "Newer."})
    console.button("Save").last.click()
    expect(console.page.locator(".newer ins")).to_have_text("Newer.")
    assert server.json("GET", overlay)["instructions"] == "Newer."

    console.follow("Tools")
    switch = console.page.get_by_role("checkbox", name="refund")
    expect(switch).to_be_checked()
    server.json("PUT", "/api/me/disabled-tools", {"tools": ["pay"]})
    switch.uncheck()
    wait_for(lambda: server.json("GET", "/api/me/disabled-tools")["tools"] == ["pay", "refund"])

    console.expected = "net::ERR_"
    console.page.route("**/api/**", lambda route: route.abort())
    switch.click()
    console.sees("refund is still off.")
    expect(switch).not_to_be_checked()
    console.follow("Instructions")
    console.sees("This could not be loaded")
    console.sees("The server cannot be reached")
    server.json("PUT", overlay, {"instructions": hostile_text(server)})
    console.page.unroute("**/api/**")

    expect(console.field("For you")).to_have_value("Older.")
    expect(console.page.get_by_text("be reached").filter(visible=True)).to_have_count(0)
    expect(console.page.locator(".newer ins")).to_have_text(hostile_text(server))
    console.click("Discard")
    expect(console.field("For you")).to_have_value(hostile_text(server))
