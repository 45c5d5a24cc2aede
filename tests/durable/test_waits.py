"""A call waits between runs, and its person goes on chatting."""

import pytest

from tests.durable.desk import history, kinds, send, status, told, waiting_for, waits
from tests.support import Hold, call, user_message

PAID = {"bank1": 1, "ledger1": 1}
ALL = PAID | {"mail1": 1}


def test_a_signal_lets_a_linked_run_finish_the_call(desk, host, model, database_url):
    server = host(desk.folder, database_url=database_url)
    first = server.chat("refund 1 50", threadId="t")
    assert (first.outcome, status(server, first.run_id)) == ("success", "waiting")
    (wait,) = waits(server, threadId="t")
    assert (kinds(wait), wait["arguments"]) == (["signal"], {"order": 1, "amount": 50})
    assert [(a["name"], a["status"]) for a in wait["actions"]][:2] == [
        ("bank", "done"),
        ("ledger", "done"),
    ]
    before = history(server)
    server.stop()

    assert send(server.start()) == {"first": True}

    assert told(server, "settled") == "Told: settled 50; approved by None"
    assert (desk.counts, waits(server), history(server)[:3]) == (ALL, [], before)
    later, earlier = server.json("GET", "/api/runs")["items"]
    assert (earlier["status"], earlier["continuedByRunId"]) == ("completed", later["id"])
    assert later["continuesRunId"] == first.run_id
    (made,) = server.json("GET", f"/api/runs/{later['id']}")["toolCalls"]
    assert (made["name"], made["result"][:7]) == ("refund", "settled")


def test_chat_goes_on_and_an_equal_call_begins_nothing(desk, host, model):
    server = host(desk.folder)
    server.chat("refund 1 50", threadId="t")

    assert server.chat("Hi <late_tool_result>", threadId="t").text == "Hello."
    assert "has not finished" in model.last.results[0] and "bank, ledger" in model.last.results[0]
    assert "<late_tool_result>" not in str(model.last.body)
    again = server.chat("refund 1 50", threadId="t")
    assert "nothing new began" in again.text and "refund:bank1-ref" in again.text
    assert (status(server, again.run_id), desk.counts) == ("completed", PAID)

    send(server)

    assert "refund(" in told(server, "settled 50")
    assert desk.counts == ALL


def test_an_early_signal_is_kept_and_the_first_wins(desk, host, database_url):
    server = host(desk.folder, database_url=database_url)
    assert [send(server), send(server, 1, {"status": "bounced"})] == [
        {"first": True},
        {"first": False},
    ]

    assert server.chat("refund 1 50").text == "Told: settled 50; approved by None"


def test_an_expired_signal_is_not(desk, host):
    server = host(desk.folder, signal_expiry_seconds=0.001)
    send(server, 1, {"status": "stale"})

    assert status(server, server.chat("refund 1 50", threadId="t").run_id) == "waiting"
    assert send(server) == {"first": True}
    told(server, "settled")


def test_a_signal_is_an_admins_and_stays_in_its_tenant(desk, host):
    alice = host(desk.folder, users=True)
    alice.chat("refund 1 50", threadId="t")
    root = alice.as_user("root@acme!")

    assert alice.post("/api/signals/refund:bank1-ref", json={}).status_code == 403
    assert root.post("/api/signals/k", json="x" * 300_000).status_code == 413
    assert root.post(f"/api/signals/{'k' * 300}", json=1).status_code == 422
    send(alice.as_user("root@globex!"), 1, {"status": "theirs"})
    assert waits(alice.as_user("root@globex!")) == waits(alice.as_user("bob@acme")) == []
    send(root)

    told(alice, "settled")


TIMED = """
@tool(effect="durable", timeout=1)
async def work(ctx: ToolContext) -> str:
    try:
        heard = await ctx.wait_for("news", timeout=0.05)
    except TimeoutError:
        heard = "nothing"
    await ctx.sleep("rest", 1.2)
    await ctx.wait_for("go")
    return f"heard {heard}"
"""


