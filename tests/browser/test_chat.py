import asyncio
import base64
import re

import pytest
from playwright.sync_api import expect

from tests.browser.steps import set_hidden
from tests.support import Hold, HttpError, call, think, user_message, wait_for

TOOLS = '''
from perdure import tool

@tool(effect="read")
def weather(city: str) -> str:
    """The weather in a city."""
    return f"Snow in {city}"

@tool(approval=True)
def refund(order: int) -> str:
    """Refund an order."""
    return f"Refunded {order}"
'''
FILES = {
    "agents/assistant.md": "---\ntools: [weather, refund, ask_user]\n---\nHi.",
    "tools/shop.py": TOOLS,
}
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


def test_a_chat_with_a_tool_outlives_a_reload_and_has_a_timeline(project, host, model, visit):
    console, hold = visit(host(project(FILES))), Hold()
    model.reply(think("Look it up."), call("weather", city="Oslo"))
    model.reply("It is **cold**", hold, " and white.")

    console.say("Weather?")
    expect(console.answers.locator("strong")).to_have_text("cold")
    assert console.thread_id
    console.page.reload()
    expect(console.answers).to_have_text(["It is cold"])
    expect(console.button("Stop")).to_be_visible()
    hold.release()

    expect(console.answers).to_have_text(["It is cold and white."])
    expect(console.page.locator(".bubble")).to_have_text(["Weather?"])
    console.page.get_by_text("Reasoning").click()
    console.sees("Look it up.")
    console.page.locator(".call summary").click()
    console.sees("Snow in Oslo")
    assert len(model.requests) == 2

    console.follow("View run")
    step = "scripted/test15 tokens"
    expect(console.page.locator(".moment .what")).to_have_text(
        [f"Step 1{step}", "weather", f"Step 2{step}"]
    )
    expect(console.page.locator(".moment .number")).to_contain_text(["s", "s", "s"])
    console.sees("20 in, 10 out")


def test_approvals_and_questions_are_answered_on_their_cards(project, host, model, visit):
    console, huge = visit(host(project(FILES))), 2**64 + 1
    model.reply(call("refund", order=huge))
    model.reply(call("refund", order=2))
    model.reply(call("ask_user", question="Which shop?", choices=["Oslo", "Bergen"]))
    model.reply(call("ask_user", question="Your name?"))
    model.reply(call("refund", order=3)).reply("As you wish.")

    console.say("Refund it")
    console.sees("Allow refund?")
    console.page.reload()
    card = console.page.get_by_role("group", name="Allow refund?")
    expect(card).to_contain_text(str(huge))
    card.get_by_role("button", name="Edit").click()
    console.expected = "422"
    for edit, why in [
        ("null", "must be an object"),
        ("{order: 1}", "This is not JSON."),
        ('{"order": "many"}', "Arguments: order must be an integer"),
    ]:
        console.field("Arguments").fill(edit)
        console.click("Approve")
        console.sees(why)
    console.submit("Approve", editedArgs=f'{{"order": {huge + 2}}}')
    expect(card).to_contain_text('"order": 2\n')
    console.click("Deny")
    console.submit("Deny", reason="Too late")
    console.click("Bergen")
    console.sees("Your name?")
    console.say("Ada")
    expect(card).to_contain_text('"order": 3')
    console.say("Never mind")

    expect(console.answers).to_have_text(["As you wish."])
    expect(card).to_have_count(0)
    assert model.last.results[0].startswith(f"Refunded {huge + 2}\n")
    assert model.last.results[1:4] == [
        "A person denied this call: Too late",
        '{"answer":"Bergen"}',
        '{"answer":"Ada"}',
    ]
    assert "did not run" in model.last.results[4]
    console.page.reload()
    expect(console.page.locator(".decided")).to_have_text(
        [
            "Approved by you, with edited arguments",
            "Denied by you: Too late",
            *["Answered by you"] * 2,
            "Dismissed by you",
        ]
    )
    badges = console.page.locator(".call .badge")
    expect(badges).to_have_text(["Done", "Denied", "Done", "Done", "Dismissed"])
    expect(console.page.locator(".call summary").first).to_contain_text(str(huge + 2))


