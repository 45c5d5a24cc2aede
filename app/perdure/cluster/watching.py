"""Waiting for a thread to change. One query serves all of a process's followers."""

import asyncio
import time
from collections.abc import AsyncGenerator

from perdure.cluster.following import POLL_SECONDS, Following, Stopping, Wakeups
from perdure.core.chores import Chores
from perdure.run.journal import thread_topic
from perdure.store import thread_changes
from perdure.store.database import Database
from perdure.store.thread_changes import Outline

SHARE_OF_TIME = 0.02  # With thousands of threads, the rounds grow rarer to stay within it.
LONGEST_PAUSE_SECONDS = 5.0


class ThreadWatch:
    """A run that starts wakes its thread's followers at once. The rounds find everything else."""

    def __init__(
        self, database: Database, following: Following, wakeups: Wakeups, chores: Chores
    ) -> None:
        self._database, self._following, self._wakeups = database, following, wakeups
        self._idle: dict[asyncio.Event, tuple[int, Outline]] = {}
        self._pause = POLL_SECONDS
        chores.every(0, self._look)

    async def changes(self, thread_key: int) -> AsyncGenerator[None, None]:
        """Yields at once, and after each change. Ends when the thread is deleted."""
        woken = self._wakeups.add(topic := thread_topic(thread_key))
        try:
            while True:
                woken.clear()
                if not (found := await self._database.read(thread_changes.outlines, [thread_key])):
                    return
                yield
                if self._following.stopping:
                    raise Stopping
                self._idle[woken] = thread_key, found[thread_key]
                await woken.wait()
                del self._idle[woken]
        finally:
            self._idle.pop(woken, None)
            self._wakeups.remove(topic, woken)

    async def _look(self) -> None:
        await asyncio.sleep(self._pause)
        began = time.monotonic()
        if idle := dict(self._idle):
            now = await self._database.read(thread_changes.outlines, {k for k, _ in idle.values()})
            for woken, (key, seen) in idle.items():
                if now.get(key) != seen:
                    woken.set()
        affordable = (time.monotonic() - began) / SHARE_OF_TIME
        self._pause = min(max(affordable, POLL_SECONDS), LONGEST_PAUSE_SECONDS)
