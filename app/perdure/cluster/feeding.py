"""Giving the queue the runs that nobody has: takeovers first, then a few of each tenant's."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from itertools import islice

from perdure.store import queued
from perdure.store.database import Database
from perdure.store.queued import RunOutline

logger = logging.getLogger("perdure")

TAKEOVERS_AT_ONCE = 1000


class Feeder:
    """Works beside the sweep, so that a long queue delays no cancellation."""

    def __init__(
        self,
        database: Database,
        offer: Callable[[Sequence[RunOutline]], Awaitable[None]],
        on_blocked: Callable[[int], None],
    ) -> None:
        self._database, self._offer, self._on_blocked = database, offer, on_blocked
        self._takeovers: dict[int, RunOutline] = {}
        self._tenant: str | None = None  # The last that was served.
        self._asked_again = False
        self._task: asyncio.Task[None] | None = None

    def feed(self, takeovers: Iterable[RunOutline]) -> None:
        self._takeovers.update((run.key, run) for run in takeovers)
        self._asked_again = True
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._feed())

    def stop(self) -> None:
        if self._task:
            self._task.cancel()

    async def _feed(self) -> None:
        try:
            while self._asked_again:
                self._asked_again = False
                if takeovers := list(islice(self._takeovers.values(), TAKEOVERS_AT_ONCE)):
                    for run in takeovers:
                        del self._takeovers[run.key]
                    await self._offer(takeovers)
                if self._takeovers or await self._serve_next_tenant():
                    self._asked_again = True
        except Exception as error:
            logger.warning("Could not queue a run, and will try again: %s", error)

    async def _serve_next_tenant(self) -> bool:
        self._tenant = await self._database.read(queued.next_tenant, self._tenant)
        if self._tenant is None:
            return False
        found = await self._database.write(queued.prioritize_next, self._tenant)
        for run in found:
            if not run.first:
                self._on_blocked(run.thread_key)
        if ready := [run for run in found if run.first]:
            await self._offer(ready)
        return True
