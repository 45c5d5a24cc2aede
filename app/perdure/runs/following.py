"""Reading a run's log: what is there, then what comes. A reader holds no connection."""

import asyncio
from collections.abc import AsyncGenerator, Collection, Sequence
from itertools import islice

from perdure.runs.events import ENDINGS
from perdure.runs.journal import Journal
from perdure.store import log
from perdure.store.database import Database
from perdure.store.log import Entry

POLL_SECONDS = 1.0  # Behind the notifications, which can be lost.
PAGE = 500


class Wakeups:
    def __init__(self) -> None:
        self._readers: dict[int, set[asyncio.Event]] = {}

    def wake(self, keys: Collection[int]) -> None:
        for key in keys:
            for reader in self._readers.get(key, ()):
                reader.set()

    @property
    def followed(self) -> set[int]:
        return set(self._readers)

    def add(self, key: int) -> asyncio.Event:
        reader = asyncio.Event()
        self._readers.setdefault(key, set()).add(reader)
        return reader

    def remove(self, key: int, reader: asyncio.Event) -> None:
        self._readers[key].discard(reader)
        if not self._readers[key]:
            del self._readers[key]


class Stopping(Exception):
    """This server is stopping, and the run has not ended."""


class Following:
    def __init__(self, database: Database, journal: Journal, wakeups: Wakeups) -> None:
        self._database, self._journal, self._wakeups = database, journal, wakeups
        self._stopping = False

    def stop(self) -> None:
        self._stopping = True
        self._wakeups.wake(self._wakeups.followed)

    async def entries(self, key: int, after: int = 0) -> AsyncGenerator[Sequence[Entry], None]:
        """Batches of events, to the run's ending. Stops short only if the run is deleted."""
        woken, local = self._wakeups.add(key), None
        try:
            while True:
                woken.clear()
                local = self._journal.logs.get(key) or (local if local and local.ended else None)
                behind = local.committed_seq - after if local else 0
                if local and behind <= len(local.tail):
                    found = list(islice(local.tail, len(local.tail) - max(behind, 0), None))
                    over = local.ended
                else:
                    status, found = await self._database.read(log.after, key, after, PAGE)
                    over = status not in ("queued", "running") and len(found) < PAGE
                if found:
                    after = found[-1].seq
                    yield found
                if over or (found and found[-1].type in ENDINGS):
                    return
                if len(found) < PAGE and not woken.is_set():
                    if self._stopping:
                        raise Stopping
                    await woken.wait()
        finally:
            self._wakeups.remove(key, woken)

    async def poll(self) -> None:
        """Have the readers of other replicas' runs look again."""
        self._wakeups.wake(self._wakeups.followed - self._journal.logs.keys())
