"""Reading a run's log: what is there, then what comes. A reader holds no connection."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Collection, Sequence
from contextlib import aclosing

from perdure.core.events import ENDINGS
from perdure.run.journal import Journal, RunLog
from perdure.store import log
from perdure.store.database import Database
from perdure.store.log import Entry, LongEntry
from perdure.store.sizes import PAGE_BYTES

POLL_SECONDS = 1.0  # Behind the notifications, which can be lost.
PAGE = 500


class Wakeups:
    def __init__(self) -> None:
        self._readers: dict[int, set[asyncio.Event]] = {}
        self.tell_other_replicas: Callable[[Collection[int]], None] = lambda keys: None

    def announce(self, keys: Collection[int]) -> None:
        """These runs' logs have grown. Their readers wake, on any replica."""
        self.wake(keys)
        self.tell_other_replicas(keys)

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
        self.stopping = False
        self._idle: dict[asyncio.Event, tuple[int, int]] = {}  # Each one's run, and place in it.

    def stop(self) -> None:
        self.stopping = True
        self._wakeups.wake(self._wakeups.followed)

    async def entries(self, key: int, after: int = 0) -> AsyncGenerator[Sequence[Entry], None]:
        """As `pages`, with long events read whole."""
        async with aclosing(self.pages(key, after)) as pages:
            async for page in pages:
                found: list[Entry] = []
                for entry in page:
                    if isinstance(entry, LongEntry):
                        body = await self._database.read(log.piece, key, entry.seq, 0, entry.size)
                        if body is None:
                            return
                        entry = Entry(entry.seq, entry.type, body)
                    found.append(entry)
                yield found

    async def pages(
        self, key: int, after: int = 0
    ) -> AsyncGenerator[Sequence[Entry | LongEntry], None]:
        """Events, to the run's ending. Stops short only if the run is deleted."""
        woken, local = self._wakeups.add(key), None
        try:
            while True:
                woken.clear()
                local = self._journal.logs.get(key) or (local if local and local.ended else None)
                page = self._recent(local, after) if local else None
                local = None  # A slow reader must not keep an ended run's events in memory.
                if page is None:
                    page = await self._database.read(log.page, key, after, PAGE)
                found, full, last = page
                if found:
                    after = found[-1].seq
                    yield found
                if last or (found and found[-1].type in ENDINGS):
                    return
                if not full and not woken.is_set():
                    if self.stopping:
                        raise Stopping
                    local = self._journal.logs.get(key)  # It may close before this wakes.
                    self._idle[woken] = key, after
                    await woken.wait()
                    del self._idle[woken]
        finally:
            self._idle.pop(woken, None)
            self._wakeups.remove(key, woken)

    def _recent(
        self, local: RunLog, after: int
    ) -> tuple[Sequence[Entry | LongEntry], bool, bool] | None:
        """A page that needs no query, if the run's latest events hold it."""
        tail, behind = local.tail, local.committed_seq - after
        # A stuck journal's runs go on elsewhere, without its hearing of it.
        if behind > len(tail) or (behind <= 0 and self._journal.stuck):
            return None
        found, size = [], 0
        for index in range(-behind, 0):
            found.append(entry := tail[index])
            size += len(entry.body)
        # An ending among the events found ends the reading by itself.
        return (found, False, not found and local.ended) if size <= PAGE_BYTES else None

    async def poll(self) -> None:
        """Wake the readers of other replicas' runs who have missed something. One query."""
        ours = set() if self._journal.stuck else self._journal.logs.keys()
        if idle := {woken: at for woken, at in self._idle.items() if at[0] not in ours}:
            latest = await self._database.read(log.latest, {key for key, _ in idle.values()})
            for woken, (key, after) in idle.items():
                if key not in latest or latest[key] > after:
                    woken.set()
