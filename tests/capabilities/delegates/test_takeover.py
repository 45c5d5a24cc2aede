import sqlite3
from contextlib import closing

from tests.capabilities.delegates.team import (
    TEAM,
    agent,
    ask,
    input_tokens,
    ledger,
    plan,
    requests,
    results,
    said,
    statuses,
)
from tests.support import Hold, call, think, wait_for


def test_a_takeover_rejoins_the_delegates(project, serve, model, postgres_url, agui_check):
    folder, hold = project(TEAM), Hold()
    settings = {"database_url": postgres_url, "lease_seconds": 2}
    first, second = serve(folder, wait=False, **settings), serve(folder, **settings)
    first.wait_until_ready()
    plan(
        model,
        Hello=[[ask("clerk", "a"), ask("deputy", "b"), ask("clerk", "quick")]],
        a=[call("note", text="a"), [think("Hm"), "A1", hold, "A2"]],
        b=[ask("clerk", "c")],
        c=[call("note", text="c"), ["C1", hold, "C2"]],
    )
    chat = agui_check(first).start("Hello")
    assert {chat.until("TEXT_MESSAGE_CONTENT")["delta"] for _ in "123"} == {
        "A1",
        "C1",
        "quick done",
    }
    watching = second.follow(f"/api/runs/{chat.run_id}/events")
    first.kill()
    chat.finish(cut=True)
    hold.release()
    events = chat.reattach(second)

    assert sorted(result["text"] for result in results(model)) == ["A1A2", "b done", "quick done"]
    assert (sorted(ledger(folder)), statuses(second)) == (["a", "c"], ["completed"] * 5)
    assert [len(requests(model, task)) for task in ("Hello", "a", "b", "quick")] == [2, 3, 2, 1]
    texts = [text for text in said(chat) if text[0] != "{"]
    assert texts == ["A1A2", "C1C2", "Hm", "b done", "local", "local", "quick done"]
    assert (len(events.of("SUBAGENT_STARTED")), chat.pending) == (4, [])
    counted, estimated = input_tokens(second)
    assert (counted, watching.finish()[-1]["usage"][0]["inputTokens"]) == (90, 90 + estimated)


def test_a_stopping_server_hands_over_a_caller_with_its_delegate(project, host, model):
    folder = project(TEAM | {"agents/clerk.md": agent("tools: [note]\nmax-steps: 9999")})
    # A caller that waited out this grace would outlast the test's patience.
    server = host(folder, shutdown_grace_seconds=600)
    plan(model, Hello=[ask("clerk", "a")], a=[call("note", text=str(n)) for n in range(9999)])
    run_id = server.submit()["runId"]
    wait_for(lambda: ledger(folder))
    server.stop()
    plan(model)
    server.start()
    assert server.wait_for_run(run_id)["status"] == "completed"
    assert ledger(folder) == [str(n) for n in range(len(results(model, "a")))]
    assert statuses(server) == ["completed"] * 2


def test_a_caller_that_cannot_go_on_leaves_no_delegate_running(project, host, model):
    folder, hold = project(TEAM), Hold()
    server = host(folder, shutdown_grace_seconds=0)
    plan(model, Hello=[ask("clerk", "a")], a=[["Half", hold]])
    run_id = server.submit()["runId"]
    hold.wait()
    server.stop()
    (folder / "agents/assistant.md").unlink()
    server.start()
    wait_for(lambda: statuses(server) == ["cancelled", "failed"])
    assert server.events(run_id).of("SUBAGENT_ERROR")[0]["code"] == "cancelled"


def test_a_delegate_that_gets_on_clears_its_callers_crashes(project, host, model):
    folder, first, second = project(TEAM), Hold(), Hold()
    server = host(folder, shutdown_grace_seconds=0)
    plan(model, Hello=[ask("clerk", "a")], a=[[first, call("note", text="a")], [second, "Done"]])
    run_id = server.submit()["runId"]

    def crash_twice(hold):
        hold.wait()
        server.stop()
        with closing(sqlite3.connect(folder / ".perdure/perdure.db")) as db, db:
            db.execute("UPDATE runs SET crashes = crashes + 2 WHERE parent IS NULL")
        hold.release()
        server.start()

    crash_twice(first)
    with server.follow(f"/api/runs/{run_id}/events") as stream:
        stream.until("TOOL_CALL_RESULT")
    crash_twice(second)

    assert server.wait_for_run(run_id)["status"] == "completed"
