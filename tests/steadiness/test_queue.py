"""Tenants take turns in the queue, and each may fill only so much of it."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import Hold, call, wait_for
from tests.support.proxy import Proxy

METRICS_TOKEN = "a-token-for-the-scraper"


def hold_the_only_place(server, model):
    hold = Hold()
    model.reply(hold, "OK")
    server.submit("first")
    hold.wait()
    return hold


def started(model):
    return [request.prompt for request in model.requests]


def figure(server, name):
    text = server.as_user(METRICS_TOKEN).get("/metrics").text
    return float(re.search(rf"^perdure_{name} (\S+)$", text, re.MULTILINE)[1])


@pytest.fixture
def offered(monkeypatch):
    """The tenants' runs that the queue has been given, by key."""
    from perdure.cluster.queue import DbosQueue

    keys, enqueue = set(), DbosQueue.enqueue

    async def noting(self, runs):
        await enqueue(self, runs)
        keys.update(run.key for run in runs)

    monkeypatch.setattr(DbosQueue, "enqueue", noting)
    return keys


def test_tenants_take_turns_and_a_newcomer_is_next(project, host, model, database_url, offered):
    settings = {"background_concurrency": 1, "metrics_token": METRICS_TOKEN}
    acme = host(project(), users=True, database_url=database_url, **settings)
    hold = hold_the_only_place(acme, model)
    for tenant, count in (("acme", 4), ("globex", 3), ("initech", 1)):
        expected = len(offered) + count
        for number in range(count):
            acme.as_user(f"alice@{tenant}").submit(f"{tenant} {number}")
        wait_for(lambda expected=expected: len(offered) == expected)
    assert figure(acme, "queued_runs") == 8
    assert 0 < figure(acme, "queue_age_seconds") < 120

    hold.release()

    model.wait_for_requests(9)
    assert started(model)[1:] == [
        *("globex 0", "initech 0"),
        *("acme 0", "globex 1"),
        *("acme 1", "globex 2"),
        *("acme 2", "acme 3"),
    ]
    assert (figure(acme, "queued_runs"), figure(acme, "queue_age_seconds")) == (0, 0)


def test_a_newcomer_is_next_while_a_backlog_is_still_being_enqueued(
    project, host, model, postgres, postgres_url
):
    acme = host(project(), users=True, database_url=postgres_url, background_concurrency=1)
    hold = hold_the_only_place(acme, model)
    acme.submit("backlog", runId="one")
    postgres.sql(
        """WITH made AS (
            INSERT INTO threads (tenant, id, owner, agent, title, head, size,
                created_at, updated_at)
            SELECT 'acme', n, 'alice', 'assistant', '', 0, 0, 0, 0 FROM generate_series(1, 5000) n
            RETURNING key)
        INSERT INTO runs (tenant, id, owner, admin, thread_key, agent, version, status, background,
            inbox, epoch, enqueued, crashes, cancelling, tailored, options, input, created_at)
        SELECT tenant, made.key, owner, admin, made.key, agent, version, status, background,
            inbox, 0, false, 0, false, false, options, input, created_at
        FROM made, runs WHERE id = 'one'""",
        url=postgres_url,
    )

    def waiting_to_be_enqueued():
        counts = "SELECT tenant, count(*) FROM runs WHERE NOT enqueued GROUP BY 1"
        return dict(postgres.sql(counts, url=postgres_url))

    wait_for(lambda: waiting_to_be_enqueued()["acme"] < 5000)
    acme.as_user("gus@globex").submit("newcomer")
    wait_for(lambda: "globex" not in waiting_to_be_enqueued())
    assert waiting_to_be_enqueued()["acme"] > 2500
    model.reply(Hold())
    hold.release()
    model.wait_for_requests(2)
    assert started(model) == ["first", "newcomer"]


def test_tenants_that_keep_coming_back_do_not_starve_a_backlog(project, host, model, offered):
    acme = host(project(), users=True, background_concurrency=1)
    holds = [hold_the_only_place(acme, model), *(Hold() for _ in range(4))]
    for hold in holds[1:]:
        model.reply(hold, "OK")
    acme.submit("backlog")
    wait_for(lambda: len(offered) == 2)
    # Each asks while another has the place, and so has nothing running or queued.
    for number, tenant in enumerate(("globex", "initech", "globex")):
        acme.as_user(f"alice@{tenant}").submit(tenant)
        wait_for(lambda number=number: len(offered) == number + 3)
        holds[number].release()
        holds[number + 1].wait()
    assert started(model) == ["first", "globex", "initech", "backlog"]


