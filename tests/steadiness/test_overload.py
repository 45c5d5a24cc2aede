"""Past its limits a server refuses at once, and what it has admitted goes on."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st

from perdure.cluster.overload import MINUTE, Rate
from tests.support import Hold, call, wait_for

TEAM = {
    "agents/assistant.md": "---\ndelegates: [clerk]\n---\nLead.",
    "agents/clerk.md": "---\ndescription: Counts.\n---\nCount.",
}
PAGE = "https://chat.example"


def post(server, route="generate", **options):
    body = {"threadId": "t", "runId": "r", "messages": []} if route == "ag-ui" else {"input": "Hi"}
    return server.post(f"/api/agents/assistant/{route}", json=body, **options)


def refusal(response):
    return response.status_code, response.json()["code"], int(response.headers["retry-after"])


def test_a_full_server_refuses_new_runs_and_finishes_its_own(project, host, model):
    server, hold = host(project(TEAM), max_concurrent_runs=1), Hold()
    model.reply(hold, call("agent_clerk", input="Count")).reply("Three").reply("It is three.")
    live = server.open(threadId="mine", runId="first")
    hold.wait()

    statements = []

    def note(connection, cursor, statement, *_):
        statements.append(statement)

    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    try:
        for route in ("generate", "ag-ui"):
            assert refusal(post(server, route)) == (503, "overloaded", 1)
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", note)
    assert [statement for statement in statements if "threads" in statement] == []
    assert server.get("/readyz").is_success

    again = server.open(threadId="mine", runId="first")
    hold.release()
    assert live.finish().text == again.finish().text == "It is three."
    assert len(model.requests) == 3  # The delegate ran, although there was no room.
    wait_for(lambda: post(server).is_success)


def test_a_burst_cannot_slip_past_the_limit_and_background_runs_wait_their_turn(
    project, host, model
):
    server, hold = host(project(), max_concurrent_runs=3), Hold()
    model.script = lambda request: [hold, "OK"]
    with ThreadPoolExecutor(12) as pool:
        asked = [pool.submit(post, server) for _ in range(12)]
        wait_for(lambda: sum(one.done() for one in asked) + len(model.requests) == 12)
        later = server.submit()
        hold.release()
    assert sorted(one.result().status_code for one in asked) == [200] * 3 + [503] * 9
    assert server.wait_for_run(later["runId"])["status"] == "completed"


def test_each_person_has_a_rate_of_their_own_and_delegates_count(project, host, model):
    server = host(project(TEAM), users=True, max_runs_per_minute=2, cors_origins=[PAGE])
    model.reply(call("agent_clerk", input="Count")).reply("Three").reply("It is three.")
    assert server.generate()["toolCalls"][0]["failed"] is False
    for route in ("generate", "ag-ui", "runs"):
        response = post(server, route, headers={"origin": PAGE})
        status, code, seconds = refusal(response)
        assert (status, code) == (429, "rate_limited")
        assert 1 < seconds <= 30
        assert "Retry-After" in response.headers["access-control-expose-headers"]
    assert len(server.json("GET", "/api/threads")["items"]) == 1
    for other in ("bob@acme", "alice@globex"):
        assert post(server.as_user(other)).is_success


@pytest.mark.uses("tasks")
def test_what_the_server_starts_waits_for_the_rate_and_holds_up_nobody_else(
    project, host, model, database_url, monkeypatch
):
    skipped = [0]  # The rate's clock stands still, unless the test moves it.
    monkeypatch.setattr(
        "perdure.cluster.overload.time", SimpleNamespace(monotonic_ns=lambda: skipped[0])
    )
    monkeypatch.setattr("perdure.cluster.overload.MINUTE", 10**9)
    for module in ("tasks.starter", "automations.scheduler"):
        monkeypatch.setattr(f"perdure.features.{module}.BATCH", 1)
    alice = host(project(TEAM), users=True, database_url=database_url, max_runs_per_minute=1)
    model.reply(call("agent_clerk", input="Count")).reply("Three").reply("It is three.")
    assert alice.generate()["text"] == "It is three."
    later, earlier = (
        datetime.fromisoformat(run["createdAt"]) for run in alice.json("GET", "/api/runs")["items"]
    )
    assert later - earlier >= timedelta(seconds=1)  # The delegate waited, and was not refused.

    def task(person):
        made = person.json("POST", "/api/tasks", {"title": "Count", "agent": "clerk"})
        return lambda: person.json("GET", f"/api/tasks/{made['id']}")["threadId"]

    def automation(person):
        at = (datetime.now(UTC) + timedelta(seconds=1)).isoformat()
        made = person.json("POST", "/api/automations", {"agent": "clerk", "input": "Go", "at": at})
        history = f"/api/automations/{made['id']}/history"
        return lambda: [firing["runId"] for firing in person.json("GET", history)["items"]]

    delayed = [task(alice), automation(alice)]
    wait_for(task(alice.as_user("bob@acme")))
    wait_for(automation(alice.as_user("cy@acme")))
    assert not any(has_started() for has_started in delayed)

    for expected in (1, 2):
        skipped[0] += 2 * 10**9
        wait_for(lambda n=expected: sum(bool(has_started()) for has_started in delayed) == n)
    assert delayed[1]() != [None]


def test_no_person_and_no_tenant_holds_every_place(project, host, model):
    server, hold = host(project(TEAM), users=True, max_concurrent_runs=4), Hold()

    def script(request):
        if request.prompt == "Fan out" and not request.results:
            return [call("agent_clerk", input=str(number)) for number in range(4)]
        return [hold, "OK"]

    model.script = script
    streams = [server.open("Fan out")]
    model.wait_for_requests(5)
    assert refusal(post(server)) == (429, "too_many_runs", 1)
    streams.append(server.as_user("bob@acme").open())
    assert "One tenant may have 3 runs" in post(server.as_user("cy@acme")).json()["detail"]
    streams.append(server.as_user("gus@globex").open())
    assert refusal(post(server.as_user("ida@initech"))) == (503, "overloaded", 1)
    hold.release()
    assert {stream.finish().outcome for stream in streams} == {"success"}


def test_a_takeover_is_never_refused(project, host, model):
    server, hold = host(project(), shutdown_grace_seconds=0), Hold()
    model.script = lambda request: [hold, "OK"]
    streams = [server.open(runId=f"run {number}") for number in range(3)]
    model.wait_for_requests(3)
    for stream in streams:
        stream.close()
    server.stop()
    server.start(max_concurrent_runs=1, max_runs_per_minute=1)
    model.wait_for_requests(6)
    hold.release()
    assert {server.wait_for_run(f"run {n}")["status"] for n in range(3)} == {"completed"}


@settings(derandomize=True, deadline=None)
@given(
    st.sampled_from([1, 2, 6]),
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 40)), max_size=60),
)
def test_the_rate_is_a_bucket_that_refills_and_forgets_the_idle(limit, requests):
    rate, now = Rate(limit), 0
    credit = dict.fromkeys("abc", 60)  # In seconds, of which a run costs its share.
    for caller, pause in requests:
        now += pause * 10**9
        credit = {name: min(had + pause, 60) for name, had in credit.items()}
        lacking = max(60 // limit - credit[caller], 0)
        assert rate.take(caller, now) == lacking
        credit[caller] -= 0 if lacking else 60 // limit
    assert rate.take("late", now + MINUTE) == 0
    assert len(rate) == 1