def test_stop_inbox_edit_regenerate_and_attachments(project, host, model, visit):
    server = host(project())
    console, first, second = visit(server), Hold(), Hold()
    bubbles = console.page.locator(".bubble")
    model.reply("A pixel", first).reply("Also", second)
    picture = {"name": "dot.png", "mimeType": "image/png", "buffer": PIXEL}
    notes = {"name": "notes.md", "mimeType": "text/markdown", "buffer": b"Some notes"}
    console.page.locator("input[type=file]").set_input_files([picture, notes])

    console.say("What is this?")
    expect(console.answers).to_have_text(["A pixel"])
    console.say("And its colour?")
    console.sees("Queued")
    console.page.reload()
    expect(console.page.locator(".queued")).to_have_text("And its colour?Queued")
    first.release()
    expect(console.answers).to_have_text(["A pixel", "Also"])
    expect(bubbles).to_have_text(["What is this?", "And its colour?"])
    console.click("Stop")
    console.sees("Stopped")
    wait_for(lambda: model.last.aborted)

    model.reply("Red")
    console.button("Regenerate").last.click()
    expect(console.answers).to_have_text(["A pixel", "Red"])
    assert model.last.roles == ["user", "assistant", "user"]

    console.page.reload()
    expect(console.page.locator("img.picture")).to_have_js_property("naturalWidth", 1)
    with console.page.expect_download() as download:
        console.click("notes.md")
    assert download.value.path().read_bytes() == b"Some notes"
    model.reply("One by one")
    console.button("Edit").first.click()
    console.click("Remove notes.md")
    console.submit("Send", text="How big is this?")
    expect(console.answers).to_have_text(["One by one"])
    expect(bubbles).to_have_text(["How big is this?"])
    assert model.last.roles == ["user"]
    assert model.last.prompt.startswith("How big is this?")
    assert "Some notes" not in model.last.prompt
    assert base64.b64encode(PIXEL).decode() in str(model.last.messages)

    console.click("Previous version")
    expect(console.answers).to_have_text(["A pixel", "Red"])
    expect(console.page.locator(".versions")).to_have_text(["1 / 2", "2 / 2"])
    console.button("Previous version").last.click()
    expect(console.answers).to_have_text(["A pixel", "Also"])
    expect(console.page.locator(".versions")).to_have_text(["1 / 2", "1 / 2"])
    model.reply(HttpError(404, "No such model.")).reply("Once more")
    console.say("Again")
    expect(console.page.get_by_role("alert")).to_contain_text("No such model")
    console.page.reload()
    expect(console.page.get_by_role("alert")).to_contain_text("No such model")
    console.follow("View run")
    expect(console.page.locator(".moment .what")).to_contain_text("Step 1Failedscripted/test")
    console.follow("Open thread")
    console.click("Retry")
    expect(console.answers).to_have_text(["A pixel", "Also", "Once more"])
    expect(bubbles).to_have_text(["What is this?", "And its colour?", "Again"])
    assert "Some notes" in str(model.last.messages)
    expect(console.page.get_by_role("alert")).to_have_count(0)
    console.click("Delete this thread")
    console.submit("Delete")
    console.sees("Your threads will be listed here.")


def test_a_long_thread_opens_at_its_end_and_another_model_can_answer(project, host, model, visit):
    agent = "---\nallowed-models: [scripted/other]\n---\nHi."
    server = host(project({"agents/assistant.md": agent}))
    history = [user_message(f"Line {number}") for number in range(70)]
    console = visit(server, f"chat/{server.chat(messages=history).thread_id}")
    bubbles, box = console.page.locator(".bubble"), console.page.locator(".composer textarea")

    expect(console.answers).to_be_in_viewport()
    expect(bubbles).to_have_count(59)
    console.click("Show earlier")
    expect(bubbles).to_have_count(70)

    model.reply("From the other", Hold())
    console.field("Model").select_option("scripted/other")
    box.fill("And you?")
    console.follow("Runs")
    console.sees("Line 0")
    console.page.go_back()
    console.page.reload()
    expect(box).to_have_value("And you?")
    box.press("Enter")
    expect(console.answers.last).to_have_text("From the other")
    expect(console.answers.last).to_be_in_viewport()
    assert model.last.body["model"] == "other"
    console.follow("Runs of this thread")
    console.page.locator("tbody a").first.click()
    console.click("Cancel run")
    expect(console.page.get_by_role("heading", level=1)).to_have_text("Run Cancelled")


