import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from perdure import Budget
from perdure.features.budgets import store
from perdure.run import caps
from tests.features.usage.priced import FILES, PRICES, calls_of, spent
from tests.support import Hold, call, usage, wait_for

CALL = 0.02
# With answers this short a call reserves about $3, most of it for its input.
SHORT = FILES | {"perdure.toml": PRICES + "max_output_tokens = 5\n"}


def generate(server, agent="assistant", **body):
    return server.post(f"/api/agents/{agent}/generate", json={"input": "Hello", **body})


def budgets(server, **query):
    return server.json("GET", "/api/budgets", params=query)["items"]


class Crowd:
    """A script that notes how many calls were being answered at once."""

    def __init__(self, *parts):
        self.most, self._now, self._parts, self._lock = 0, 0, parts, threading.Lock()

    def __call__(self, request):
        with self._lock:
            self._now += 1
            self.most = max(self.most, self._now)
        time.sleep(0.1)
        with self._lock:
            self._now -= 1
        return self._parts


def test_forty_runs_on_two_replicas_pass_a_budget_by_one_call_at_most(
    project, host, serve, model, postgres_url
):
    folder = project(SHORT)
    settings = {"database_url": postgres_url, "budgets": {"*": {"monthly_usd": 20}}}
    replicas = serve(folder, **settings), host(folder, **settings)
    model.script = crowd = Crowd("OK", usage(1500, 5))  # $1.51

    with ThreadPoolExecutor(40) as pool:
        answers = list(pool.map(generate, replicas * 20))

    assert len(model.requests) == 14 and spent(replicas[0]) == pytest.approx(14 * 1.51)
    assert sorted(answer.status_code for answer in answers) == [200] * 14 + [429] * 26
    assert {answer.json().get("code") for answer in answers} == {None, "budget_exceeded"}
    assert crowd.most > 1
    assert budgets(replicas[1])[0]["reservedUsd"] == 0


def test_a_dead_replicas_reservation_is_freed(project, host, serve, model, postgres_url):
    folder = project(FILES)
    settings = {"database_url": postgres_url, "budgets": {"*": {"monthly_usd": 5}}}
    doomed, other = (start(folder, lease_seconds=2, **settings) for start in (serve, host))
    model.reply(hold := Hold())
    first = doomed.open(runId="first")
    hold.wait()
    waiting = other.submit()["runId"]
    other.wait_for_run(waiting, "running")
    assert budgets(other)[0]["reservedUsd"] > 5 and len(model.requests) == 1

    doomed.kill()
    first.close()

    assert [other.wait_for_run(run)["status"] for run in (waiting, "first")] == ["completed"] * 2
    assert [each["status"] for each in calls_of(other, "first")] == ["lost", "completed"]
    assert budgets(other)[0]["reservedUsd"] == 0


def test_a_persons_day_and_a_tenants_month(project, host, model):
    free = '[models."scripted/free"]\nprices = { input = 0, output = 0 }\n'
    files = {
        "perdure.toml": PRICES + free,
        "agents/free.md": "---\nmodel: scripted/free\n---\nHi.",
        "agents/unpriced.md": "---\nmodel: scripted/odd\n---\nHi.",
    }
    table = {"*": {"monthly_usd": 3 * CALL, "user_daily_usd": 2 * CALL}, "open": {}}
    alice = host(project(FILES | files), users=True, budgets=table)
    bob, admin = alice.as_user("bob@acme"), alice.as_user("root@acme!")
    assert generate(alice, "unpriced").json()["code"] == "price_unknown" and not model.requests

    model.script = lambda request: call("ping")
    stopped = generate(alice, runId="long", threadId="long")
    assert (stopped.status_code, stopped.json()["runId"], len(model.requests)) == (429, "long", 2)
    model.script = lambda request: "OK"
    refused = generate(alice)
    assert (refused.status_code, refused.json()["code"]) == (429, "budget_exceeded")
    assert "Your budget for today" in refused.text and "runId" not in refused.json()
    assert 0 < int(refused.headers["retry-after"]) <= 86_400
    assert alice.submit(runId="long", threadId="long")["runId"] == "long"  # A repeated request.
    assert alice.generate(agent="free")["text"] == "OK"

    bob.generate()
    assert "tenant's budget for this month" in generate(bob).text
    assert [(each["scope"], each["spentUsd"]) for each in budgets(bob)] == [("user", CALL)]
    assert [each["spentUsd"] for each in budgets(admin, user="alice")] == [0.06, 0.04]
    assert bob.get("/api/budgets?user=alice").status_code == 403
    alice.as_user("alice@other").generate()
    assert generate(alice.as_user("alice@open"), "unpriced").is_success


