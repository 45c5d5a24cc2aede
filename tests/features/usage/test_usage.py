import csv
import io
from datetime import UTC, datetime, timedelta

import pytest

from perdure.features.usage.spreadsheet import as_csv
from perdure.store import group_commit
from tests.features.usage.priced import FILES, calls_of, costs, report, spent
from tests.formats.test_released import RELEASES, restore
from tests.formats.write import SETTINGS
from tests.support import CUT, Hold, HttpError, call, usage, wait_for


def step_costs(events):
    steps = (step.get("metadata", {}).get("usage", {}) for step in events.of("STEP_FINISHED"))
    return pytest.approx(sum(step.get("costUsd") or 0 for step in steps))


def test_every_figure_agrees_and_outlives_the_thread(project, host, model, database_url):
    alice = host(project(FILES), users=True, database_url=database_url)
    bob, admin = alice.as_user("bob@acme"), alice.as_user("root@acme!")
    model.reply(call("agent_clerk", input="Help")).reply("Helped.", usage(100, 0)).reply("Done.")
    made = alice.generate()
    bob.generate()
    alice.as_user("alice@other").generate()

    listed = {run["agent"]: run for run in alice.json("GET", "/api/runs")["items"]}
    assert made["usage"] == pytest.approx(listed["assistant"]["usage"])
    assert made["usage"]["costUsd"] == step_costs(alice.events(made["runId"])) == 0.14
    chart = alice.json("GET", "/api/stats?agent=clerk")["items"]
    assert [(at["runs"], at["costUsd"]) for at in chart if at["runs"]] == [(1, 0.1)]

    alice.json("DELETE", f"/api/threads/{made['threadId']}")
    assert costs(alice, "agent") == {"assistant": 0.04, "clerk": 0.1}
    assert sum(at["costUsd"] or 0 for at in alice.json("GET", "/api/stats")["items"]) == (
        pytest.approx(0.14)
    )
    assert (costs(bob, "user"), costs(bob, "user", user="alice")) == ({"bob": 0.02}, {})
    assert costs(admin, "user") == {"alice": 0.14, "bob": 0.02}
    (all_of_it,) = report(admin, "model").values()
    assert (all_of_it["model"], all_of_it["calls"]) == ("scripted/test", 4)
    assert (all_of_it["inputTokens"], all_of_it["outputTokens"]) == (130, 15)
    both = admin.json("GET", "/api/usage?groupBy=user,agent&agent=assistant")["items"]
    assert [(each["user"], each["costUsd"]) for each in both] == [("alice", 0.04), ("bob", 0.02)]

    (day,) = costs(bob, "day", since=(datetime.now(UTC) - timedelta(hours=1)).isoformat())
    assert (costs(bob, "day", since=day), costs(bob, "day", until=day)) == ({day: 0.02}, {})
    assert "groupBy: must be" in bob.get("/api/usage?groupBy=colour").json()["detail"]


def test_the_report_as_csv(project, host):
    server = host(project(FILES), users=True).as_user("=SUM(A1)@acme")
    server.generate()
    answer = server.get("/api/usage?groupBy=user,day&format=csv")
    (row,) = csv.DictReader(io.StringIO(answer.text))
    assert (row["user"], row["inputTokens"], row["costUsd"]) == ("'=SUM(A1)", "10", "0.02")
    assert row["day"] == next(iter(costs(server, "day")))
    asked = server.get("/api/usage?groupBy=user,day", headers={"accept": "text/csv"})
    assert (asked.text, asked.headers["content-type"]) == (answer.text, "text/csv; charset=utf-8")


def test_text_stays_text_in_a_spreadsheet():
    misread = ["=1+1", " +1", "-x", "@x", "\t=1", "\uff1d1", "007", "1e5", "1" * 21, "1/2", "'a"]
    plain = ["42", "a;=1", 'a,"b"\n=c', "Zoë", "3f2a-77"]
    written = as_csv(["user"], [[text] for text in misread + plain])
    read = [row for (row,) in csv.reader(io.StringIO(written.decode("utf-8-sig"), newline=""))]
    assert read == ["user", *(f"'{text}" for text in misread), *plain]
    assert written.startswith(b"\xef\xbb\xbf") and b'"a;=1"' in written


