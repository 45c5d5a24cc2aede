"""The event loop's sessions, and the one task that drops those which have gone silent."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import asyncpg

from perdure.core.errors import ConfigError
from perdure.core.values import new_id
from perdure.store import last_commits
from perdure.store.sessions import activity

logger = logging.getLogger("perdure")

LOOKS_PER_TIMEOUT = 10
SET_UP = """
SELECT pg_backend_pid(), count(set_config(name, value, false))
FROM unnest($1::text[], $2::text[]) AS wanted(name, value)"""


class Session(asyncpg.Connection):  # type: ignore[misc]
    id: str
    pid: int  # Postgres's own. The one that a pooler announces is made up.
    commits = 0
    allowed_seconds = 0.0
    due = math.inf  # When to ask what has become of its work. Never, while it is idle.

    def expect_answers(self, within_seconds: float) -> None:
        self.allowed_seconds, self.due = within_seconds, time.monotonic() + within_seconds

    def rest(self) -> None:
        self.due = math.inf

    async def close(self, *, timeout: float | None = None) -> None:
        """A polite close waits for the other side."""
        self.terminate()


class Sessions:
    def __init__(
        self, dsns: list[str], name: str, timeout_seconds: float, server_settings: Mapping[str, str]
    ) -> None:
        self.abandoned: set[int] = set()  # Dropped here, and perhaps alive in Postgres.
        self.failed_at = -math.inf  # When one was last lost, or could not be opened.
        self._dsns, self._name, self._timeout = dsns, name, timeout_seconds
        self._server_settings = server_settings
        self._open: set[Session] = set()
        self._asking = asyncio.Lock()
        self._watcher = asyncio.create_task(self._watch())

    async def open(self) -> Session:
        session = None
        try:
            async with _deadline(self._timeout):
                session, wanted = await self._connect(), self._server_settings
                session.pid = await session.fetchval(SET_UP, list(wanted), list(wanted.values()))
        except BaseException:
            self.failed_at = time.monotonic()
            if session:
                session.terminate()
            raise
        session.id = new_id()
        session.expect_answers(self._timeout)
        self._open.add(session)
        return session

    def drop(self, session: Session) -> None:
        """With those that are idle: what cut one off has probably cut off all."""
        self.failed_at = time.monotonic()
        idle = [one for one in self._open if one.due == math.inf and not one.is_closed()]
        for one in (session, *idle):
            self.abandoned.add(one.pid)
            self._open.discard(one)
            one.terminate()

    async def end_abandoned(self) -> None:
        """Frees their locks, and keeps a statement that is still on its way from landing."""
        async with _deadline(self._timeout), self._asking:
            if pids := set(self.abandoned):
                async with self._aside() as aside:
                    await aside.execute(activity.end(pids))
                self.abandoned -= pids

    async def committed(self, lost: Session) -> bool:
        """Whether the last commit that was sent on a lost session took effect."""
        async with _deadline(self._timeout), self._asking, self._aside() as aside:
            while await aside.fetch(activity.end([lost.pid])):
                await asyncio.sleep(0.02)
            try:
                return bool(await aside.fetchval(last_commits.LAST, lost.id) == lost.commits)
            except asyncpg.UndefinedTableError:  # The commit was the one that makes the table.
                return False

    async def refuse_shared_sessions(self) -> None:
        """Refuse a pooler that lends one session to several clients, or several to one."""
        pid = "SELECT pg_backend_pid()"
        async with _deadline(self._timeout), self._brief() as first:
            if (mine := await first.fetchval(pid)) == first.get_server_pid():
                return  # Nothing stands between.
            async with self._brief() as second:
                await second.execute("BEGIN")
                if await second.fetchval(pid) != mine == await first.fetchval(pid):
                    return
        raise ConfigError(
            "database_url leads to a pooler in transaction mode, where prepared statements and "
            "LISTEN fail. Set PgBouncer's `pool_mode = session`, or give the URL of Postgres "
            "itself as database_direct_url."
        )

    async def aclose(self) -> None:
        for session in self._open:
            session.terminate()
        self._watcher.cancel()
        await asyncio.wait([self._watcher])

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(self._timeout / LOOKS_PER_TIMEOUT)
            self._open = {session for session in self._open if not session.is_closed()}
            now = time.monotonic()
            if overdue := {one: one.due for one in self._open if one.due <= now}:
                quiet = await self._quiet_seconds([session.pid for session in overdue])
                for session, due in overdue.items():
                    if session.due == due:  # Or its answer came while we were asking.
                        self._wait_on_or_drop(session, quiet.get(session.pid, math.inf))

    async def _quiet_seconds(self, pids: list[int]) -> dict[int, float]:
        try:
            async with _deadline(self._timeout / 2), self._asking, self._aside() as aside:
                return dict(await aside.fetch(activity.quiet_seconds(pids)))
        except Exception as error:
            logger.debug("Could not ask Postgres about a slow statement: %s", error)
            return {}

    def _wait_on_or_drop(self, session: Session, quiet_seconds: float) -> None:
        if quiet_seconds >= session.allowed_seconds:
            logger.warning(
                "A database connection was silent for %g s, and is dropped with the idle ones.",
                session.allowed_seconds,
            )
            self.drop(session)
            return
        session.due = time.monotonic() + session.allowed_seconds - quiet_seconds
        if not quiet_seconds:
            logger.warning("Postgres is still working on a statement, or waiting for a lock.")
            self.failed_at = -math.inf  # It can be reached, so the delay is its own.

    @asynccontextmanager
    async def _aside(self) -> AsyncIterator[Session]:
        """A new connection from which to look at the others."""
        async with self._brief() as session:
            await session.execute(activity.AS_LOGIN_ROLE)
            yield session

    @asynccontextmanager
    async def _brief(self) -> AsyncIterator[Session]:
        session = await self._connect(statement_cache_size=0)
        try:
            yield session
        finally:
            session.terminate()

    async def _connect(self, **options: Any) -> Session:
        """To the first host that will do. One that has failed is tried last from then on."""
        *others, last = self._dsns
        for dsn in others:
            try:
                async with asyncio.timeout(self._timeout / len(self._dsns)):
                    return await self._connect_to(dsn, **options)
            except (OSError, asyncpg.PostgresError, asyncpg.TargetServerAttributeNotMatched):
                self._dsns = [*(each for each in self._dsns if each != dsn), dsn]
        return await self._connect_to(last, **options)

    async def _connect_to(self, dsn: str, **options: Any) -> Session:
        # asyncpg reads libpq's URLs itself, `sslmode` included.
        session: Session = await asyncpg.connect(
            dsn,
            timeout=None,
            connection_class=Session,
            server_settings={"application_name": self._name},
            **options,
        )
        return session


@asynccontextmanager
async def _deadline(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise TimeoutError(f"no answer within {seconds:g} s") from None