def test_unattended_work_and_delegates_are_held_too(project, host, model):
    server = host(project(FILES), budgets={"*": {"monthly_usd": 2 * CALL}})
    model.reply(call("agent_clerk", input="Help"))
    model.script = lambda request: call("ping")
    assert (server.chat()[-1]["code"], len(model.requests)) == ("budget_exceeded", 2)

    task = server.json("POST", "/api/tasks", {"title": "File it", "agent": "clerk"})
    wait_for(lambda: server.json("GET", f"/api/tasks/{task['id']}")["status"] == "stuck")
    assert "budget for this month is spent" in server.get(f"/api/tasks/{task['id']}").text
    assert len(model.requests) == 2


def test_a_call_that_is_cancelled_in_the_line_holds_nothing(project, host, model):
    server = host(project(FILES), budgets={"*": {"monthly_usd": 5}})
    model.reply(hold := Hold(), "Done.")
    first = server.submit()["runId"]
    hold.wait()
    with server.open(runId="second") as second:
        second.until("STEP_STARTED")
        server.json("POST", "/api/runs/second/cancel")
        assert second.finish().outcome == "cancelled"
    hold.release()
    server.wait_for_run(first)
    assert (server.generate()["text"], spent(server)) == ("OK", 2 * CALL)


def test_a_host_supplies_budgets_from_its_plans(project, host, model):
    plans = {"acme": Budget(user_daily_usd=CALL), "broken": {"monthly": 1}}
    settings = '[budgets."*"]\nmonthly_usd = 0\n' + PRICES
    folder = project(FILES | {"perdure.toml": settings})
    alice = host(folder, users=True, budgets=lambda user: plans.get(user.tenant))
    assert [generate(alice).status_code for _ in range(2)] == [200, 429]
    plans["acme"] = Budget(user_daily_usd=1)
    assert generate(alice).is_success
    assert generate(alice.as_user("eve@unknown")).status_code == 429
    assert generate(alice.as_user("eve@broken")).json()["code"] == "budget_unknown"
    assert len(model.requests) == 2


def test_a_replica_whose_clock_is_behind_cannot_pass_a_budget(project, host, monkeypatch):
    monkeypatch.setattr(caps, "now_ms", lambda: round((time.time() - 600) * 1000))
    server = host(project(FILES), budgets={"*": {"monthly_usd": 2 * CALL}})

    assert [generate(server).status_code for _ in range(3)] == [200, 200, 429]


def test_earlier_calls_count_within_their_period(project, host, monkeypatch):
    folder = project(FILES)
    server = host(folder)
    server.generate(), server.generate(), server.generate()
    server.stop()
    monkeypatch.setattr(store, "SUM_SECONDS", 0)
    with closing(sqlite3.connect(folder / ".perdure/perdure.db")) as db, db:
        db.execute("UPDATE ledger SET created_at = created_at - 32 * 86400000 WHERE run_key = 1")
    server.start(budgets={"*": {"monthly_usd": 3 * CALL}})
    assert [generate(server).status_code for _ in range(2)] == [200, 429]
