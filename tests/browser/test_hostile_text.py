"""The same hostile text in every field, on every page of the shell, at the width of a phone."""

import json

from playwright.sync_api import expect

from tests.browser.steps import agent_tabs, assert_inert, hostile_text
from tests.support import HttpError, call, think

TOOL = '''
from perdure import tool

@tool(approval=lambda arguments: arguments["gated"])
def echo(text: str, gated: bool) -> str:
    """Repeat the text."""
    return text
'''


def test_it_stays_inert_loads_nothing_and_fits_the_screen(project, host, model, visit):
    server = host(project({"tools/echo.py": TOOL, "agents/evil.md": "Hi."}))
    text, beacon = hostile_text(server), f"{server.url}/beacon"
    keys = {"name": text, "description": text, "tools": ["echo", "ask_user"]}
    server.stop()  # The text holds the server's address, known only now.
    (server.folder / "agents/evil.md").write_text(f"---\n{json.dumps(keys)}\n---\n{text}")
    server.start()

    model.reply(think(text), text, call("echo", text=text, gated=False), call(text))
    model.reply(text, call("echo", text=text, gated=True))
    image = {"type": "image", "source": {"type": "url", "value": beacon}}
    gated = server.chat([{"type": "text", "text": text}, image], agent="evil")
    model.reply(call("ask_user", question=text, choices=[text]))
    asked = server.chat(text, agent="evil", threadId="<b>a/b?c#d</b>")
    model.reply(HttpError(400, text))
    failed = server.chat(text, agent="evil")
    console = visit(server, "agents")

    assert_inert(
        console,
        *(f"runs/{events.run_id}" for events in (gated, asked, failed)),
        *("chat/%3Cb%3Ea%2Fb%3Fc%23d%3C%2Fb%3E", "chat", "needs-you", "runs", "agents"),
        *agent_tabs(console, "evil"),
        f"chat/{gated.thread_id}",
    )

    link = console.answers.last.get_by_role("link", name="Image: chart")
    expect(link).to_have_attribute("href", f"{beacon}?secret")
    assert not any("beacon" in url for url in console.requests)
    console.click("Threads")
    expect(console.page.get_by_role("link", name="New chat")).to_be_focused()
