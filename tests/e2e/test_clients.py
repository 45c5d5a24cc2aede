"""Connections that drop, runs that are cancelled, and threads that are busy."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import Hold, call, think, user_message, wait_for
from tests.support.bank import FILES, Bank, agent

AGENTS = {
    "agents/fragile.md": agent("on-disconnect: cancel"),
    "agents/patient.md": agent("on-busy: queue"),
    "agents/strict.md": agent("on-busy: reject"),
}


@pytest.fixture
def bank(project):
    return Bank(project(FILES | AGENTS))


def stored(server, thread_id):
    """As a stream gives them."""
    items = server.json("GET", f"/api/threads/{thread_id}/messages")["items"]
    return [{k: m[k] for k in m.keys() - {"author", "runId", "createdAt"}} for m in items]


def texts(server, thread_id):
    return [message.get("content", "") for message in stored(server, thread_id)]


def status(server, run_id):
    return server.json("GET", f"/api/runs/{run_id}")["status"]


def held(server, model, agent="assistant", **body):
    """A run on the thread `t` that has said "Once" and waits to say the rest."""
    hold = Hold()
    model.reply("Once", hold, " upon a time.")
    stream = server.open("Story", agent, threadId="t", runId="first", **body)
    stream.until("TEXT_MESSAGE_CONTENT")
    return stream, hold


def test_a_client_that_drops_and_reattaches_ends_with_the_whole_text_once(
    bank, host, model, agui_check, database_url
):
    server, hold = host(bank.folder, database_url=database_url), Hold()
    chat = agui_check(server)
    chat.say("Hello")
    model.reply(think("Pay first."), call("pay", to="ann")).reply("Once", hold, " upon a time.")
    chat.start("Story").until("TEXT_MESSAGE_CONTENT")
    chat.hang_up()

    chat.start(None, runId=chat.run_id).until("TEXT_MESSAGE_CONTENT")
    hold.release()
    chat.finish()

    whole = ["Hello", "OK", "Story", "Pay first.", "", "pay ann: done", "Once upon a time."]
    assert [text for _, text in chat.transcript] == texts(server, chat.thread_id) == whole
    chat.reattach()
    assert [text for _, text in chat.transcript] == whole
    assert (len(model.requests), model.aborted, bank.counts) == (3, [], {"pay ann": 1})


def test_one_run_id_posted_many_times_at_once_is_one_run(bank, host, model, database_url):
    server = host(bank.folder, database_url=database_url)
    body = {"threadId": "t", "runId": "r", "messages": [user_message("Hello")]}

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: server.chat(None, **body).text, range(8))) == {"OK"}

    assert (len(model.requests), texts(server, "t")) == (1, ["Hello", "OK"])
    elsewhere = server.post("/api/agents/assistant/ag-ui", json=body | {"threadId": "other"})
    assert (elsewhere.status_code, elsewhere.json()["code"]) == (409, "run_id_taken")


def test_the_log_goes_on_from_any_id(bank, host, model):
    server = host(bank.folder)
    stream, hold = held(server, model)
    seen = len(stream.events)
    rest = server.follow("/api/runs/first/events", after=stream.events[-1].id)
    hold.release()

    assert rest.finish() == stream.finish()[seen:]
    assert stream.events.ids == [str(number + 1) for number in range(len(stream.events))]
    assert server.follow("/api/runs/first/events?after=2").finish() == stream.events[2:]
    assert server.events("first", after=stream.events[-1].id) == []


def test_on_disconnect_cancel_stops_the_run(bank, host, model):
    server = host(bank.folder)
    stream, _ = held(server, model, "fragile")

    stream.close()

    assert server.wait_for_run("first")["status"] == "cancelled"
    wait_for(lambda: model.aborted)


def test_a_reloaded_page_gets_the_history_and_the_live_run(bank, host, model):
    server = host(bank.folder)
    server.chat("Hello", threadId="t", state={"page": 2})
    stream, hold = held(server, model)
    stream.close()

    page = server.follow("/api/threads/t/events")
    history = page.until("MESSAGES_SNAPSHOT")["messages"]
    assert [message["content"] for message in history] == ["Hello", "OK", "Story"]
    assert page.until("STATE_SNAPSHOT")["snapshot"] == {"page": 2}
    hold.release()
    assert (page.finish().text, page.events.outcome) == ("Once upon a time.", "success")

    idle = server.follow("/api/threads/t/events").finish()
    assert idle.types == ["RUN_STARTED", "MESSAGES_SNAPSHOT", "STATE_SNAPSHOT", "RUN_FINISHED"]
    assert idle[1]["messages"] == stored(server, "t")


def test_background_runs_keep_to_their_limit(bank, host, model, database_url):
    server, hold = host(bank.folder, database_url=database_url, background_concurrency=2), Hold()
    model.script = lambda request: [hold, "Late."] if request.prompt == "Slow" else "Soon."
    ids = [server.submit("Slow")["runId"] for _ in range(5)]
    model.wait_for_requests(2)

    assert server.generate("Quick")["text"] == "Soon."
    server.json("POST", f"/api/runs/{ids[4]}/cancel")
    assert server.events(ids[4]).types == ["RUN_STARTED", "RUN_FINISHED"]
    assert [status(server, run) for run in ids] == [*["running"] * 2, *["queued"] * 2, "cancelled"]
    hold.release()
    assert [server.wait_for_run(run)["text"] for run in ids] == [*["Late."] * 4, ""]


def test_cancel_aborts_the_model_and_keeps_what_was_said(bank, host, model, agui_check):
    server = host(bank.folder)
    chat = agui_check(server)
    function = {"name": "pay", "arguments": '{"to": "a'}
    half = {"tool_calls": [{"index": 0, "id": "c1", "type": "function", "function": function}]}
    model.reply("I will pay", {"choices": [{"index": 0, "delta": half}]}, Hold())
    chat.start("Pay Ann").until("TOOL_CALL_ARGS")

    server.json("POST", f"/api/runs/{chat.run_id}/cancel")

    assert (chat.finish().outcome, status(server, chat.run_id)) == ("cancelled", "cancelled")
    wait_for(lambda: model.aborted)
    assert chat.say("Well?").text == "OK"  # The model refuses a history that providers would.
    assert model.last.texts("assistant", "tool") == [
        *("I will pay", "The tool did not run: the run was cancelled.")
    ]
    assert bank.entries() == []


@pytest.mark.parametrize(("tool", "unknown"), [("pay", True), ("look", False)])
def test_cancel_stops_a_tool_and_each_call_has_a_true_result(bank, host, model, tool, unknown):
    server = host(bank.folder)
    bank.hold("bob")
    model.reply(call("pay", to="ann"), call(tool, to="bob"), call("pay", to="cy"))
    stream = server.open(threadId="t", runId="r")
    bank.wait("bob")

    server.json("POST", "/api/runs/r/cancel")

    assert stream.finish().outcome == "cancelled"
    wait_for(lambda: bank.saw_cancellation("bob"))
    assert server.chat("Well?", threadId="t").text == "OK"
    done, stopped, never = model.last.results
    assert (done, "outcome is unknown" in stopped) == ("pay ann: done", unknown)
    assert ("did not run" in never, bank.entries("cy")) == (True, [])


def test_a_new_message_interrupts_the_live_run(bank, host, model, agui_check, database_url):
    server = host(bank.folder, database_url=database_url)
    chat = agui_check(server)
    model.reply("Once", Hold())
    chat.start("Story").until("TEXT_MESSAGE_CONTENT")
    chat.hang_up()
    first = chat.run_id

    chat.say("Shorter")

    assert status(server, first) == "cancelled"
    assert model.last.texts("user", "assistant") == ["Story", "Once", "Shorter"]
    assert [text for _, text in chat.transcript] == texts(server, chat.thread_id)


@pytest.mark.parametrize("agent", ["patient", "assistant"])
def test_queued_runs_wait_their_turn(bank, host, model, agent):
    server = host(bank.folder)
    _, hold = held(server, model, agent)
    if agent == "patient":
        server.open("Next", agent, threadId="t", runId="second").close()
    else:
        server.submit("Next", threadId="t", runId="second")
    assert (status(server, "second"), texts(server, "t")) == ("queued", ["Story"])

    hold.release()

    server.wait_for_run("second")
    assert texts(server, "t") == ["Story", "Once upon a time.", "Next", "OK"]


def test_reject_refuses_a_second_run_and_stores_nothing_of_it(bank, host, model):
    server = host(bank.folder)
    stream, hold = held(server, model, "strict")

    refused = server.post("/api/agents/strict/generate", json={"input": "Next", "threadId": "t"})

    assert (refused.status_code, refused.json()["code"]) == (409, "thread_busy")
    hold.release()
    assert stream.finish().outcome == "success"
    assert texts(server, "t") == ["Story", "Once upon a time."]


def test_an_inbox_message_joins_the_live_run(bank, host, model, agui_check, database_url):
    server = host(bank.folder, database_url=database_url)
    chat = agui_check(server, "strict", thread_id="t")
    bank.hold("ann")
    model.reply(call("pay", to="ann")).reply("Paid, in euros.")
    chat.start("Pay Ann")
    bank.wait("ann")

    posted = server.json("POST", "/api/threads/t/inbox", {"input": "In euros"})
    follower = server.follow(f"/api/runs/{posted['runId']}/events")
    bank.release("ann")

    chat.finish()
    assert model.last.roles == ["user", "assistant", "tool", "user"]
    assert [text for _, text in chat.transcript] == texts(server, "t")
    assert [run["id"] for run in server.json("GET", "/api/runs")["items"]] == [chat.run_id]
    # The id that the sender was given leads to the run that answered.
    assert server.wait_for_run(posted["runId"])["text"] == "Paid, in euros."
    assert follower.finish() == server.events(chat.run_id)


def test_an_inbox_message_is_answered_during_the_last_step_or_on_an_idle_thread(bank, host, model):
    server = host(bank.folder)
    _, hold = held(server, model)
    late = server.json("POST", "/api/threads/t/inbox", {"input": "And then?"})
    hold.release()
    assert server.wait_for_run(late["runId"])["text"] == "OK"

    idle = server.json("POST", "/api/threads/t/inbox", {"input": "Thanks"})

    assert server.wait_for_run(idle["runId"])["id"] == idle["runId"]
    assert texts(server, "t") == ["Story", "Once upon a time.", "And then?", "OK", "Thanks", "OK"]


def test_deleting_a_thread_stops_its_run_and_ends_its_streams(bank, host, model, database_url):
    server = host(bank.folder, database_url=database_url)
    stream, _ = held(server, model)

    server.json("DELETE", "/api/threads/t")

    assert stream.finish()[-1]["code"] == "run_not_found"
    wait_for(lambda: model.aborted)
