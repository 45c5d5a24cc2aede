"""What a person agrees to is what they saw, and it is done once."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import hover, lose_next_reply, set_hidden
from tests.support import Hold, call, perdure, wait_for

TOOLS = '''
import asyncio
from pathlib import Path
from perdure import tool

@tool(approval=True)
def refund(order: int) -> str:
    """Refund an order."""
    return f"Refunded {order}"

@tool
async def pay(mark: str) -> str:
    """Pay, and never hear back."""
    Path(mark).touch()
    await asyncio.Event().wait()
'''
FILES = {
    "agents/assistant.md": "---\ntools: [refund, pay]\n---\nHi.",
    "tools/shop.py": TOOLS,
}
# Clicks each Approve button in the moment that it appears, as a click meant for another would.
CLICK_AT_ONCE = """() => {
    const known = new Set(document.querySelectorAll("button"));
    new MutationObserver(() => {
        for (const button of document.querySelectorAll("button")) {
            if (button.textContent === "Approve" && !known.has(button)) button.click();
            known.add(button);
        }
    }).observe(document.body, {childList: true, subtree: true});
}"""


def posts(console, ending):
    """The bodies that the page sends from here on."""
    sent = []
    console.page.on(
        "request",
        lambda r: r.method == "POST" and ending in r.url and sent.append(r.post_data_json),
    )
    return sent


def finish_double_click(console):
    console.page.mouse.down(click_count=2)
    console.page.mouse.up(click_count=2)


def test_a_double_click_in_a_chat_approves_one_call(project, host, model, visit):
    console = visit(host(project(FILES)))
    model.reply(call("refund", order=1)).reply(call("refund", order=2))
    answers = posts(console, "/approvals/")
    console.page.evaluate(CLICK_AT_ONCE)
    console.say("Refund")

    console.click("Approve")
    expect(console.page.locator(".interrupt")).to_contain_text('"order": 2')
    hover(console.button("Approve"))
    finish_double_click(console)

    expect(console.button("Approve")).not_to_have_attribute("aria-busy", "true")
    assert (len(answers), model.last.results) == (1, ["Refunded 1"])


def test_nothing_moves_under_the_pointer_in_needs_you(project, host, model, visit):
    server = host(project(FILES))
    model.script = lambda r: "Done." if r.step else call("refund", order=int(r.prompt))
    for order in "12":
        server.chat(order)
    console = visit(server, "needs-you")
    cards, answers = console.page.locator(".interrupt"), posts(console, "/approvals/")
    first, second = (
        cards.filter(has_text=f'"order": {order}').get_by_role("button", name="Approve")
        for order in "12"
    )
    aimed, below = hover(second), first.bounding_box()
    console.page.evaluate(CLICK_AT_ONCE)

    server.chat("3")
    expect(cards).to_have_count(3)
    assert second.bounding_box() == pytest.approx(aimed, abs=1)
    console.page.mouse.down()
    console.page.mouse.up()
    expect(cards).to_have_count(2)
    assert first.bounding_box() == pytest.approx(below, abs=1)
    finish_double_click(console)

    console.page.mouse.move(0, 0)
    expect(console.page.locator(".gap")).to_have_count(0)
    wait_for(lambda: model.last.results == ["Refunded 2"])
    assert len(answers) == 1


def test_an_unknown_outcome_outlives_a_reload_until_it_is_settled(
    project, host, model, visit, tmp_path
):
    server, marks = host(project(FILES)), [tmp_path / "first", tmp_path / "second"]
    console = visit(server)
    for mark in marks:
        console.follow("New chat")
        expect(console.page.locator(".bubble")).to_have_count(0)
        model.reply(call("pay", mark=str(mark)))
        console.say("Pay")
        wait_for(mark.exists)
        console.click("Stop")
        console.sees("Did pay happen?")
    settled = posts(console, "/unknown-outcomes/")

    console.page.reload()
    expect(console.page.locator(".call .badge")).to_have_text("Outcome unknown")
    console.click("It happened")
    expect(console.page.locator(".interrupt")).to_have_count(0)
    console.follow("View run")
    expect(console.page.locator(".moment .badge")).to_have_text("Outcome unknown")
    console.go("needs-you")
    expect(console.page.locator(".interrupt")).to_contain_text(str(marks[0]))
    console.click("It did not happen")
    console.sees("Nothing needs you")
    assert settled == [{"happened": True}, {"happened": False}]


def test_a_message_whose_reply_was_lost_is_sent_once(project, host, model, visit):
    server, hold = host(project()), Hold()
    console = visit(server)
    box, bubbles = console.page.locator(".composer textarea"), console.page.locator(".bubble")

    def send_unanswered(text, pattern):
        lose_next_reply(console, pattern)
        box.fill(text)
        box.press("Enter")
        console.sees("The server could not be reached.")

    send_unanswered("Refund 1", "**/ag-ui")
    console.say("Refund 1")
    expect(console.answers).to_have_text(["OK"])
    console.sees("View run")

    model.reply("Busy", hold)
    console.say("Refund 2")
    console.sees("Busy")
    send_unanswered("Refund 3", "**/inbox")
    console.say("Refund 3")
    hold.release()
    expect(console.answers).to_have_text(["OK", "Busy", "OK"])
    expect(bubbles).to_have_text(["Refund 1", "Refund 2", "Refund 3"])
    assert len(model.requests) == 3

    console.follow("New chat")
    expect(bubbles).to_have_count(0)
    send_unanswered("Refund 4", "**/ag-ui")
    box.fill("Refund 4, please")
    box.press("Enter")
    console.sees("Your earlier message did arrive.")
    expect(bubbles).to_have_text(["Refund 4"])
    expect(box).to_have_value("Refund 4, please")
    assert len(model.requests) == 4


def test_a_message_that_loses_to_an_answer_stays_in_its_box(project, host, model, visit):
    server = host(project(FILES))
    model.reply(call("refund", order=1)).reply("Refunded.")
    asked = server.chat("Refund")
    console = visit(server, f"chat/{asked.thread_id}")
    console.sees("View run")
    set_hidden(console, True)
    server.resume(asked, {"approved": True})

    box = console.page.locator(".composer textarea")
    box.fill("Never mind")
    box.press("Enter")

    console.sees("This thread has moved on")
    set_hidden(console, False)
    expect(console.answers).to_have_text(["Refunded."])
    expect(box).to_have_value("Never mind")


def test_signing_out_reaches_every_tab(project, host, visit):
    server = host(project(), users=True)
    server.chat("Alice's secret plan")
    first = visit(server)
    first.expected = "401"
    tabs = [first, first.another_tab(), first.another_tab()]
    for tab in tabs:
        tab.go("chat")
        tab.field("API key").fill("alice@acme")
        tab.click("Sign in")
        tab.sees("Alice's secret plan")
    tabs[2].page.goto("about:blank")  # It hears nothing, and keeps its storage.

    first.click("Sign out")
    expect(tabs[1].field("API key")).to_be_visible()
    tabs[2].page.go_back()
    expect(tabs[2].field("API key")).to_be_visible()
    first.field("API key").fill("bob@acme")
    first.field("Stay signed in").check()
    first.click("Sign in")
    first.sees("bob")
    tabs[1].page.reload()
    expect(tabs[1].page.locator(".account")).to_have_text("bob")
    assert "secret plan" not in tabs[1].page.content()


def test_a_tab_does_not_act_as_the_next_person_whom_the_host_signs_in(project, host, model, visit):
    console = visit(
        host(project(), users=True), extra_http_headers={"Authorization": "Bearer alice@acme"}
    )
    box = console.page.locator(".composer textarea")
    box.fill("From Alice")

    console.page.context.set_extra_http_headers({"Authorization": "Bearer bob@acme"})
    box.press("Enter")

    expect(console.page.locator(".account")).to_have_text("bob")
    expect(box).to_have_value("")
    assert model.requests == []


def test_a_key_that_is_revoked_mid_answer_leads_to_the_sign_in_page(project, host, model, visit):
    server = host(project(), auth="keys")
    key = perdure("keys", "create", "ada", cwd=server.folder).stdout.strip()
    console = visit(server, key=key)
    console.expected = "401"
    model.reply("Private so far", Hold())
    console.say("Hello")
    console.sees("Private so far")

    listed = perdure("keys", "list", cwd=server.folder).stdout
    perdure("keys", "revoke", listed.splitlines()[-1].split()[0], cwd=server.folder)

    expect(console.field("API key")).to_be_visible()
    assert "Private so far" not in console.page.content()


def test_an_approval_whose_agent_is_gone_is_dismissed(project, host, model, visit):
    server = host(project(FILES))
    model.reply(call("refund", order=1))
    thread = server.chat("Refund").thread_id
    server.stop()
    (server.folder / "agents/assistant.md").unlink()
    server.start()
    console = visit(server, f"chat/{thread}")

    console.click("Dismiss")

    expect(console.page.locator(".interrupt")).to_have_count(0)
    assert server.json("GET", "/api/needs-you")["items"] == []
