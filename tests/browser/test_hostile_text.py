"""The same hostile text in every field, on every page, at the width of a phone."""

import json

from playwright.sync_api import expect

from tests.support import HttpError, call, think, wait_for

TOOL = '''
from perdure import tool

@tool(approval=lambda arguments: arguments["gated"])
def echo(text: str, gated: bool) -> str:
    """Repeat the text."""
    return text
'''
TABS = "work instructions versions tools skills files memories vault sharing"
MARKUP = "main :is(img, script, iframe, [onerror], a[href^='javascript' i], a[href^='/'])"


def plant(server, model, text):
    """Returns the pages on which it is then found."""
    keys = {"name": text, "description": text, "tools": ["echo", "ask_user"], "remember": True}
    keys["self-improvement"] = True
    definition = f"---\n{json.dumps(keys)}\n---\n{text}"
    route = "/api/agents/evil"
    server.json("POST", "/api/agents", {"id": "evil", "definition": definition})
    server.json("POST", f"{route}/memories", {"kind": "lesson", "text": text, "file": text})
    server.json("PUT", f"{route}/overlays/user", {"instructions": text})
    server.json("PUT", f"{route}/access/<img src=x onerror=alert(1)>", {"level": "use"})
    server.put(f"{route}/files/<img src=x onerror=alert(1)>.md", content=text).raise_for_status()
    server.json("POST", "/api/automations", {"agent": "evil", "input": text, "cron": "0 9 1 1 *"})

    skill = call("write_skill", name="learned", description=text, instructions=text)
    model.reply(think(text), text, call("echo", text=text, gated=False), skill, call(text))
    model.reply(text, call("echo", text=text, gated=True))
    image = {"type": "image", "source": {"type": "url", "value": f"{server.url}/beacon"}}
    gated = server.chat([{"type": "text", "text": text}, image], agent="evil")
    model.reply(call("ask_user", question=text, choices=[text]))
    asked = server.chat(text, agent="evil", threadId="<b>a/b?c#d</b>")
    model.reply(HttpError(400, text))
    failed = server.chat(text, agent="evil")

    endings = [call("submit_task", result=text), call("report_stuck", reason=text, fix=text)]
    model.script = lambda request: ["Done." if request.step else endings.pop()]
    for _ in range(2):
        task = {"title": text[:256], "details": text, "agent": "evil", "checker": "alice"}
        server.json("POST", "/api/tasks", task)
    wait_for(lambda: len(server.json("GET", "/api/needs-you")["items"]) == 4)
    return [
        *(f"runs/{events.run_id}" for events in (gated, asked, failed)),
        *("chat/%3Cb%3Ea%2Fb%3Fc%23d%3C%2Fb%3E", "chat", "needs-you", "runs", "tasks"),
        *("automations", "agents", *(f"agents/evil/{tab}" for tab in TABS.split())),
        f"chat/{gated.thread_id}",
    ]


def test_it_stays_inert_loads_nothing_and_fits_the_screen(project, host, model, visit):
    server = host(
        project({"tools/echo.py": TOOL}),
        users=True,
        stored_agents={"tools": ["*"], "skills": ["*"]},
    )
    beacon = f"{server.url}/beacon"
    text = (
        f"<img src=x onerror=alert(1)><script>alert(1)</script><iframe src={beacon}></iframe> "
        f"![chart]({beacon}?secret) [a](javascript:alert(1)) [b](/api/me) {'W' * 120}"
    )
    places = plant(server, model, text)
    console = visit(server, "agents", key="alice@acme", viewport={"width": 360, "height": 740})
    page = console.page

    for place in places:
        console.go(place)
        console.settle()
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert "alert(1)" in page.locator("main").inner_text(), place
        assert page.locator(MARKUP).count() == 0, place
        overflowing = page.evaluate(
            "[...document.querySelectorAll('html, main, .scroller')]"
            ".filter(each => each.scrollWidth > each.clientWidth).length"
        )
        assert overflowing == 0, place

    link = console.answers.last.get_by_role("link", name="Image: chart")
    expect(link).to_have_attribute("href", f"{beacon}?secret")
    assert not any("beacon" in url for url in console.requests)
    console.click("Threads")
    expect(page.get_by_role("link", name="New chat")).to_be_focused()
