"""The queue's entries can be lost, and a run can be unfit to start. Neither strands others."""

import psycopg
import pytest

from tests.steadiness.test_queue import hold_the_only_place
from tests.support import Hold, wait_for

ENTRIES = "perdure_dbos.workflow_status"


@pytest.mark.parametrize(
    "fault",
    [
        f"DELETE FROM {ENTRIES}",
        f"UPDATE {ENTRIES} SET status = 'ERROR'",
        f"UPDATE {ENTRIES} SET status = 'PENDING', executor_id = 'never heard of'",
    ],
    ids=["lost", "failed", "taken by a stranger"],
)
def test_a_run_whose_entry_came_to_nothing_is_queued_again(
    project, host, model, postgres, postgres_url, fault
):
    server = host(project(), database_url=postgres_url, background_concurrency=1, lease_seconds=1)
    hold = hold_the_only_place(server, model)
    server.submit(runId="r")
    wait_for(
        lambda: postgres.sql(f"{fault} WHERE status = 'ENQUEUED' RETURNING 1", url=postgres_url)
    )

    hold.release()

    assert server.wait_for_run("r")["status"] == "completed"
    assert len(model.requests) == 2


def test_runs_that_cannot_be_claimed_hold_up_no_other(project, host, model, postgres, postgres_url):
    folder = project({"agents/assistant.md": "---\non-busy: queue\n---\nBe brief."})
    server, hold, names = host(folder, database_url=postgres_url), Hold(), ("locked", "bad", "good")
    model.script = lambda request: [hold, "OK"]
    for name in names:
        server.open(threadId=name).until("RUN_STARTED")
        server.open(threadId=name, runId=name).close()
    queued = "SELECT count(*) FROM runs WHERE status = 'queued' AND blocked"
    wait_for(lambda: postgres.sql(queued, url=postgres_url) == [(3,)])
    postgres.sql("UPDATE runs SET input = '[7]' WHERE id = 'bad'", url=postgres_url)

    with psycopg.connect(postgres_url) as other:
        other.execute("SELECT FROM threads WHERE id = 'locked' FOR NO KEY UPDATE")
        postgres.sql("UPDATE runs SET status = 'failed' WHERE key = 1", url=postgres_url)
        hold.release()
        assert server.wait_for_run("good")["status"] == "completed"
        assert server.wait_for_run("bad")["error"]["code"] == "run_crashed"
    assert server.wait_for_run("locked")["status"] == "completed"
