"""A replica among others on Postgres: its proof of life, and waking their readers."""

import asyncio
from collections.abc import Collection

import sqlalchemy as sa

from perdure.cluster.following import Wakeups
from perdure.cluster.heartbeat import BEATS_PER_LEASE, Heartbeat
from perdure.cluster.loop_watch import LoopWatch
from perdure.core.calling import call_user
from perdure.core.chores import Chores
from perdure.core.settings import Settings
from perdure.run import stalling
from perdure.run.journal import Journal
from perdure.store import last_commits, replicas
from perdure.store.database import Postgres

NOTIFY_SECONDS = 0.02
FORGET_COMMITS_SECONDS = 3600
KEYS_PER_NOTICE = 350  # A payload holds 8,000 bytes.


class Presence:
    def __init__(
        self,
        database: Postgres,
        count: int,
        settings: Settings,
        chores: Chores,
        journal: Journal,
        wakeups: Wakeups,
        loop_watch: LoopWatch,
    ) -> None:
        self._database, self._executor = database, database.session_name
        self._journal, self._wakeups, self._loop_watch = journal, wakeups, loop_watch
        lease = settings.lease_seconds
        self._heartbeat = Heartbeat(
            database, self._executor, lease, count, self._hindrance, self._blame
        )
        self._grown: set[int] = set()
        self._has_news = asyncio.Event()
        wakeups.tell_other_replicas = self._note
        chores.every(lease / BEATS_PER_LEASE, self._beat_if_late)
        chores.every(1, self._listen)
        chores.every(NOTIFY_SECONDS, self._notify)
        chores.every(FORGET_COMMITS_SECONDS, self._forget_old_commits)

    @property
    def trusted(self) -> bool:
        """Whether this replica may take another's silence for its death."""
        return self._heartbeat.trusted

    async def aclose(self) -> None:
        await call_user(self._heartbeat.stop)

    def _hindrance(self) -> str | None:
        """Why this replica's runs would be better off elsewhere."""
        if self._loop_watch.blocked:
            return "its event loop is blocked"
        return "it cannot store their steps" if self._journal.stuck else None

    def _blame(self, db: sa.Connection) -> None:
        if self._loop_watch.blocked and (call := self._loop_watch.blocking_call()):
            stalling.blame(db, call.run.record.row, call.id, call.tool.name)

    async def _forget_old_commits(self) -> None:
        await self._database.write(last_commits.remove_old)

    async def _beat_if_late(self) -> None:
        """On a busy machine, the thread can need more than a lease to load its driver."""
        if self._heartbeat.late and not self._hindrance():
            await self._database.write(replicas.beat, self._executor)

    def _note(self, keys: Collection[int]) -> None:
        if self._heartbeat.replicas > 1:
            self._grown.update(keys)
            self._has_news.set()

    async def _notify(self) -> None:
        """Outside the journal's write, because NOTIFY takes a global lock at commit."""
        await self._has_news.wait()
        self._has_news.clear()
        keys, self._grown = list(map(str, self._grown)), set()
        for start in range(0, len(keys), KEYS_PER_NOTICE):
            notice = " ".join([self._executor, *keys[start : start + KEYS_PER_NOTICE]])
            await self._database.read(replicas.notify, notice)

    async def _listen(self) -> None:
        await self._database.listen(replicas.CHANNEL, self._hear)

    def _hear(self, notice: str) -> None:
        sender, *keys = notice.split()
        if sender != self._executor:
            self._wakeups.wake([int(key) for key in keys])
