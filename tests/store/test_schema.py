import subprocess
import sys
from contextlib import ExitStack

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from filelock import FileLock

from perdure.access import keys
from perdure.core.errors import ConfigError
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.store.schema import VERSION_TABLE, all_tables, open_database, upgrade
from tests.support import TIMEOUT

pytestmark = pytest.mark.empty_database

OPEN_ON_A_SIGNAL = """
import asyncio, pathlib, sys
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.access import keys
from perdure.store.schema import open_database

async def main():
    async with open_database(pathlib.Path(), Settings(database_url=sys.argv[1])) as database:
        await database.write(keys.create, User("alice"))

print("ready", flush=True)
input()
asyncio.run(main())
"""


def differences(db):
    tables = all_tables()

    # Full-text search is written by hand, so the database may hold more than the tables say.
    def declared(item, name, kind, reflected, twin):
        return twin is not None or not reflected

    options = {"include_object": declared}
    return compare_metadata(MigrationContext.configure(db, opts=options), tables)


async def test_the_migrations_make_the_tables_that_the_code_declares(database):
    assert await database.read(differences) == []
    await database.write(lambda db: db.exec_driver_sql("DROP INDEX runs_one_per_thread"))
    assert [change[0] for change in await database.read(differences)] == ["add_index"]


async def test_servers_that_start_together_migrate_once(opened, database_url):
    command = [sys.executable, "-c", OPEN_ON_A_SIGNAL, database_url]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        servers = [stack.enter_context(subprocess.Popen(command, **pipes)) for _ in range(3)]
        assert [server.stdout.readline() for server in servers] == ["ready\n"] * 3
        for server in servers:
            print(file=server.stdin, flush=True)
        assert [server.wait(TIMEOUT) for server in servers] == [0, 0, 0]
    async with opened(database_url) as database:
        assert len(await database.read(keys.listing)) == 3


async def test_a_database_from_a_newer_release_is_refused(opened, database_url):
    async with opened(database_url) as database:
        newer = sa.text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
        await database.write(lambda db: db.execute(newer))
    with pytest.raises(ConfigError, match="newer release"):
        async with opened(database_url):
            pass


async def test_a_failed_migration_leaves_nothing_behind(opened, database_url):
    engine = sa.create_engine(database_url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.begin() as db:
        db.exec_driver_sql("CREATE TABLE runs (theirs INTEGER)")
    with pytest.raises(ConfigError, match=r"runs.* already exists"):
        async with opened(database_url):
            pass
    assert sa.inspect(engine).get_table_names() == ["runs"]
    engine.dispose()


async def test_the_default_database_lasts_and_hides_from_git(tmp_path):
    async with open_database(tmp_path, Settings()) as database:
        key = await database.write(keys.create, User("alice"))
    async with open_database(tmp_path, Settings()) as database:
        assert await database.read(keys.holder, key) == User("alice")
    assert (tmp_path / ".perdure" / ".gitignore").read_text() == "*\n"


async def test_sqlite_takes_one_server_at_a_time_and_is_not_migrated_under_it(tmp_path):
    def opened(**how):
        return open_database(tmp_path, Settings(database_url="sqlite:///one.db"), **how)

    engine = sa.create_engine(f"sqlite:///{tmp_path / 'one.db'}", poolclass=sa.NullPool)
    with engine.begin() as db:
        upgrade(db, "0002")
    with FileLock(tmp_path / "one.db.lock"):  # As the server of that release holds it.
        for serving in (True, False):
            with pytest.raises(ConfigError, match="Another server"):
                async with opened(serving=serving):
                    pass
    with engine.begin() as db:
        assert db.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}")) == "0002"

    async with opened(serving=True), opened():
        with pytest.raises(ConfigError, match="Another server"):
            async with opened(serving=True):
                pass
