"""Connections to SQLite or Postgres. A query is a plain function of a connection."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import create_async_engine

from perdure.core.errors import ConfigError, Conflict, PerdureError, Unavailable
from perdure.core.settings import Settings
from perdure.core.values import new_id

logger = logging.getLogger("perdure")

P = ParamSpec("P")
T = TypeVar("T")
Query = Callable[Concatenate[sa.Connection, P], T]

DATA_FOLDER = ".perdure"
PATIENCE_SECONDS = 60
# Connection lost, server out of connections or shutting down, deadlock, idle too long, and a
# primary that became a standby.
PASSING_STATES = ("08", "53300", "57P", "40P01", "25P03", "25006")
MISSING_REFERENCE = "23503"
# Options of libpq's that hosting services put in URLs, and that asyncpg would send to the server.
LIBPQ_ONLY = ("channel_binding", "connect_timeout", "gssencmode", "keepalives", "tcp_user_timeout")


class Database(ABC):
    """A call outlives its caller's cancellation, so no transaction is torn in the middle."""

    url: sa.URL

    async def read(self, query: Query[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._run(lambda db: query(db, *args, **kwargs), write=False)

    async def write(self, query: Query[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """One transaction. Raises Unavailable where it may or may not have been committed."""
        return await self._run(lambda db: query(db, *args, **kwargs), write=True)

    async def insist(self, query: Query[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """A write that is safe to repeat, tried for as long as the database is away."""
        return await self._insist(lambda db: query(db, *args, **kwargs), write=True)

    async def insist_alone(self, query: Callable[[sa.Connection], T]) -> T:
        """The same for a single statement on Postgres, which needs no BEGIN and COMMIT."""
        return await self._insist(query, write=False)

    async def _insist(self, query: Callable[[sa.Connection], T], write: bool) -> T:
        while True:
            try:
                return await self._run(query, write)
            except Unavailable:
                await asyncio.sleep(0.1)

    @property
    def shared(self) -> bool:
        """Whether other replicas may be using it."""
        return isinstance(self, Postgres)

    @abstractmethod
    async def _run(self, query: Callable[[sa.Connection], T], write: bool) -> T: ...

    @abstractmethod
    async def aclose(self) -> None: ...


class Sqlite(Database):
    """A whole transaction runs in a thread: one for writes, a few for reads."""

    def __init__(self, file: Path | None) -> None:
        self.url = sa.URL.create("sqlite", database=str(file) if file else None)
        self.engine = sa.create_engine(
            self.url,
            connect_args={"check_same_thread": False, "timeout": 30, "isolation_level": None},
            poolclass=sa.QueuePool if file else sa.StaticPool,
            hide_parameters=True,
        )
        sa.event.listen(self.engine, "connect", self._configure)
        self._writer = ThreadPoolExecutor(1, "perdure-write")
        self._readers = ThreadPoolExecutor(3, "perdure-read") if file else self._writer

    @staticmethod
    def _configure(connection: Any, record: object) -> None:
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            connection.execute(f"PRAGMA {pragma}")

    async def _run(self, query: Callable[[sa.Connection], T], write: bool) -> T:
        def transact() -> T:
            with self.engine.begin() as db:
                db.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                return query(db)

        threads = self._writer if write else self._readers
        return await _shielded(asyncio.get_running_loop().run_in_executor(threads, transact))

    async def aclose(self) -> None:
        await asyncio.wrap_future(self._writer.submit(self.engine.dispose))
        self._writer.shutdown(wait=False)
        self._readers.shutdown(wait=False)


class Postgres(Database):
    def __init__(self, url: sa.URL, settings: Settings) -> None:
        self.url = url.set(drivername="postgresql")
        ignored = [name for name in url.query if name.startswith(LIBPQ_ONLY)]
        if ignored:
            logger.warning("database_url: the driver does not support %s.", ", ".join(ignored))
        self._dsn = self.url.difference_update_query(ignored).render_as_string(False)
        self.session_name = new_id()  # Lets other replicas find this one's sessions.
        self._idle_ms = round(settings.lease_seconds * 1000)
        self._engine = create_async_engine(
            "postgresql+asyncpg://",
            async_creator=self.connect,
            pool_size=settings.database_pool_size,
            max_overflow=0,
            pool_use_lifo=True,  # A connection in use has its statements prepared.
            hide_parameters=True,
        )
        self._autocommit = self._engine.execution_options(isolation_level="AUTOCOMMIT")
        self.patience: float = 0  # At start-up a wrong URL should fail at once.

    async def connect(self) -> Any:
        import asyncpg

        # asyncpg reads libpq's URLs itself, `sslmode` included.
        named = {"application_name": self.session_name}
        connection = await asyncpg.connect(self._dsn, timeout=10, server_settings=named)
        # A frozen replica must not hold the locks that its successor needs.
        await connection.execute(f"SET idle_in_transaction_session_timeout = {self._idle_ms}")
        return connection

    async def check_sessions(self) -> None:
        """Refuse a pooler that lends one session to several clients, or several to one."""
        import asyncpg

        session = "SELECT pg_backend_pid()"
        async with AsyncExitStack() as stack:

            async def client() -> Any:
                connection = await asyncpg.connect(self._dsn, timeout=10, statement_cache_size=0)
                stack.push_async_callback(connection.close)
                return connection

            first = await client()
            if (mine := await first.fetchval(session)) == first.get_server_pid():
                return  # Nothing stands between.
            second = await client()
            async with second.transaction():
                if await second.fetchval(session) != mine == await first.fetchval(session):
                    return
        raise ConfigError(
            "database_url leads to a pooler in transaction mode, where prepared statements and "
            "LISTEN fail. Set PgBouncer's `pool_mode = session`, or connect to Postgres directly."
        )

    def blocking_engine(self, timeout_seconds: float) -> sa.Engine:
        """One connection for a thread of its own, which gives up on a silent server."""
        timeout = max(round(timeout_seconds), 2)
        return sa.create_engine(
            self.url.set(drivername="postgresql+psycopg"),
            connect_args={
                "connect_timeout": timeout,
                "tcp_user_timeout": timeout * 1000,
                "prepare_threshold": None,
            },
            isolation_level="AUTOCOMMIT",
            pool_size=1,
        )

    async def listen(self, channel: str, hear: Callable[[str], None]) -> None:
        """Pass on notifications until the connection is lost."""
        connection, lost = await self.connect(), asyncio.Event()
        try:
            connection.add_termination_listener(lambda _: lost.set())
            await connection.add_listener(channel, lambda *notice: hear(notice[-1]))
            await lost.wait()
        finally:
            connection.terminate()

    async def _run(self, query: Callable[[sa.Connection], T], write: bool) -> T:
        return await _shielded(asyncio.create_task(self._retry(query, write)))

    async def _retry(self, query: Callable[[sa.Connection], T], write: bool) -> T:
        deadline, pause = time.monotonic() + self.patience, 0.02
        while True:
            committing = False
            try:
                async with (self._engine if write else self._autocommit).connect() as db:
                    result = await db.run_sync(query)
                    if write:
                        committing = True
                        await db.commit()
                    return result
            except Exception as error:
                if _state(error) == MISSING_REFERENCE:
                    raise Conflict("What this belongs to has just been deleted.") from error
                if not _may_pass(error):
                    raise
                cause = getattr(error, "orig", error)
                if committing or time.monotonic() >= deadline:
                    raise Unavailable(f"The database cannot be reached: {cause}") from error
                if pause < 0.04:
                    logger.warning("Waiting for the database: %s", cause)
            await asyncio.sleep(pause)
            pause = min(pause * 2, 0.5)

    async def aclose(self) -> None:
        self.patience = 0
        await self._engine.dispose()


async def _shielded(work: asyncio.Future[T]) -> T:
    try:
        return await asyncio.shield(work)
    except asyncio.CancelledError:  # Nobody is left to be refused, and asyncio would log it.
        work.add_done_callback(_log_unless_refused)
        raise


def _log_unless_refused(work: asyncio.Future[Any]) -> None:
    if not work.cancelled() and not isinstance(error := work.exception(), PerdureError | None):
        logger.warning("A query failed after its caller had left: %r", error)


def _state(error: Exception) -> str:
    return getattr(getattr(error, "orig", error), "sqlstate", None) or ""


def _may_pass(error: Exception) -> bool:
    return (
        isinstance(error, OSError | sa.exc.TimeoutError | sa.exc.InterfaceError)
        or getattr(error, "connection_invalidated", False)
        or _state(error).startswith(PASSING_STATES)
    )


def ping(db: sa.Connection) -> None:
    db.execute(sa.select(1))


def data_folder(root: Path) -> Path:
    folder = root / DATA_FOLDER
    folder.mkdir(mode=0o700, exist_ok=True)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("*\n")
    return folder


def connect(root: Path, settings: Settings) -> Database:
    if settings.database_url is None:
        return Sqlite(data_folder(root) / "perdure.db")
    wrong = partial(ConfigError, "database_url must be postgresql://… or sqlite:///FILE.")
    try:
        url = sa.make_url(settings.database_url.get_secret_value())
    except (sa.exc.ArgumentError, ValueError):
        raise wrong() from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return Postgres(url, settings)
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise wrong()
    file = root / str(url.database)
    file.parent.mkdir(parents=True, exist_ok=True)
    return Sqlite(file)
