"""A server among others, past or present: joining, leaving, and taking over from the dead."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager

from perdure.cluster.dispatch import Dispatcher
from perdure.cluster.following import Wakeups
from perdure.cluster.loop_watch import LoopWatch
from perdure.cluster.presence import Presence
from perdure.cluster.queue import DbosQueue
from perdure.cluster.reconciling import Reconciler
from perdure.cluster.routing import Routing
from perdure.core.chores import Chores
from perdure.core.settings import Settings
from perdure.project.catalog import Project
from perdure.run.journal import Journal
from perdure.store import replica_agents, replicas
from perdure.store.database import Database, Postgres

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


class Membership:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        project: Project,
        chores: Chores,
        dispatcher: Dispatcher,
        routing: Routing,
        journal: Journal,
        wakeups: Wakeups,
        loop_watch: LoopWatch,
        queue: DbosQueue,
    ) -> None:
        self._database, self._settings, self._project = database, settings, project
        self._chores, self._dispatcher, self._routing = chores, dispatcher, routing
        self._journal, self._wakeups, self._loop_watch = journal, wakeups, loop_watch
        self._executor = dispatcher.executor
        self._queue = queue
        self._presence: Presence | None = None

    @asynccontextmanager
    async def joined(self) -> AsyncIterator[None]:
        try:
            await self._join()
            yield
        finally:
            await self._leave()

    async def _join(self) -> None:
        database, settings, chores = self._database, self._settings, self._chores
        self._dispatcher.queue = self._queue
        count = await database.write(replicas.beat, self._executor)
        if isinstance(database, Postgres):
            agents = {name: agent.version for name, agent in self._project.agents.items()}
            wait = settings.agent_wait_seconds
            await database.write(replica_agents.declare, self._executor, agents, wait)
            self._presence = Presence(
                database, count, settings, chores, self._journal, self._wakeups, self._loop_watch
            )
            # Once others know of it, since it takes work at once. If it fails, so does the server.
            await self._queue.launch()
            chores.every(REAP_SECONDS, self._reap)
            chores.every(AWAITING_SECONDS, self._release_awaiting)
        else:  # The file's lock says that every other server is gone.
            await database.write(replicas.succeed_all, self._executor)
            self._queue.discard_queue()
        chores.every(FORGET_SECONDS, self._queue.forget_finished)
        reconciler = Reconciler(database, self._queue, self._dispatcher)
        chores.every(settings.lease_seconds, reconciler.reconcile)

    async def _leave(self) -> None:
        """Retire last: what it took from the queue after that, nobody would collect."""
        write = self._database.write
        await _try(write(replicas.release_runs, [self._executor], crashed=False))
        await _try(self._queue.aclose())
        if self._presence:
            await self._presence.aclose()
        await _try(write(replicas.retire, self._executor))

    async def _release_awaiting(self) -> None:
        await self._routing.release_awaiting(self._dispatcher.nudge)

    async def _reap(self) -> None:
        assert self._presence is not None
        if self._dispatcher.draining or not self._presence.trusted:
            return
        lease = self._settings.lease_seconds
        dead = await self._database.read(replicas.dead, self._executor, lease)
        if dead and self._presence.trusted:
            await self._database.write(replicas.end_transactions, dead)
            await self._database.write(replicas.release_runs, dead, crashed=True)
            self._dispatcher.nudge()
            await self._queue.recover(dead)
            await self._database.write(replicas.forget, dead)
