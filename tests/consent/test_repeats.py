"""A write that the model no longer sees is not made again unasked."""

import pytest

from tests.support import call, user_message, wait_for

YES = {"approved": True}
FIRST = "m1"


def say(server, text, thread="t"):
    """Said again, it regenerates the answer. With other words, it is an edit."""
    return server.chat(None, threadId=thread, messages=[user_message(text, FIRST)])


@pytest.mark.parametrize("text", ["pay ann", "clerk: pay ann"])
def test_regenerating_a_turn_asks_before_its_write(bank, host, database_url, text):
    server = host(bank.folder, database_url=database_url)
    say(server, text)

    again = say(server, text)

    assert "already run" in again.interrupts[0]["message"]
    assert bank.counts == {"pay ann": 1}
    assert server.resume(again, YES).outcome == "success"
    assert server.chat("pay ann", threadId="t").outcome == "success"
    assert bank.counts == {"pay ann": 3}


def test_an_edit_asks_only_about_an_equal_write(bank, host):
    server = host(bank.folder)
    say(server, 'look ann; lend {"to": "ann", "amount": 5}')

    edited = say(
        server,
        'look ann; pay ann; lend {"to": "ann", "amount": 6}; lend {"amount": "5", "to": "ann"}',
    )

    assert edited.interrupts[0]["metadata"]["arguments"]["amount"] == 5
    assert bank.counts == {"look ann": 2, "pay ann": 1, "lend ann": 2}


def test_what_counts_is_what_an_approver_made_of_the_arguments(bank, host):
    server = host(bank.folder)
    asked = say(server, 'lend {"to": "ann", "amount": 500}')
    server.resume(asked, YES | {"editedArgs": {"to": "ann", "amount": 50}})

    assert say(server, 'lend {"to": "ann", "amount": 50}').outcome == "interrupt"


def test_a_fork_from_before_a_write_asks_about_it(bank, host):
    server = host(bank.folder)
    say(server, "pay ann")
    server.json("POST", "/api/threads/t/fork", {"threadId": "fork", "messageId": FIRST})

    assert say(server, "pay ann", "fork").outcome == "interrupt"
    assert bank.counts == {"pay ann": 1}


def test_a_regenerated_idempotent_call_has_the_same_key(bank, host):
    server = host(bank.folder)

    assert [say(server, "reserve ann").outcome for _ in range(3)] == ["success"] * 3
    server.chat("reserve ann", threadId="t")

    *regenerated, new = (entry["key"] for entry in bank.entries())
    assert len(set(regenerated)) == 1
    assert new not in regenerated


def test_what_a_delegate_did_before_its_question_was_withdrawn_asks(bank, host):
    server = host(bank.folder)
    waiting = server.chat("clerk: pay ann, refund bob", threadId="t")
    server.json("POST", f"/api/runs/{waiting.run_id}/cancel")

    again = server.chat("clerk: pay ann", threadId="t")

    assert "already run" in again.interrupts[0]["message"]
    assert bank.counts == {"pay ann": 1}


def second_message_during(server, bank, text):
    bank.hold("ann")
    first = server.open(text, threadId="t", runId="first")
    bank.wait("ann")
    return first, server.open("Well?", threadId="t", runId="second")


def test_a_second_message_lets_the_write_end_and_the_model_sees_it(bank, host, model, database_url):
    server = host(bank.folder, database_url=database_url)
    first, second = second_message_during(server, bank, "pay ann; pay bob")
    assert server.chat("Hello").outcome == "success"
    assert server.json("GET", "/api/runs/first")["status"] == "running"

    bank.release("ann")

    assert (first.finish().outcome, second.finish().outcome) == ("cancelled", "success")
    assert (model.last.prompt, model.last.results) == ("Well?", ["pay ann: done"])
    assert (bank.counts, bank.saw_cancellation("ann")) == ({"pay ann": 1}, False)


