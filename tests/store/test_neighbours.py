"""Two neighbouring releases share a database during a deploy."""

import psycopg
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from perdure.core.errors import ConfigError
from perdure.store import schema
from perdure.store.tables import replicas
from tests.support import Hold, call
from tests.support.bank import FILES

pytestmark = pytest.mark.empty_database
# With names that our own statements use for other things.
ADDED = ("added", "new", "row_key", "writer", "changes")


@pytest.fixture
def engine(database_url):
    engine = sa.create_engine(database_url.replace("postgresql:", "postgresql+psycopg:"))
    yield engine
    engine.dispose()


def migrate_as_the_next_release(db, oldest_neighbour):
    db.exec_driver_sql(f"UPDATE {schema.VERSION_TABLE} SET version_num = '9000'")
    db.execute(
        schema.compatibility.insert().values(revision="9000", oldest_neighbour=oldest_neighbour)
    )


def test_a_release_serves_and_restarts_on_its_successors_tables(
    project, host, model, database_url, engine
):
    server, hold = host(project(FILES), database_url=database_url), Hold()
    model.reply(call("pay", to="ann")).reply("Paid.")
    server.chat(threadId="t")  # Its statements are prepared from here on.
    model.reply("Once", hold, call("refund", to="bob"))
    stream = server.open(threadId="t")
    stream.until("TEXT_MESSAGE_CONTENT")

    for table in schema.all_tables().tables:
        with engine.begin() as db:
            for name in ADDED:
                db.exec_driver_sql(f"ALTER TABLE {table} ADD COLUMN {name} TEXT DEFAULT 'theirs'")
    with engine.begin() as db:
        migrate_as_the_next_release(db, schema.OLDEST_NEIGHBOUR)
    hold.release()
    waiting = stream.finish()
    server.stop()
    server.start()

    assert server.resume(waiting, {"approved": True}).results == ["refund bob: done"]
    assert server.wait_for_run(server.submit(threadId="t")["runId"])["text"] == "OK"
    assert "theirs" not in server.get("/api/threads/t/messages").text
    with engine.connect() as db:
        assert db.scalar(sa.text(f"SELECT version_num FROM {schema.VERSION_TABLE}")) == "9000"


async def test_a_successor_that_needs_newer_code_is_refused(opened, database_url):
    async with opened(database_url) as database:
        said = await database.read(lambda db: db.execute(schema.compatibility.select()).one())
        assert said.oldest_neighbour == schema.OLDEST_NEIGHBOUR
        await database.write(migrate_as_the_next_release, "8999")
    with pytest.raises(ConfigError, match=r"newer release.*cannot share"):
        async with opened(database_url):
            pass


async def test_no_migration_runs_under_a_replica_that_it_would_break(opened, postgres_url):
    engine = sa.create_engine(postgres_url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.begin() as db:
        schema.upgrade(db, "0002")
        db.execute(replicas.insert().values(id="released", seen_at=2**62))
    engine.dispose()

    with (
        psycopg.connect(postgres_url, application_name="released"),
        pytest.raises(ConfigError, match="Stop its replicas"),
    ):
        async with opened(postgres_url):
            pass

    async with opened(postgres_url):  # Killed, so its heartbeat still looks fresh.
        pass


def breaks_a_neighbour(change, new_tables):
    kind, item = change[0], change[-1]
    if kind == "add_column":
        return not item.nullable and item.server_default is None
    if kind == "add_index":
        return item.unique and item.table.name not in new_tables
    return kind not in ("add_table", "remove_index")


def test_the_oldest_neighbour_can_work_on_todays_tables(postgres_url):
    """If this fails, split the change over two releases, or raise OLDEST_NEIGHBOUR."""
    engine = sa.create_engine(postgres_url.replace("postgresql:", "postgresql+psycopg:"))

    def breaking_changes(db):
        options = {"version_table": schema.VERSION_TABLE}
        context = MigrationContext.configure(db, opts=options)
        changes = compare_metadata(context, schema.all_tables())
        new_tables = {change[1].name for change in changes if change[0] == "add_table"}
        return [change for change in changes if breaks_a_neighbour(change, new_tables)]

    with engine.begin() as db:
        schema.upgrade(db, schema.OLDEST_NEIGHBOUR)
        assert breaking_changes(db) == []
        db.exec_driver_sql("ALTER TABLE runs DROP COLUMN epoch, ADD COLUMN removed TEXT")
        assert {change[0] for change in breaking_changes(db)} == {"add_column", "remove_column"}
    engine.dispose()