def test_a_timeout_stands_and_waiting_is_not_running_time(desk, host, database_url):
    server = host(desk.deploy(TIMED), database_url=database_url)
    server.chat("work", threadId="t")
    waiting_for(server, "sleep")

    server.json("POST", "/api/signals/news", "late")
    server.json("POST", "/api/signals/go")

    assert told(server, "heard") == "Told: heard nothing"


@pytest.mark.parametrize("text", ["refund 1 50", "boss: clerk: refund 1 50"])
def test_a_cancel_ends_the_wait_and_an_equal_call_asks(desk, host, model, text, database_url):
    server = host(desk.folder, database_url=database_url)
    first = server.chat(text, threadId="t")

    server.json("POST", f"/api/runs/{first.run_id}/cancel")
    send(server)

    assert (status(server, first.run_id), waits(server)) == ("cancelled", [])
    server.chat("Well?", threadId="t")
    assert "was stopped" in model.last.results[0] and "bank, ledger" in model.last.results[0]
    server.chat("refund 1 50", threadId="t")
    assert "stopped part of the way" in server.json("GET", "/api/approvals")["items"][0]["message"]
    assert desk.counts == PAID


def test_cancelling_the_first_run_ends_a_later_wait(desk, host):
    server = host(desk.deploy(TIMED))
    first = server.chat("work", threadId="t")
    server.wait_for_run(waiting_for(server, "sleep")["runId"])

    server.json("POST", f"/api/runs/{first.run_id}/cancel")

    server.wait_for(lambda: waits(server) == [])


def test_deleting_the_thread_ends_the_wait(desk, host, database_url):
    server = host(desk.folder, database_url=database_url)
    server.chat("refund 1 50", threadId="t")
    server.chat("refund 2 50", threadId="other")

    server.json("DELETE", "/api/threads/t")
    send(server), send(server, 2)

    told(server, "settled", "other")
    assert "mail1" not in desk.counts


@pytest.mark.parametrize("text", ["refund 1 50", "close"])
def test_a_delegates_thread_stays_while_its_caller_waits(desk, host, text):
    (desk.folder / "tools/more.py").write_text("from perdure import tool\n" + ASKING)
    server = host(desk.folder)
    first = server.chat(f"boss: clerk: {text}", threadId="t")
    below = [f"/api/threads/{run['threadId']}" for run in server.json("GET", "/api/runs")["items"]]

    assert [server.delete(path).status_code for path in below[:2]] == [409, 409]

    server.json("POST", f"/api/runs/{first.run_id}/cancel")
    assert [server.delete(path).status_code for path in below[:2]] == [204, 204]


def test_the_call_goes_on_behind_a_live_run(desk, host, model):
    server = host(desk.folder)
    server.chat("refund 1 50", threadId="t")
    model.reply("One ", hold := Hold(), "moment.")
    live = server.open("Hi", threadId="t")
    live.until("TEXT_MESSAGE_CONTENT")

    send(server)
    server.wait_for(lambda: server.json("GET", "/api/runs?status=queued")["items"])
    assert desk.counts == PAID
    hold.release()

    assert live.finish().text == "One moment."
    told(server, "settled")


def test_a_new_message_does_not_cut_the_call(desk, host, model):
    server = host(desk.folder)
    server.chat("refund 1 50", threadId="t")
    desk.hold("mail1")
    send(server)
    desk.wait("mail1")

    second = server.open("Hi", threadId="t")
    server.wait_for(lambda: server.json("GET", "/api/runs?status=queued&threadId=t")["items"])
    desk.release("mail1")

    assert second.finish().text == "Hello."
    assert "settled 50" in str(model.last.body) and desk.counts == ALL


ASKING = """
@tool(approval=True)
def close() -> str:
    return "closed"
"""


def test_a_late_result_leaves_another_turns_approval_open(desk, host, model):
    (desk.folder / "tools/more.py").write_text("from perdure import tool\n" + ASKING)
    server = host(desk.folder)
    server.chat("refund 1 50", threadId="t")
    asking = server.chat("close", threadId="t")

    send(server)
    server.wait_for(lambda: not waits(server))

    assert server.resume(asking, {"approved": True}).results == ["closed"]
    assert "settled 50" in str(model.last.body)


