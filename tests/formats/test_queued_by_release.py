"""Runs that 0.1.0 left in its queues go on after the upgrade, once each."""

import pytest
import sqlalchemy as sa

from tests.formats.test_released import files_of, restore
from tests.formats.write import HERE, SETTINGS

pytestmark = pytest.mark.empty_database
RELEASE = HERE / "0.1.0"
THREAD = """
INSERT INTO threads (tenant, id, owner, agent, title, head, size, created_at, updated_at)
SELECT tenant, :id, owner, agent, title, 0, 0, 0, 0 FROM threads WHERE id = 'finished'"""
RUN = """
INSERT INTO runs (tenant, id, owner, admin, thread_key, agent, version, status, background, inbox,
    epoch, enqueued, crashes, cancelling, tailored, options, input, created_at)
SELECT tenant, id, owner, true, key, agent, 'a digest', 'queued', true, false,
    0, true, 0, false, false, '{}', :input, 1 FROM threads WHERE id = :id
RETURNING key"""


def enqueue_as_released(url, entries):
    from dbos import DBOS, DBOSClient

    DBOS.migrate(url, schema="perdure_dbos")
    client = DBOSClient(system_database_url=url, dbos_system_schema="perdure_dbos")
    for key, created_at, epoch, limited in entries:
        options = {"workflow_name": "perdure_run", "workflow_id": f"{key}:{created_at}:{epoch}"}
        options |= {"queue_name": "background" if limited else "takeover", "app_version": "1"}
        client.enqueue(options, key, epoch, limited)
    client.destroy()


def test_what_was_queued_runs_once(database_url, project, host, model, request):
    key = restore(RELEASE, database_url, request)
    engine = sa.create_engine(database_url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.begin() as db:
        entries = []
        for name in ("one", "two"):
            db.execute(sa.text(THREAD), {"id": name})
            said = f'[{{"id": "m", "role": "user", "content": "{name}"}}]'
            entries.append((db.scalar(sa.text(RUN), {"id": name, "input": said}), 1, 0, True))
        handed_over = "UPDATE runs SET executor = NULL, enqueued = true WHERE id = 'flying'"
        flying = db.execute(sa.text(f"{handed_over} RETURNING key, created_at, epoch")).one()
    engine.dispose()
    if database_url.startswith("postgresql"):  # On SQLite the queue starts empty.
        enqueue_as_released(database_url, [*entries, (*flying, False)])
    files = files_of(RELEASE)

    ann = host(project(files), database_url=database_url, **SETTINGS).as_user(key)

    assert {ann.wait_for_run(name)["status"] for name in ("one", "two", "flying")} == {"completed"}
    assert sorted(asked.texts("user")[0] for asked in model.requests) == ["Pay Di", "one", "two"]
