"""A rolling deploy adds or removes an agent, so for a while only some replicas have it."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support import Hold, call, wait_for

OLD = {"agents/assistant.md": "Be brief."}
NEW = {
    "agents/assistant.md": "---\ndelegates: [fresh]\n---\nBe brief.",
    "agents/fresh.md": "---\ndescription: New.\n---\nBe new.",
}


def in_seconds(seconds):
    return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()


def leave_work_behind(new, postgres, url):
    """Stops the replica, with a task and two automations that fall due once it has gone."""
    task = new.json("POST", "/api/tasks", {"title": "Count", "agent": "fresh", "wake": False})
    automations = [
        new.json("POST", "/api/automations", {"agent": "fresh", "input": "Tick", **when})["id"]
        for when in ({"at": in_seconds(3600)}, {"cron": "@yearly"})
    ]
    new.terminate()
    postgres.sql("UPDATE tasks SET wake = true; UPDATE automations SET next_at = 1", url=url)
    return f"/api/tasks/{task['id']}", [f"/api/automations/{id}/history" for id in automations]


def firings(server, histories):
    return [[one["status"] for one in server.json("GET", path)["items"]] for path in histories]


@pytest.mark.uses("tasks")
def test_work_goes_to_a_replica_that_has_its_agent_and_waits_for_one(
    project, serve, host, model, postgres, postgres_url
):
    settings = {"database_url": postgres_url, "background_concurrency": 2}
    new = serve(project(NEW), wait=False, shutdown_grace_seconds=0, **settings)
    old = host(project(OLD), **settings)
    new.wait_until_ready()

    def sql(statement):
        return postgres.sql(statement, url=postgres_url)

    # The old replica frees both places, so it is the one that takes the next runs from the queue.
    new.freeze()
    first, second = Hold(), Hold()
    model.script = lambda request: [first, "OK"]
    old.submit(), old.submit()
    model.wait_for_requests(2)
    new.thaw()
    ids = [new.submit(agent="fresh")["runId"] for _ in range(6)]
    model.script = lambda request: [second, "OK"]
    first.release()
    model.wait_for_requests(4)
    assert sql("SELECT count(*) FROM runs WHERE status = 'queued'") == [(4,)]

    task, histories = leave_work_behind(new, postgres, postgres_url)
    second.release()
    wait_for(lambda: sql("SELECT count(*) FROM runs WHERE awaits = 'fresh'") == [(6,)])
    epochs = sql("SELECT id, epoch FROM runs WHERE agent = 'fresh' ORDER BY key")
    old.json("POST", "/api/agents", {"id": "stored", "definition": "Be stored."})
    other = old.json("POST", "/api/tasks", {"title": "Other", "agent": "stored"})
    tick = {"agent": "stored", "input": "Tick", "at": in_seconds(1)}
    history = f"/api/automations/{old.json('POST', '/api/automations', tick)['id']}/history"
    wait_for(lambda: firings(old, [history]) == [["completed"]])
    assert old.json("GET", f"/api/tasks/{other['id']}")["threadId"]
    assert (old.json("GET", task)["status"], firings(old, histories)) == ("ready", [[], []])
    assert sql("SELECT id, epoch FROM runs WHERE agent = 'fresh' ORDER BY key") == epochs
    for unwanted in (ids.pop(), ids.pop(0)):  # One is queued, and one had started.
        old.json("POST", f"/api/runs/{unwanted}/cancel")
        assert old.wait_for_run(unwanted)["status"] == "cancelled"

    new.start()

    assert {old.wait_for_run(run_id)["status"] for run_id in ids} == {"completed"}
    wait_for(lambda: firings(old, histories) == [["completed"]] * 2)
    wait_for(lambda: old.json("GET", task)["threadId"])


def test_a_caller_waits_with_its_delegate(project, serve, host, model, postgres, postgres_url):
    settings = {"database_url": postgres_url, "lease_seconds": 2}
    new, hold = serve(project(NEW), **settings), Hold()
    model.reply(call("agent_fresh", input="Count")).reply(hold)
    stream = new.open(runId="caller")
    hold.wait()
    stream.close()
    new.kill()
    old = host(project(OLD), **settings)
    waiting = "SELECT count(*) FROM runs WHERE awaits = 'fresh'"
    wait_for(lambda: postgres.sql(waiting, url=postgres_url) == [(2,)])

    model.reply("Three").reply("It is three.")
    new.start()

    done = old.wait_for_run("caller")
    assert (done["text"], done["toolCalls"][0]["failed"]) == ("It is three.", False)


@pytest.mark.uses("tasks")
def test_work_fails_clearly_when_no_replica_has_had_its_agent_for_the_stated_time(
    project, serve, host, model, postgres, postgres_url, caplog
):
    settings = {"database_url": postgres_url, "background_concurrency": 1, "lease_seconds": 2}
    leaver, hold = serve(project(NEW), shutdown_grace_seconds=0, **settings), Hold()
    model.reply(hold)
    ids = [leaver.submit(agent="fresh")["runId"] for _ in range(2)]
    hold.wait()
    task, histories = leave_work_behind(leaver, postgres, postgres_url)
    server = host(project(OLD), agent_wait_seconds=100, **settings)
    wait_for(lambda: "Runs wait for a replica that has the agent 'fresh'" in caplog.text)

    earlier = "UPDATE replica_agents SET left_at = left_at - 100000 WHERE left_at > 0 RETURNING 1"
    wait_for(lambda: postgres.sql(earlier, url=postgres_url))

    for run_id in ids:
        error = server.wait_for_run(run_id)["error"]
        assert (error["code"], "'fresh'" in error["message"]) == ("agent_not_found", True)
    wait_for(lambda: firings(server, histories) == [["refused"]] * 2)
    wait_for(lambda: server.json("GET", task)["status"] == "stuck")
    assert "Restore the agent" in server.json("GET", task)["fix"]
