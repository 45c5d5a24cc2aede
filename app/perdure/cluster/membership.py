"""A server among others, past or present: joining, leaving, and taking over from the dead."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from perdure.cluster.presence import Presence
from perdure.cluster.queue import Engine
from perdure.store import ownership, replica_agents, replicas
from perdure.store.database import Postgres

if TYPE_CHECKING:
    from perdure.cluster.runtime import Runtime

logger = logging.getLogger("perdure")

REAP_SECONDS = 0.5
AWAITING_SECONDS = 1
FORGET_SECONDS = 10
LEAVING_SECONDS = 3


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
        self._presence: Presence | None = None
        self._unclaimed: set[tuple[int, int]] = set()

    @asynccontextmanager
    async def joined(self) -> AsyncIterator[None]:
        try:
            await self._join()
            yield
        finally:
            await self._leave()

    async def _join(self) -> None:
        runtime, database = self._runtime, self._database
        runtime.dispatcher.queue = self._engine
        if database.shared:  # A server that could not start its queue must not look ready.
            await self._engine.launch()
        count = await database.write(replicas.beat, self._executor)
        if isinstance(database, Postgres):
            agents, wait = runtime.project.agents, runtime.settings.agent_wait_seconds
            await database.write(replica_agents.declare, self._executor, agents, wait)
            self._presence = Presence(runtime, database, count)
            runtime.every(REAP_SECONDS, self._reap)
            runtime.every(AWAITING_SECONDS, runtime.dispatcher.routing.release_awaiting)
        else:  # The file's lock says that every other server is gone.
            await database.write(replicas.succeed_all, self._executor)
            self._engine.discard_queue()
        runtime.every(FORGET_SECONDS, self._engine.forget_finished)
        runtime.every(runtime.settings.lease_seconds, self._requeue)

    async def _leave(self) -> None:
        """Retire last: what the engine took from the queue after that, nobody would collect."""
        write = self._database.write
        await _try(write(replicas.release_runs, [self._executor], crashed=False))
        await _try(self._engine.aclose())
        if self._presence:
            await self._presence.aclose()
        await _try(write(replicas.retire, self._executor))

    async def _reap(self) -> None:
        assert self._presence is not None
        if self._runtime.dispatcher.draining or not self._presence.trusted:
            return
        lease = self._runtime.settings.lease_seconds
        dead = await self._database.read(replicas.dead, self._executor, lease)
        if dead and self._presence.trusted:
            await self._database.read(replicas.end_transactions, dead)
            await self._database.write(replicas.release_runs, dead, crashed=True)
            self._runtime.dispatcher.nudge()
            await self._engine.recover(dead)
            await self._database.write(replicas.forget, dead)

    async def _requeue(self) -> None:
        """DBOS drops a workflow that it took and then failed to start. Offer its run again."""
        before, self._unclaimed = self._unclaimed, await self._database.read(replicas.unclaimed)
        for key, epoch in before & self._unclaimed:
            await self._database.write(ownership.release_one, key, epoch)
