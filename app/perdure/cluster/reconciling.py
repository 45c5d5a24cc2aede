"""Putting the queue right by our rows, after it has lost an entry or a thread has lost one."""

import logging

from perdure.cluster.dispatch import Dispatcher
from perdure.cluster.queue import DbosQueue
from perdure.store import ownership, queued, replicas
from perdure.store.database import Database

logger = logging.getLogger("perdure")

CHECKED_AT_ONCE = 200


class Reconciler:
    def __init__(self, database: Database, queue: DbosQueue, dispatcher: Dispatcher) -> None:
        self._database, self._queue, self._dispatcher = database, queue, dispatcher
        self._suspects: set[str] = set()

    async def reconcile(self) -> None:
        if self._queue.launched and not self._dispatcher.draining:
            await self._remove_abandoned_entries()
            while await self._offer_lost_runs():
                self._dispatcher.nudge()

    async def _remove_abandoned_entries(self) -> None:
        """Each holds a place. One is left by a commit that lands after its connection was lost."""
        taken = await self._queue.taken()
        others = await self._database.read(replicas.others, self._dispatcher.executor)
        idle = {entry for entry, taker in taken.items() if taker not in others}
        # Seen twice, since an entry is also idle just before its thread starts.
        abandoned, self._suspects = idle & self._suspects, idle
        if abandoned:
            await self._queue.remove(list(abandoned))

    async def _offer_lost_runs(self) -> bool:
        """Only the front of the queue is checked, which every lost run reaches in the end."""
        offered = await self._database.read(queued.next_in_queue, CHECKED_AT_ONCE)
        # An entry that has done its work has moved its run's epoch on, so that is not released.
        lost = await self._queue.lacks(offered) if offered else []
        count = await self._database.write(ownership.release_each, lost) if lost else 0
        if count:
            logger.warning("The queue had lost %d of its runs. They are queued again.", count)
        return count > 0