def test_an_answer_goes_on_after_its_server_is_killed(project, serve, model, visit):
    server = serve(project(), lease_seconds=2)
    console = visit(server)
    model.reply("Half an ans", Hold()).reply("A whole answer.")
    console.say("Hello")
    expect(console.answers).to_have_text(["Half an ans"])

    console.expected = "net::ERR_"
    server.kill()
    console.sees("Reconnecting")
    box = console.page.locator(".composer textarea")
    box.fill("Still there?")
    box.press("Enter")
    console.sees("The server could not be reached.")
    server.start()

    expect(console.answers).to_have_text(["A whole answer."])
    expect(box).to_have_value("Still there?")
    expect(console.page.get_by_text("Reconnecting")).to_have_count(0)
    console.follow("View run")
    console.sees("Takeover")


@pytest.mark.uses("forks")
def test_a_thread_is_found_among_many_renamed_and_missed_when_deleted(project, host, visit):
    server = host(project(), max_request_bytes=4_000_000)
    first = server.chat(messages=[user_message("Hello"), user_message("About zebras")]).thread_id
    for _ in range(55):
        server.json("POST", f"/api/threads/{first}/fork")
    console = visit(server)
    page, box = console.page, console.page.locator(".composer textarea")
    threads = page.locator(".thread")

    console.click("Show more")
    threads.nth(53).click()
    expect(threads.nth(53)).to_have_attribute("aria-current", "page")
    expect(threads.nth(53)).to_be_in_viewport()
    console.click("Rename this thread")
    console.submit("Rename", title="Stripes")
    expect(page.get_by_role("heading", level=1)).to_have_text("Stripes")
    console.field("Search threads").fill("ZEBRA stripes")
    expect(threads).to_have_text([re.compile("Stripes")])

    large = {"name": "film.mp4", "mimeType": "video/mp4", "buffer": bytes(3_100_000)}
    page.locator("input[type=file]").set_input_files(large)
    console.sees("film.mp4 was not attached: it is 3.1 MB, and a message can carry 3 MB in all.")

    set_hidden(console, True)  # So that it hears nothing before it sends.
    thread = console.thread_id
    server.json("DELETE", f"/api/threads/{thread}")
    console.expected = "404"
    box.fill("Still there?")
    box.press("Enter")
    console.sees("This thread was deleted, or is no longer shared with you.")
    expect(box).to_have_value("Still there?")
    assert server.get(f"/api/threads/{thread}").status_code == 404


def test_stop_works_while_six_tabs_stream_and_text_is_not_rendered_piece_by_piece(
    project, host, model, visit
):
    server, pieces = host(project()), [Hold() for _ in range(5)]
    model.reply("Go", *(part for hold in pieces for part in (hold, " on")), Hold())
    started = server.submit()
    first = visit(server, f"chat/{started['threadId']}")
    tabs = [first, *(first.another_tab() for _ in range(5))]
    for tab in tabs[1:]:
        tab.go(f"chat/{started['threadId']}")
        expect(tab.answers).to_have_text(["Go"])

    for count, hold in enumerate(pieces, 1):
        hold.release()
        expect(tabs[-1].answers).to_have_text(["Go" + " on" * count])
    assert not [url for url in tabs[-1].requests if url.endswith("/render")]
    expect(first.answers).to_have_text(["Go on on on on on"])
    first.click("Stop")
    for tab in tabs:
        tab.sees("Stopped")

    model.reply(Hold()).reply("Second try")
    first.say("Once more")
    wait_for(lambda: len(model.requests) == 2)
    first.click("Stop")
    first.click("Retry")
    expect(first.answers.last).to_have_text("Second try")


def test_a_message_sent_while_the_thread_loads_keeps_its_model(project, host, model, visit):
    def stalls_summaries(app):
        async def stalling(scope, receive, send):
            async def until_snapshot(message):
                start, found, _ = message.get("body", b"").partition(b"\n\n")
                if found:
                    await send(message | {"body": start + found})
                    await asyncio.Event().wait()
                else:
                    await send(message)

            follows = b"follow=true" in scope.get("query_string", b"")
            await app(scope, receive, until_snapshot if follows else send)

        return stalling

    agent = "---\nallowed-models: [scripted/other]\n---\nHi."
    server = host(project({"agents/assistant.md": agent}), wrap=stalls_summaries)
    console = visit(server, f"chat/{server.chat().thread_id}")
    expect(console.button("Stop")).to_be_visible()

    console.field("Model").select_option("scripted/other")
    console.say("And you?")

    wait_for(lambda: len(model.requests) == 2)
    assert model.last.body["model"] == "other"
