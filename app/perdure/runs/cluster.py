"""A server among others, past or present: taking over from the dead, and waking the living."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Collection
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from perdure.core.calling import call_user
from perdure.runs.engine import Engine
from perdure.runs.heartbeat import BEATS_PER_LEASE, Heartbeat
from perdure.store import replicas, runs
from perdure.store.database import Postgres

if TYPE_CHECKING:
    from perdure.runs.runtime import Runtime

logger = logging.getLogger("perdure")

REAP_SECONDS = 0.5
FORGET_SECONDS = 10
NOTIFY_SECONDS = 0.02
LEAVING_SECONDS = 3
KEYS_PER_NOTICE = 350  # A payload holds 8,000 bytes.


async def _try(step_of_leaving: Awaitable[object]) -> None:
    try:
        await asyncio.wait_for(step_of_leaving, LEAVING_SECONDS)
    except Exception as error:
        logger.warning("Could not hand over; others take over after the lease. %r", error)


class Cluster:
    def __init__(self, runtime: "Runtime") -> None:
        self._runtime, self._database = runtime, runtime.database
        self._executor = runtime.dispatcher.executor
        self._engine = Engine(runtime.database, runtime.settings, runtime.dispatcher)
        self._heartbeat: Heartbeat | None = None
        self._unclaimed: set[tuple[int, int]] = set()
        self._grown: set[int] = set()
        self._has_news = asyncio.Event()

    @asynccontextmanager
    async def joined(self) -> AsyncIterator[None]:
        runtime, database = self._runtime, self._database
        runtime.dispatcher.queue = self._engine
        count = await database.write(replicas.beat, self._executor)
        runtime.every(FORGET_SECONDS, self._engine.forget_finished)
        runtime.every(runtime.settings.lease_seconds, self._requeue)
        if isinstance(database, Postgres):
            lease = runtime.settings.lease_seconds
            self._heartbeat = Heartbeat(database, self._executor, lease, count)
            runtime.announce_to_others = self._note
            runtime.every(REAP_SECONDS, self._reap)
            runtime.every(lease / BEATS_PER_LEASE, self._beat_if_late)
            runtime.every(1, self._listen)
            runtime.every(NOTIFY_SECONDS, self._notify)
        else:  # The file's lock says that every other server is gone.
            await database.write(replicas.succeed_all, self._executor)
            self._engine.discard_queue()
        try:
            yield
        finally:
            await self._leave()

    async def _leave(self) -> None:
        """Retire last: what the engine took from the queue after that, nobody would collect."""
        write = self._database.write
        await _try(write(replicas.release_runs, [self._executor], crashed=False))
        await _try(self._engine.aclose())
        if self._heartbeat:
            await call_user(self._heartbeat.stop)
        await _try(write(replicas.retire, self._executor))

    async def _beat_if_late(self) -> None:
        """On a busy machine, the thread can need more than a lease to load its driver."""
        if self._heartbeat and self._heartbeat.late:
            await self._database.write(replicas.beat, self._executor)

    async def _reap(self) -> None:
        assert self._heartbeat is not None
        await self._engine.launch()
        if self._runtime.dispatcher.draining or not self._heartbeat.trusted:
            return
        lease = self._runtime.settings.lease_seconds
        dead = await self._database.read(replicas.dead, self._executor, lease)
        if dead and self._heartbeat.trusted:
            await self._database.read(replicas.end_transactions, dead)
            await self._database.write(replicas.release_runs, dead, crashed=True)
            self._runtime.dispatcher.nudge()
            await self._engine.recover(dead)
            await self._database.write(replicas.forget, dead)

    async def _requeue(self) -> None:
        """DBOS drops a workflow that it took and then failed to start. Offer its run again."""
        before, self._unclaimed = self._unclaimed, await self._database.read(replicas.unclaimed)
        for key, epoch in before & self._unclaimed:
            await self._database.write(runs.release_one, key, epoch)

    def _note(self, keys: Collection[int]) -> None:
        if self._heartbeat and self._heartbeat.replicas > 1:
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
        assert isinstance(self._database, Postgres)
        await self._database.listen(replicas.CHANNEL, self._hear)

    def _hear(self, notice: str) -> None:
        sender, *keys = notice.split()
        if sender != self._executor:
            self._runtime.wakeups.wake([int(key) for key in keys])
