"""Opening a database at the current format."""

import pkgutil
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, AsyncExitStack, asynccontextmanager
from functools import cache
from importlib import import_module
from pathlib import Path

import sqlalchemy as sa

from perdure import store
from perdure.core.errors import ConfigError, PerdureError
from perdure.core.settings import Settings
from perdure.store import privileges
from perdure.store.database import Database, Postgres, Sqlite, connect
from perdure.store.tables import metadata, required

MIGRATIONS = Path(str(import_module("perdure.migrations").__file__)).parent
MIGRATION_LOCK = 0x70657264
VERSION_TABLE = "perdure_version"  # A host application may have Alembic's default.
# Code whose last migration is this one, or a later one, can work on the tables as they are here.
OLDEST_NEIGHBOUR = "0012"
LIVE_REPLICAS = """
SELECT count(*) FROM replicas WHERE id IN (SELECT application_name FROM pg_stat_activity)
    AND seen_at > (extract(epoch FROM clock_timestamp()) - :lease) * 1000"""

# What the release that migrated to `revision` says to older ones.
compatibility = sa.Table(
    "compatibility",
    metadata,
    required("revision", sa.Text, primary_key=True),
    required("oldest_neighbour", sa.Text),
)


def all_tables() -> sa.MetaData:
    """With those of the features that have been imported."""
    for module in pkgutil.iter_modules(store.__path__):
        import_module(f"perdure.store.{module.name}")
    return metadata


def migrate(db: sa.Connection, lease_seconds: float, serving: bool = False) -> None:
    if db.dialect.name == "postgresql":
        db.execute(sa.text("SET LOCAL idle_in_transaction_session_timeout = '2min'"))
        db.execute(sa.text("SET LOCAL statement_timeout = 0"))
        db.execute(sa.text("SET LOCAL lock_timeout = 0"))
        db.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        # While a migration waits for a table, every replica waits behind it. It is tried again.
        db.execute(sa.text("SET LOCAL lock_timeout = '2s'"))
        privileges.make_own_schema(db)
    # A file is named after its revision, so the usual start needs no import of Alembic.
    known = sorted(file.name.split("_")[0] for file in MIGRATIONS.glob("versions/[0-9]*.py"))
    if sa.inspect(db).has_table(VERSION_TABLE):
        current = db.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
        if current == known[-1]:
            return
        if current and current not in known:
            _check_newer_release(db, current, known)
            return
        if current and current < OLDEST_NEIGHBOUR and db.dialect.name == "postgresql":
            _check_older_replicas(db, lease_seconds)
        if current and not serving and db.dialect.name == "sqlite":
            with _sole_server(db.engine.url):  # Or the tables would change under an older one.
                pass
    upgrade(db, "head")
    db.execute(compatibility.insert().values(revision=known[-1], oldest_neighbour=OLDEST_NEIGHBOUR))


def upgrade(db: sa.Connection, revision: str) -> None:
    from alembic import command, config

    options = config.Config(attributes={"connection": db, "version_table": VERSION_TABLE})
    options.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(options, revision)


def _check_newer_release(db: sa.Connection, current: str, known: list[str]) -> None:
    said = sa.select(compatibility.c.oldest_neighbour).where(compatibility.c.revision == current)
    if db.scalar(said) not in known:
        raise ConfigError(
            "A newer release of Perdure wrote this database, in a format that this one cannot "
            "share. Upgrade to open it."
        )


def _check_older_replicas(db: sa.Connection, lease_seconds: float) -> None:
    if count := db.scalar(sa.text(LIVE_REPLICAS), {"lease": lease_seconds}):
        raise ConfigError(
            f"An older release of Perdure is serving this database ({count} running), and cannot "
            "share it with this one. Stop its replicas, then start this one. Their runs will go on."
        )


@asynccontextmanager
async def open_database(
    root: Path, settings: Settings, *, serving: bool = False
) -> AsyncIterator[Database]:
    """On SQLite, only one process at a time may be `serving`."""
    async with AsyncExitStack() as stack:
        database = connect(root, settings)
        stack.push_async_callback(database.aclose)
        if serving and not database.shared:
            stack.enter_context(_sole_server(database.url))
        try:
            if isinstance(database, Postgres):
                await database.sessions.refuse_shared_sessions()
            await database.write(migrate, settings.lease_seconds, serving)
        except ConfigError:
            raise
        except Exception as error:
            if privileges.is_refusal(error):
                raise ConfigError(await database.read(privileges.missing_for_tables)) from error
            cause = error.__cause__ if isinstance(error, PerdureError) else error
            where = database.url.set(query={})
            raise ConfigError(f"Cannot open {where}: {getattr(cause, 'orig', cause)}") from error
        yield database


def _sole_server(url: sa.URL) -> AbstractContextManager[object]:
    """The lock goes with its process."""
    from filelock import FileLock, Timeout

    try:
        return FileLock(f"{url.database}.lock", thread_local=False).acquire(timeout=1)
    except Timeout:
        raise ConfigError(
            f"Another server is using {url.database}. SQLite serves one process: "
            "stop the other, or set database_url to Postgres.",
            code="database_in_use",
        ) from None


def scratch_database() -> Database:
    database = Sqlite(None)
    all_tables().create_all(database.engine)
    return database


@cache
def memory_database() -> Database:
    """The store of runs outside a server, which lasts as long as the process."""
    return scratch_database()
