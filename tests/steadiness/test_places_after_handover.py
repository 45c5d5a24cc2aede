"""A background run that is handed over still counts as one of `background_concurrency`."""

from perdure.store import queued
from tests.support import Hold, wait_for


def test_a_restart_does_not_add_places(project, host, model, database_url, monkeypatch):
    settings = {"background_concurrency": 2, "shutdown_grace_seconds": 0}
    server, hold = host(project(), database_url=database_url, **settings), Hold()
    model.script = lambda request: [hold, "OK"]
    ids = [server.submit()["runId"] for _ in range(6)]
    model.wait_for_requests(2)

    server.stop()
    looks, count = [], queued.places_taken
    monkeypatch.setattr(queued, "places_taken", lambda db: looks.append(1) or count(db))
    server.start()

    model.wait_for_requests(4)
    wait_for(lambda: len(looks) > 4 or len(model.requests) > 4)
    assert len(server.json("GET", "/api/runs?status=running")["items"]) == 2
    hold.release()
    assert {server.wait_for_run(run_id)["status"] for run_id in ids} == {"completed"}