def test_a_second_message_lets_a_delegates_write_end(bank, host):
    server = host(bank.folder)
    first, second = second_message_during(server, bank, "clerk: pay ann")
    assert server.chat("Hello").outcome == "success"

    bank.release("ann")

    assert (first.finish().outcome, second.finish().outcome) == ("cancelled", "success")
    assert "pay ann: done" in first.events.results
    assert server.json("GET", "/api/unknown-outcomes")["items"] == []


def test_stop_still_cuts_a_write_that_a_second_message_waits_for(bank, host):
    server = host(bank.folder)
    first, second = second_message_during(server, bank, "pay ann")

    server.json("POST", "/api/runs/first/cancel")

    assert "outcome is unknown" in first.finish().results[0]
    assert second.finish().outcome == "success"
    wait_for(lambda: bank.saw_cancellation("ann"))


def test_a_second_message_cuts_a_read_at_once(bank, host):
    server = host(bank.folder)
    first, second = second_message_during(server, bank, "look ann")

    assert (first.finish().outcome, second.finish().outcome) == ("cancelled", "success")


STATEFUL = """
from datetime import date
from pydantic import BaseModel
from perdure import ToolContext, tool

class Order(BaseModel):
    day: date

class Unprintable:
    def __str__(self): raise ValueError
    __repr__ = __str__

@tool
def place(ctx: ToolContext) -> str:
    order = Order(day=date(2026, 1, 2))
    ctx.progress("Placing", order=order)
    ctx.state["order"] = order
    return "Placed."

@tool
def odd(ctx: ToolContext):
    ctx.state["odd"] = Unprintable()
    return Unprintable()
"""


def test_a_fault_after_the_effect_is_not_the_tools_failure(project, host, model):
    files = {"agents/assistant.md": "---\ntools: [place, odd]\n---", "tools/orders.py": STATEFUL}
    model.reply(call("place"), call("odd"))

    events = host(project(files)).chat()

    assert [e["metadata"]["failed"] for e in events.of("TOOL_CALL_RESULT")] == [False, False]
    assert events.results[1] == "<Unprintable>"
    assert events.of("STATE_SNAPSHOT")[0]["snapshot"] == {"order": {"day": "2026-01-02"}}
    assert events.of("ACTIVITY_SNAPSHOT")[0]["content"]["order"] == {"day": "2026-01-02"}
    assert events.of("STATE_DELTA")[0]["delta"][0]["value"] == "<Unprintable>"


def picture(value, kind="data"):
    return {"type": "image", "source": {"type": kind, "value": value, "mimeType": "image/png"}}


def test_another_attachment_is_an_edit_and_a_link_to_the_same_one_is_not(bank, host, model):
    server = host(bank.folder)
    text = {"type": "text", "text": "Describe"}

    def sent(*parts):
        say(server, [text, *parts])
        content = model.last.messages[0]["content"]
        found = [] if isinstance(content, str) else content
        return [part["image_url"]["url"].split(",")[1] for part in found if "image_url" in part]

    def stored():
        return server.json("GET", "/api/threads/t/messages")["items"][0]

    assert sent(picture("QUFB")) == ["QUFB"]
    assert sent(picture("QkJC"), picture("Q0ND")) == ["QkJC", "Q0ND"]
    edited = stored()
    assert sent(*edited["content"][1:]) == ["QkJC", "Q0ND"]
    assert stored()["runId"] == edited["runId"]
    assert sent(edited["content"][2]) == ["Q0ND"]
    assert sent() == []
    assert sent(picture("QUFB")) == ["QUFB"]


def test_an_approved_calls_result_is_in_the_run_that_executed_it(bank, host):
    server = host(bank.folder)
    waiting = server.chat("refund bob; pay cy")

    run = server.wait_for_run(server.resume(waiting, YES).run_id)

    assert [(made["name"], made["result"]) for made in run["toolCalls"]] == [
        ("refund", "refund bob: done"),
        ("pay", "pay cy: done"),
    ]