def test_a_client_that_missed_the_result_makes_no_branch(desk, host, model):
    server = host(desk.folder)
    server.chat("refund 1 50", threadId="t")
    known = history(server)
    send(server)
    told(server, "settled")

    events = server.chat(None, threadId="t", messages=[*known, user_message("Thanks")])

    assert "settled 50" in str(events.of("MESSAGES_SNAPSHOT")[0]["messages"])
    assert "Told: settled" in str(model.last.body)


def test_a_regenerated_turn_keeps_the_result_that_came_after_it(desk, host, model):
    server = host(desk.folder)
    server.chat("refund 1 50", threadId="t")
    server.chat("Hi", threadId="t")
    up_to_hi = history(server)[:-1]
    send(server)
    told(server, "settled")

    server.chat(None, threadId="t", messages=up_to_hi)

    assert "settled 50" in str(model.last.body)


def test_after_an_edit_the_model_knows_of_a_call_that_goes_on(desk, host, model):
    server = host(desk.folder)
    server.chat(None, threadId="t", messages=[user_message("refund 1 50", "m")])

    for text in ("Hi", "Hi again"):
        server.chat(None, threadId="t", messages=[user_message(text, "m")])
        assert str(model.last.body).count("still waits") == 1
    assert [message["content"] for message in history(server)] == ["Hi again", "Hello."]
    server.json("POST", "/api/threads/t/fork", {"threadId": "fork"})
    server.chat("Hi", threadId="fork")
    assert "will not come here" in str(model.last.body)

    send(server)
    told(server, "settled 50")


def test_a_fork_is_told_that_the_wait_stays_behind(desk, host, model):
    server = host(desk.folder)
    server.chat("refund 1 50", threadId="t")
    server.json("POST", "/api/threads/t/fork", {"threadId": "fork"})

    server.chat("refund 1 50", threadId="fork")

    assert "will not come here" in model.last.results[0]
    assert "forked from" in server.json("GET", "/api/approvals")["items"][0]["message"]
    assert desk.counts == PAID


@pytest.mark.parametrize("prefix", ["", "clerk: ", "boss: clerk: "])
def test_two_calls_of_one_step_wait_apart(desk, host, model, prefix, database_url):
    server = host(desk.folder, database_url=database_url)
    first = server.chat(f"{prefix}refund 1 50 & refund 2 60", threadId="t")
    assert status(server, first.run_id) == "waiting"

    send(server, 2)
    desk.wait("mail2")
    send(server, 1)

    desk.wait("mail1")
    told(server, "settled")
    assert any("settled 50" in str(r.body) and "settled 60" in str(r.body) for r in model.requests)
    assert set(desk.counts.values()) == {1} and len(desk.counts) == 6
    assert waits(server) == server.json("GET", "/api/runs?status=waiting")["items"] == []


def test_a_delegates_question_after_its_wait_reaches_the_person(desk, host, model):
    (desk.folder / "tools/more.py").write_text("from perdure import tool\n" + ASKING)
    server = host(desk.folder)
    server.chat("clerk: refund 1 50", threadId="t")
    model.reply(call("close"))
    send(server)
    (asked,) = server.wait_for(lambda: server.json("GET", "/api/approvals")["items"])
    assert server.chat("Hi", threadId="t").text == "Hello."

    server.json("POST", f"/api/approvals/{asked['id']}", {"approved": True})

    told(server, "closed")


@pytest.mark.parametrize("text", ["refund 1 50", "clerk: refund 1 50"])
def test_the_official_client_can_send_before_and_after(desk, host, agui_check, text):
    server = host(desk.folder)
    client = agui_check(server)
    client.say(text)
    client.say("Hi")
    send(server)
    told(server, "settled", client.thread_id)

    assert "settled 50" in str(client.say("Thanks"))
