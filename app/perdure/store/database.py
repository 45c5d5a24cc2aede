"""Connections to SQLite or Postgres. A query is a plain function of a connection."""

import asyncio
import logging
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from perdure.core.calling import current_run_id
from perdure.core.errors import ConfigError, Conflict, PerdureError, Unavailable
from perdure.core.settings import Settings
from perdure.core.values import new_id
from perdure.store import last_commits, notices
from perdure.store.postgres_url import for_each_host, read_postgres_url

if TYPE_CHECKING:
    from perdure.store.sessions.on_loop import Session

logger = logging.getLogger("perdure")

P = ParamSpec("P")
T = TypeVar("T")
Query = Callable[Concatenate[sa.Connection, P], T]

DATA_FOLDER = ".perdure"
DATABASE_FILE = "perdure.db"
PATIENCE_SECONDS = 60
TOO_SLOW = "57014"
# Connection lost, server out of connections or shutting down, deadlock, a lock not granted in
# time, idle too long, and a primary that became a standby.
PASSING_STATES = ("08", "53300", "57P", "40P01", "55P03", "25P03", "25006", TOO_SLOW)
MISSING_REFERENCE = "23503"


class Database(ABC):
    """A call outlives its caller's cancellation, so no transaction is torn in the middle.

    While the database is away, a call that a run makes waits for as long as that run does.
    """

    url: sa.URL
    subscriber: notices.Subscriber | None = None
    _engines: Sequence[sa.Engine]

    def subscribe(self, subscriber: notices.Subscriber) -> None:
        self.subscriber = subscriber
        for engine in self._engines:
            engine.update_execution_options(**{notices.OPTION: subscriber})

    async def read(self, query: Query[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._run(lambda db: query(db, *args, **kwargs), write=False)

    async def write(self, query: Query[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """One transaction, committed once. Raises Unavailable if the database stays away."""
        return await self._run(lambda db: query(db, *args, **kwargs), write=True)

    async def write_retrying(self, query: Query[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """A write that is tried for as long as the database is away."""
        return await self._run(lambda db: query(db, *args, **kwargs), write=True, retrying=True)

    async def write_journal(self, query: Callable[[sa.Connection], T], transaction: bool) -> T:
        """The same on a connection for which nothing else competes.

        One statement that is safe to repeat needs no `transaction`.
        """
        return await self._run(query, write=transaction, retrying=True)

    @property
    def shared(self) -> bool:
        """Whether other replicas may be using it."""
        return isinstance(self, Postgres)

    @abstractmethod
    async def _run(
        self, query: Callable[[sa.Connection], T], write: bool, retrying: bool = False
    ) -> T: ...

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
        self._engines = [self.engine]
        self._writer = ThreadPoolExecutor(1, "perdure-write")
        self._readers = ThreadPoolExecutor(3, "perdure-read") if file else self._writer

    @staticmethod
    def _configure(connection: Any, record: object) -> None:
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            connection.execute(f"PRAGMA {pragma}")

    async def _run(
        self, query: Callable[[sa.Connection], T], write: bool, retrying: bool = False
    ) -> T:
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


class _CommitInDoubt(Exception):
    def __init__(self, session: "Session", result: Any) -> None:
        self.session, self.result = session, result


class Postgres(Database):
    def __init__(self, url: sa.URL, settings: Settings) -> None:
        from perdure.store.sessions.on_loop import Sessions

        self.url = url
        self.session_name = new_id()  # Lets other replicas find this one's sessions.
        self.timeout_seconds = settings.database_timeout_seconds
        self._lease_seconds = settings.lease_seconds
        # Cleared while this replica has given up its runs, or its queue would take them back.
        self.threads_may_work = threading.Event()
        self.threads_may_work.set()
        self._server_settings = {
            # A frozen replica must not hold the locks that its successor needs.
            "idle_in_transaction_session_timeout": f"{round(settings.lease_seconds * 1000)}ms",
            "statement_timeout": f"{round(PATIENCE_SECONDS * 1000)}ms",
        }
        self.sessions = Sessions(
            for_each_host(url),
            self.session_name,
            self.timeout_seconds,
            self._server_settings,
        )
        self._pool, self._journals_pool = self._engine(settings.database_pool_size), self._engine(1)
        self._engines = [self._pool.sync_engine, self._journals_pool.sync_engine]
        self._closed = False

    def _engine(self, pool_size: int) -> AsyncEngine:
        engine = create_async_engine(
            "postgresql+asyncpg://",
            async_creator=self.sessions.open,
            isolation_level="AUTOCOMMIT",  # A write sends its own BEGIN and COMMIT.
            pool_size=pool_size,
            max_overflow=0,
            pool_use_lifo=True,  # A connection in use has its statements prepared.
            hide_parameters=True,
        )
        sa.event.listen(engine.sync_engine, "checkout", _replace_if_closed)
        sa.event.listen(engine.sync_engine, "checkin", _rest)
        return engine

    def blocking_engine(
        self,
        pool_size: int,
        timeout_seconds: float | None = None,
        patient: Callable[[], bool] = lambda: False,
    ) -> sa.Engine:
        """For threads, with the same URL, settings and deadlines. Its caller disposes of it.

        While `patient`, a connection that cannot be opened is tried again.
        """
        from perdure.store.sessions import in_threads

        timeout = timeout_seconds or self.timeout_seconds
        # A thread can wait longer than a short lease for its turn, in a process that is starting.
        idle = f"{round(max(self._lease_seconds, self.timeout_seconds) * 1000)}ms"
        settings = self._server_settings | {"idle_in_transaction_session_timeout": idle}
        engine = in_threads.engine(
            self.url, self.session_name, timeout, settings, pool_size, patient
        )
        sa.event.listen(engine, "begin", lambda _: self.threads_may_work.wait())
        return engine

    async def listen(self, channel: str, hear: Callable[[str], None]) -> None:
        """Pass on notifications until the connection is lost."""
        session, lost = await self.sessions.open(), asyncio.Event()
        try:
            session.add_termination_listener(lambda _: lost.set())
            await session.add_listener(channel, lambda *notice: hear(notice[-1]))
            while True:
                session.rest()
                with suppress(TimeoutError):
                    async with asyncio.timeout(self.timeout_seconds):
                        await lost.wait()
                        return
                session.expect_answers(self.timeout_seconds)
                await session.execute("SELECT 1")  # Silence and no news sound the same.
        finally:
            session.terminate()

    async def write_journal(self, query: Callable[[sa.Connection], T], transaction: bool) -> T:
        attempts = self._retry(self._journals_pool, query, transaction, lambda _: True)
        return await _shielded(asyncio.create_task(attempts))

    async def _run(
        self, query: Callable[[sa.Connection], T], write: bool, retrying: bool = False
    ) -> T:
        deadline, a_run_waits = time.monotonic() + PATIENCE_SECONDS, bool(current_run_id.get())

        def tries_again(error: Exception) -> bool:
            outlasts = retrying or (a_run_waits and _state(error) != TOO_SLOW)
            return outlasts or time.monotonic() < deadline

        attempts = self._retry(self._pool, query, write, tries_again)
        try:
            return await _shielded(asyncio.create_task(attempts))
        finally:
            a_run_waits = False

    async def _retry(
        self,
        pool: AsyncEngine,
        query: Callable[[sa.Connection], T],
        write: bool,
        tries_again: Callable[[Exception], bool],
    ) -> T:
        pause, allowed_seconds = 0.02, self.timeout_seconds
        doubt: _CommitInDoubt | None = None
        while not self._closed:
            session = None
            try:
                if doubt and await self._settle(doubt):
                    result: T = doubt.result
                    return result
                doubt = None
                if self.sessions.abandoned:
                    await self.sessions.end_abandoned()
                async with pool.connect() as db:
                    session = _session_of(db)
                    session.expect_answers(allowed_seconds)
                    return await (_transact(db, session, query) if write else db.run_sync(query))
            except _CommitInDoubt as raised:
                doubt = raised
                self.sessions.drop(doubt.session)
            except Exception as error:
                if _state(error) == MISSING_REFERENCE:
                    raise Conflict("What this belongs to has just been deleted.") from error
                if session and session.is_closed():
                    self.sessions.drop(session)
                    if time.monotonic() >= session.due:  # A slow link looks silent too.
                        allowed_seconds = min(2 * allowed_seconds, 8 * self.timeout_seconds)
                elif not _may_pass(error):
                    raise
                cause = getattr(error, "orig", error)
                if not tries_again(error):
                    unknown = " The change may or may not have been stored." if doubt else ""
                    fault = "is too slow" if _state(error) == TOO_SLOW else "cannot be reached"
                    message = f"The database {fault} ({cause}).{unknown}"
                    raise Unavailable(message) from error
                if pause < 0.04:
                    logger.warning("Waiting for the database: %s", cause)
            await asyncio.sleep(pause)
            pause = min(pause * 2, 0.5)
        raise Unavailable("This server is stopping.", code="shutting_down")

    async def _settle(self, doubt: _CommitInDoubt) -> bool:
        committed = await self.sessions.committed(doubt.session)
        found = "It had been stored" if committed else "It had not been stored, and is made again"
        logger.warning("The answer to a commit was lost. %s.", found)
        return committed

    async def aclose(self) -> None:
        self._closed = True
        await self.sessions.aclose()
        await self._pool.dispose()
        await self._journals_pool.dispose()


async def _transact(
    db: AsyncConnection, session: "Session", query: Callable[[sa.Connection], T]
) -> T:
    try:
        await session.execute("BEGIN")
        result = await db.run_sync(query)
        session.commits += 1
        try:
            await session.execute(last_commits.commit_statement(session.id, session.commits))
        except Exception as error:
            if session.is_closed() or not _state(error):
                session.terminate()
                raise _CommitInDoubt(session, result) from error
            raise
        return result
    except BaseException:
        try:
            await session.execute("ROLLBACK")
        except Exception:
            session.terminate()
        raise


def _session_of(db: AsyncConnection) -> "Session":
    pooled: Any = db.sync_connection
    session: Session = pooled.connection.driver_connection
    return session


def _replace_if_closed(connection: Any, record: object, proxy: object) -> None:
    if connection.driver_connection.is_closed():
        raise sa.exc.DisconnectionError


def _rest(connection: Any, record: object) -> None:
    if connection and not connection.driver_connection.is_closed():
        connection.driver_connection.rest()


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
        return Sqlite(data_folder(root) / DATABASE_FILE)
    wrong = partial(ConfigError, "database_url must be postgresql://… or sqlite:///FILE.")
    # Every connection of ours needs a session of its own, which a transaction pooler cannot give.
    text = (settings.database_direct_url or settings.database_url).get_secret_value().strip()
    try:
        if re.match(r"postgres(ql)?[+:]", text):
            return Postgres(read_postgres_url(text), settings)
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise wrong() from None
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise wrong()
    file = root / str(url.database)
    file.parent.mkdir(parents=True, exist_ok=True)
    return Sqlite(file)