def test_calls_that_fail_or_are_stopped_are_estimated(project, host, model):
    server = host(project(FILES))
    model.reply(HttpError(400))
    (refused,) = calls_of(server, server.chat().run_id)
    assert (refused["status"], refused["usage"]["totalTokens"]) == ("failed", 0)

    model.reply("word " * 60, CUT).reply("Whole.")
    redone = server.chat()
    broken, whole = calls_of(server, redone.run_id)
    assert (broken["status"], broken["estimated"], whole["estimated"]) == ("failed", True, False)
    assert broken["usage"]["outputTokens"] == 101 and broken["usage"]["inputTokens"] > 0
    assert redone[-1]["metadata"]["costUsd"] == step_costs(redone) == spent(server)

    model.reply(call("ping")).reply("So far", hold := Hold())
    run_id = server.submit()["runId"]
    hold.wait()
    assert server.json("GET", f"/api/runs/{run_id}")["usage"]["totalTokens"] == 15
    server.json("POST", f"/api/runs/{run_id}/cancel")
    assert server.wait_for_run(run_id)["usage"]["totalTokens"] > 15
    stopped = calls_of(server, run_id)[1]
    assert (stopped["status"], stopped["estimated"]) == ("stopped", True)

    model.reply("So far", hold := Hold())
    thread_id = server.submit()["threadId"]
    hold.wait()
    server.json("DELETE", f"/api/threads/{thread_id}")
    wait_for(lambda: report(server, "purpose")["step"]["estimatedCalls"] == 3)


def test_a_summary_counts_in_its_step(project, host, model):
    summarising = "---\nmemory: {type: summary, max-messages: 2}\n---\nBe brief."
    server = host(project(FILES | {"agents/assistant.md": summarising}))
    events = [server.chat(threadId="long") for _ in range(3)][-1]
    (step,) = events.of("STEP_FINISHED")
    assert [each["purpose"] for each in step["metadata"]["calls"]] == ["summary", "step"]
    assert events[-1]["metadata"]["costUsd"] == step_costs(events) == 0.04
    assert spent(server) == pytest.approx(0.02 * len(model.requests))
    assert costs(server, "purpose")["step"] == 0.06


def test_a_call_that_a_crash_loses_is_estimated_from_what_it_had_streamed(project, serve, model):
    server = serve(project(FILES))
    model.reply(call("ping")).reply("word " * 60, Hold())
    run_id = server.submit()["runId"]
    with server.follow(f"/api/runs/{run_id}/events") as stream:
        stream.until("TEXT_MESSAGE_CONTENT")
    server.kill()
    events = server.start().events(run_id)

    first, lost, again = calls_of(server, run_id)
    assert [each["status"] for each in (first, lost, again)] == ["completed", "lost", "completed"]
    assert lost["estimated"] and lost["usage"]["outputTokens"] == 101
    assert lost["usage"]["costUsd"] == pytest.approx(lost["usage"]["inputTokens"] / 1000 + 0.202)
    told = server.json("GET", f"/api/runs/{run_id}")["usage"]["costUsd"]
    assert events[-1]["metadata"]["costUsd"] == step_costs(events) == told
    assert spent(server) == pytest.approx(told)


def test_with_no_budget_the_ledger_rides_in_the_runs_commits(project, host, model, monkeypatch):
    commits, commit = [], group_commit.commit

    def noted(database, batches, calls=()):
        commits.append((len(batches), len(calls)))
        return commit(database, batches, calls)

    monkeypatch.setattr(group_commit, "commit", noted)
    server = host(project(FILES))
    server.generate()
    commits.clear()
    server.generate()
    assert any(calls for _, calls in commits) and all(batches for batches, _ in commits)


@pytest.mark.empty_database
def test_what_the_first_release_stored_is_carried_over(database_url, project, host, request):
    key = restore(RELEASES[0], database_url, request)
    ann = host(project(), database_url=database_url, lease_seconds=1, **SETTINGS).as_user(key)
    assert ann.json("GET", "/api/runs/finished")["usage"]["totalTokens"] == 30
    assert ann.wait_for_run("flying")["usage"]["totalTokens"] == 30
    assert ann.events("flying")[-1]["usage"][0]["totalTokens"] == 30
    assert report(ann, "model")["scripted/test"]["totalTokens"] >= 75