@pytest.mark.uses("tasks")
def test_a_tenants_queue_has_a_limit_that_only_delays_tasks_and_answers_pass(
    project, host, model, database_url
):
    folder = project({"agents/assistant.md": "---\ntools: [ask_user]\n---\nAsk."})
    settings = {"database_url": database_url, "background_concurrency": 1, "max_queued_runs": 4}
    acme = host(folder, users=True, **settings)
    model.reply(call("ask_user", question="Which?"))
    (question,) = acme.chat().interrupts
    hold = hold_the_only_place(acme, model)

    with ThreadPoolExecutor(8) as pool:
        asked = list(
            pool.map(
                lambda _: acme.post("/api/agents/assistant/runs", json={"input": "x"}), "x" * 8
            )
        )
    assert sorted(response.status_code for response in asked) == [202] * 3 + [429] * 5
    assert {"One person may have 3 runs waiting to start. Try again in 2 s."} == {
        response.json()["detail"] for response in asked if response.status_code == 429
    }
    bob = acme.as_user("bob@acme")
    bob.submit()
    full = bob.post("/api/agents/assistant/runs", json={"input": "x"})
    assert full.json()["detail"] == "One tenant may have 4 runs waiting to start. Try again in 2 s."
    refused = next(response for response in asked if response.status_code == 429)
    assert (refused.json()["code"], refused.headers["retry-after"]) == ("queue_full", "2")
    assert len(acme.json("GET", "/api/threads")["items"]) == 5
    assert acme.generate()["text"] == "OK"  # It starts at once.

    def task(person):
        made = person.json("POST", "/api/tasks", {"title": "Count", "agent": "assistant"})
        return lambda: person.json("GET", f"/api/tasks/{made['id']}")

    delayed, others = task(acme), task(acme.as_user("gus@globex"))
    wait_for(lambda: others()["status"] == "working")
    assert delayed()["status"] == "ready"
    answered = acme.json("POST", f"/api/approvals/{question['id']}", {"answer": "That."})
    hold.release()
    assert acme.wait_for_run(answered["runId"])["status"] == "completed"
    wait_for(lambda: delayed()["threadId"])


def test_a_full_queue_still_lets_a_person_interrupt_their_chat(project, host, model):
    server = host(project(), background_concurrency=1, max_queued_runs=1)
    hold_the_only_place(server, model)
    server.submit()
    model.reply(talking := Hold())
    server.open(threadId="chat", runId="cut")
    talking.wait()

    waiting = {"input": "x", "threadId": "chat"}
    assert server.post("/api/agents/assistant/runs", json=waiting).status_code == 429
    assert server.generate("No, stop.", threadId="chat")["text"] == "OK"
    assert server.wait_for_run("cut")["status"] == "cancelled"


def test_a_queued_run_is_cancelled_wholly_or_not_at_all(
    project, host, model, postgres, postgres_url
):
    server = host(project(), database_url=postgres_url, background_concurrency=1)
    hold_the_only_place(server, model)
    server.submit(runId="r")
    postgres.sql(
        "ALTER TABLE runs ADD CHECK (NOT (cancelling AND status = 'queued'))", url=postgres_url
    )

    server.json("POST", "/api/runs/r/cancel")

    assert server.json("GET", "/api/runs/r")["status"] == "cancelled"


def test_runs_on_one_thread_go_in_order_even_if_the_news_of_an_ending_is_lost(
    project, host, model, database_url, monkeypatch
):
    server, hold = host(project(), database_url=database_url), Hold()
    model.reply(hold, "OK")
    ids = [server.submit(str(number), threadId="t")["runId"] for number in range(4)]
    hold.wait()
    monkeypatch.setattr("perdure.cluster.dispatch.Dispatcher.nudge", lambda *_: None)
    server.json("POST", f"/api/runs/{ids[1]}/cancel")
    hold.release()
    assert server.wait_for_run(ids[-1])["status"] == "completed"
    assert [request.texts("user")[-1] for request in model.requests] == ["0", "2", "3"]


def test_a_silent_connection_does_not_stall_the_queue(project, host, model, postgres_url):
    with Proxy(postgres_url) as proxy:
        settings = {"background_concurrency": 1, "database_timeout_seconds": 1}
        server = host(project(), database_url=proxy.url, **settings)
        hold = hold_the_only_place(server, model)
        waiting = server.submit()
        proxy.silence_at(b"workflow_status SET", delivered=True)
        hold.release()
        assert server.wait_for_run(waiting["runId"])["status"] == "completed"
        assert proxy.sprung.is_set()

        proxy.silence()
        assert server.wait_for_run(server.submit()["runId"])["status"] == "completed"
        assert len(model.requests) == 3
        server.stop()
