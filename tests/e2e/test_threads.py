"""A thread as a tree, and what a client brings to it: tools, context, state and attachments."""

import base64

import pytest

from tests.support import call, user_message
from tests.support.bank import FILES

CART = '''
from perdure import ToolContext, tool

@tool
def add(item: str, ctx: ToolContext) -> str:
    """Put an item in the cart."""
    ctx.progress("Looking", item=item)
    ctx.state["cart"] = [*ctx.state["cart"], item]
    ctx.state.pop("empty/hint", None)
    if item == "moon":
        raise ValueError("Not for sale")
    return f"{len(ctx.state['cart'])} in the cart"
'''
CONFIRM = {"name": "confirm", "description": "Ask.", "parameters": {"type": "object"}}


def texts(server, thread_id):
    items = server.json("GET", f"/api/threads/{thread_id}/messages")["items"]
    return [message.get("content", "") for message in items]


@pytest.fixture
def numbered(model):
    model.script = lambda request: f"Answer {len(model.requests)}"
    return model


def test_regenerating_and_editing_branch_and_lose_nothing(
    project, host, numbered, agui_check, database_url
):
    server = host(project(), database_url=database_url)
    chat = agui_check(server, thread_id="t")
    chat.say("One")
    chat.say("Two")
    original = [dict(message) for message in chat.messages]

    del chat.messages[-1]
    chat.say(None)
    assert texts(server, "t") == ["One", "Answer 1", "Two", "Answer 3"]

    chat.messages = [{**original[0], "content": "Uno"}]
    chat.say(None)
    assert texts(server, "t") == ["Uno", "Answer 4"]

    chat.messages = original
    chat.say("Three")
    assert texts(server, "t") == ["One", "Answer 1", "Two", "Answer 2", "Three", "Answer 5"]
    assert numbered.last.texts("user", "assistant") == texts(server, "t")[:-1]

    server.chat("Four", threadId="t")  # It names no stored message.
    assert texts(server, "t")[-3:] == ["Answer 5", "Four", "Answer 6"]


def test_a_long_history_is_stored_once_and_an_early_edit_is_noticed(project, host, numbered):
    server, history = host(project()), []
    for turn in range(8):
        history.append(user_message(f"Question {turn}"))
        events = server.chat(None, threadId="t", messages=history)
        said = events.of("TEXT_MESSAGE_START")[0]["messageId"]
        history.append({"id": said, "role": "assistant", "content": events.text})
    assert texts(server, "t") == [message["content"] for message in history]
    assert numbered.last.texts("user", "assistant") == texts(server, "t")[:-1]

    history[1]["content"] = "Rewritten by the client"
    history[2]["content"] = "Edited"
    server.chat(None, threadId="t", messages=history)

    assert texts(server, "t") == ["Question 0", "Answer 1", "Edited", "Answer 9"]


def test_input_hangs_from_the_end_of_a_named_run_and_so_does_a_fork(project, host, model):
    server = host(project(FILES))
    model.reply(call("look", to="ann")).reply("Ten.")
    first = server.chat("Balance?", threadId="t")
    server.chat("Thanks", threadId="t")
    caller = first.of("TOOL_CALL_START")[0]["parentMessageId"]
    turn = ["Balance?", "", "look ann: done", "Ten."]

    server.json("POST", "/api/threads/t/fork", {"messageId": caller, "threadId": "copy"})
    assert (texts(server, "copy"), texts(server, "t")) == (turn, [*turn, "Thanks", "OK"])

    for thread in ("t", "copy"):
        named = {"id": caller, "role": "assistant"}
        server.chat(None, threadId=thread, messages=[named, user_message(thread, "same-id")])
    assert texts(server, "t") == [*turn, "t", "OK"]
    assert texts(server, "copy") == [*turn, "copy", "OK"]
    assert server.post("/api/threads/t/fork", json={"messageId": "none"}).status_code == 404
    assert server.post("/api/threads/t/fork", json={"threadId": "copy"}).status_code == 409


def test_a_client_runs_its_own_tools(project, host, model, agui_check):
    server = host(project(FILES))
    chat = agui_check(server, tools=[CONFIRM], context=[{"description": "Page", "value": "Bills"}])
    model.reply(call("confirm"), call("look", to="ann")).reply("Confirmed.")

    assert chat.say("Check").results == ["look ann: done"]
    assert len(chat.pending) == 1
    assert chat.answer_calls("Yes").text == "Confirmed."

    assert model.last.results == ["Yes", "look ann: done"]
    assert "confirm" in model.last.tool_names
    assert "Page:\nBills" in model.last.system

    model.reply(call("confirm"))
    chat.say("Again")
    assert chat.say("Never mind").text == "OK"
    assert "did not run" in model.last.results[-1]


def test_tools_share_state_with_the_client_and_report_progress(project, host, model, agui_check):
    files = {"agents/assistant.md": "---\ntools: [add]\n---\nSell.", "tools/cart.py": CART}
    server = host(project(files))
    chat = agui_check(server, thread_id="t")
    chat.state = {"cart": ["tea"], "empty/hint": True}
    model.reply(*(call("add", item=item) for item in ("jam", "moon", "oats")))

    events = chat.say("Shop")

    assert chat.state == {"cart": ["tea", "jam", "oats"]}
    assert server.json("GET", "/api/threads/t")["state"] == chat.state
    assert events.types.index("ACTIVITY_SNAPSHOT") < events.types.index("TOOL_CALL_RESULT")
    reports = [event["content"] for event in events.of("ACTIVITY_SNAPSHOT")]
    assert [report["item"] for report in reports] == ["jam", "moon", "oats"]

    chat.state = {"cart": [], "empty/hint": True}
    model.reply(call("add", item="salt"), call("add", item="rye"))
    assert chat.say("Start over").results[-1] == "2 in the cart"
    assert chat.state == {"cart": ["salt", "rye"]}


def test_images_and_documents_reach_the_model_and_come_back_as_links(
    project, host, model, agui_check
):
    server = host(project())
    chat = agui_check(server, thread_id="t")

    def part(kind, media_type, data):
        value = base64.b64encode(data).decode()
        return {"type": kind, "source": {"type": "data", "value": value, "mimeType": media_type}}

    files = [part("image", "image/png", b"pixels"), part("document", "application/pdf", b"%PDF")]
    chat.say([{"type": "text", "text": "Compare"}, *files])
    chat.reattach()
    links = [part["source"]["value"] for part in chat.messages[0]["content"][1:]]
    assert [server.get(link).content for link in links] == [b"pixels", b"%PDF"]

    chat.say("And now?")

    assert model.last.roles == ["user", "assistant", "user"]
    assert all(file["source"]["value"] in str(model.last.messages[0]) for file in files)


def test_progress_from_a_call_that_is_over_is_dropped(project, host, model):
    leaky = '''
        from perdure import ToolContext, tool

        CALLS = []

        @tool
        def work(ctx: ToolContext) -> str:
            """Report through every call so far."""
            CALLS.append(ctx)
            for number, each in enumerate(CALLS):
                each.progress(str(number))
            return "Done"
    '''
    server = host(
        project({"agents/assistant.md": "---\ntools: [work]\n---\nGo.", "tools/w.py": leaky})
    )
    model.reply(call("work"), call("work"))

    reports = server.chat().of("ACTIVITY_SNAPSHOT")

    assert [report["content"]["message"] for report in reports] == ["0", "1"]
