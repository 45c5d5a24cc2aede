from fastapi import FastAPI
from playwright.sync_api import expect

from perdure.app import FEATURES
from tests.browser.steps import agent_tabs
from tests.support import HttpError, call, perdure

TOOL = """
from perdure import tool

@tool(approval=True)
def refund(order: int) -> str:
    'Refund an order.'
    return "Refunded"
"""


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


def test_dev_shows_what_discovery_found_wrong(project, serve, visit):
    files = {"agents/good.md": "Hi.", "agents/bad.md": "---\nmax-steps: lots\n---\nHi."}
    console = visit(serve(project(files), command="dev"), "agents")

    expect(console.page.get_by_role("alert")).to_contain_text("agents/bad.md:2max-steps")
    expect(console.page.locator(".tile h2")).to_have_text(["good"])


def test_the_shell_is_whole_with_every_optional_feature_off(project, host, model, visit):
    files = {"agents/assistant.md": "---\ntools: [refund]\n---\nBe brief.", "tools/shop.py": TOOL}
    optional = [feature.name for feature in FEATURES if not feature.always_on]
    server = host(project(files), disabled_features=optional)
    model.reply(HttpError(400, "Bad.")).reply(call("refund", order=1)).reply("Done.")
    server.chat("Fails")
    console = visit(server)
    page = console.page

    console.say("Refund")
    thread = console.thread_id
    expect(page.locator(".places a")).to_have_text(
        ["Chat", "Needs you1", "Runs", "Agents", "Waits", "Webhooks", "Audit log"]
    )
    expect(page.locator(".bar button:visible")).to_have_count(2)  # Rename and delete.
    console.go("needs-you")
    expect(page.get_by_role("heading", level=1)).to_have_text("Needs you")
    console.click("Approve")
    console.sees("Approvals, questions and unknown outcomes wait here.")
    console.go(f"chat/{thread}")
    expect(console.answers).to_have_text(["Done."])

    console.follow("Runs")
    expect(page.locator("tbody a")).to_have_text(["Refund", "Refund", "Fails"])
    expect(page.locator("main select")).to_have_count(2)
    console.field("Status").select_option("failed")
    expect(page.locator("tbody a")).to_have_text(["Fails"])
    console.follow("Agents")
    expect(page.locator(".tile")).to_have_count(1)
    expect(page.locator("main button")).to_have_count(0)
    tabs = agent_tabs(console, "assistant")
    expect(page.locator(".tabs a")).to_have_text(["Work", "Instructions", "Tools"])
    for tab, text in zip(tabs, ["Fails", "Be brief.", "refund"], strict=True):
        console.go(tab)
        expect(page.locator("section").first).to_contain_text(text)
        console.settle()
    console.go("tasks")
    console.sees("The console has no such page.")
    assert not [url for url in console.requests for name in optional if f"/features/{name}/" in url]

    console.expected = "404"
    console.go("runs/missing")
    console.sees("There is no run 'missing'.")
