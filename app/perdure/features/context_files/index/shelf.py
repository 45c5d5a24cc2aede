"""One shelf as this replica sees it: its own files, and what the database holds of them."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextvars import Context
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from perdure.features.context_files.index import store
from perdure.features.context_files.index.folders import Contents
from perdure.features.context_files.index.meaning import Meaning
from perdure.features.context_files.index.store import Document, Place, ShelfRow

if TYPE_CHECKING:
    from perdure.features.context_files.index.segments import Segment
    from perdure.store.ranking import Part

logger = logging.getLogger("perdure")

STAGED_AT_ONCE = 500
LOADED_AT_ONCE = 2000  # Passages.
LARGEST_MERGE = 50_000
NAMED_IN_LOG = 20


class Origin(Protocol):
    async def scan(self) -> tuple[Contents, float]:
        """With the seconds until the next scan, or 0 for one before every search."""

    async def stage(self, paths: Sequence[str], contents: Contents) -> None:
        """Store these files for the queue, but for any that has changed since the scan."""

    async def original(self, path: str) -> bytes | None: ...

    def has_changed(self, path: str) -> bool:
        """Since the last scan. It may block."""


@dataclass(frozen=True, slots=True)
class View:
    """It never changes, so a search can use it in a thread."""

    shelf: ShelfRow | None = None
    contents: Contents = field(default_factory=Contents)
    documents: Mapping[str, Document] = field(default_factory=dict)  # By content id.
    paths: Mapping[int, str] = field(default_factory=dict)  # Of the documents that can be found.
    segments: Sequence["Segment"] = ()
    parts: Sequence["Part"] = ()
    languages: frozenset[str] = frozenset()
    left_out: Sequence[int] = ()  # Documents on the shelf that are no file of this replica's.
    unread: int = 0  # Files.
    unembedded: int = 0  # Files that are read.
    without_vectors: frozenset[int] = frozenset()
    vectors: int = 0


class Shelf:
    def __init__(
        self, place: Place, origin: Origin, meaning: Meaning, on_staged: Callable[[], object]
    ) -> None:
        self.place, self.origin, self._meaning, self._on_staged = place, origin, meaning, on_staged
        self._database = meaning.database
        self.view = View()
        self._contents: Contents | None = None
        self._scan_pause = self._scan_due = 0.0
        self._refreshing = asyncio.Lock()
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._marked: Contents | None = None
        self._in_step: View | None = None
        self._logged: set[tuple[str, str]] = set()

    async def current(self, rescan: bool = False) -> View:
        """Starts whatever the files need, and does not wait for that."""
        if rescan or not self._scan_pause:
            if (begun := self._tasks.get(self._scan.__name__)) and not begun.done():
                await asyncio.wait([begun])  # It may have passed a file before that changed.
            await asyncio.shield(self._start(self._scan))
        elif time.monotonic() > self._scan_due:
            self._start(self._scan)
        async with self._refreshing:
            await self._refresh()
        if self._in_step is not self.view:
            self._start(self._bring_in_step)
        return self.view

    def mark_again(self) -> None:
        """A replica that took the marks off its files may have gone since."""
        self._marked = self._in_step = None

    async def staged(self) -> None:
        await asyncio.shield(self._start(self._bring_in_step))

    async def aclose(self) -> None:
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _start(self, work: Callable[[], Awaitable[None]]) -> asyncio.Task[None]:
        """Unless it is under way. It outlives the search that asked for it."""

        async def do() -> None:
            try:
                await work()
            except Exception as error:
                logger.warning("Could not index %r: %s", self.place.name, error)

        name = work.__name__
        if name not in self._tasks or self._tasks[name].done():
            self._tasks[name] = asyncio.create_task(do(), context=Context())
        return self._tasks[name]

    async def _scan(self) -> None:
        contents, self._scan_pause = await self.origin.scan()
        self._scan_due = time.monotonic() + self._scan_pause
        if contents != self._contents:
            self._contents = contents

    async def _refresh(self) -> None:
        old, contents, read = self.view, self._contents or Contents(), self._database.read
        row, before = await read(store.find_shelf, self.place), old.shelf
        if row == before and contents is old.contents:
            return
        is_same = row and before and (row.key, row.removals) == (before.key, before.removals)
        documents = dict(old.documents) if is_same else {}
        if row:
            since = before.revision if is_same and before else -1
            changed = await read(store.changed_since, row.key, since, self._meaning.model)
            documents |= {document.content_id: document for document in changed}
        found = (documents.get(name) for name in contents.files.values())
        sizes = {document.key: document.passages for document in found if document}
        segments = await self._segments(old.segments, {k: n for k, n in sizes.items() if n})
        self.view = await asyncio.to_thread(self._view, row, contents, documents, segments)

    async def _segments(
        self, old: Sequence["Segment"], sizes: Mapping[int, int]
    ) -> list["Segment"]:
        """Small ones are loaded again with what is new, which keeps their number low."""
        kept = [each for each in old if 2 * len(each.keys & sizes.keys()) > len(each.keys)]
        needed = sizes.keys() - frozenset().union(*(each.keys for each in kept))
        size = sum(sizes[key] for key in needed)
        while kept and len(kept[-1].documents) <= min(2 * size, LARGEST_MERGE):
            size += len(kept[-1].documents)
            needed |= kept.pop().keys & sizes.keys()
        rows: list[tuple[int, int, bytes]] = []
        for keys in _in_batches(sorted(needed), sizes):
            rows += await self._database.read(store.terms_of, keys)
        return [*kept, await asyncio.to_thread(_segment, rows)] if rows else kept

    def _view(
        self,
        row: ShelfRow | None,
        contents: Contents,
        documents: Mapping[str, Document],
        segments: Sequence["Segment"],
    ) -> View:
        files = [(path, documents.get(name)) for path, name in contents.files.items()]
        ready = [(path, each) for path, each in files if each and each.status == "ready"]
        paths = {document.key: path for path, document in reversed(ready)}
        incomplete = [each for _, each in ready if (each.embedded or 0) < each.passages]
        return View(
            row,
            contents,
            documents,
            paths,
            segments,
            [segment.only(paths) for segment in segments],
            frozenset(document.language for _, document in ready),
            [document.key for document in documents.values() if document.key not in paths],
            sum(document is None or document.status == "pending" for _, document in files),
            sum(self._meaning.knows(document.language) for document in incomplete),
            frozenset(document.key for document in incomplete),
            sum(each.embedded or 0 for each in documents.values() if each.key in paths),
        )

    async def _bring_in_step(self) -> None:
        """Stage the files that the database lacks, and say which of its documents are in use."""
        view = self.view
        wanted = {name: path for path, name in view.contents.files.items()}
        marked = {name for name, each in view.documents.items() if each.unused_since}
        used = [view.documents[name].key for name in marked & wanted.keys()]
        # Not at every change to the shelf, or two replicas would mark and unmark without end.
        others = view.documents.keys() - marked - wanted.keys()
        is_due = view.contents is not self._marked and self.place.name
        unused = [view.documents[name].key for name in others] if is_due else []
        if used or unused:
            await self._database.write(store.mark_use, self.place, used, unused)
        self._marked = view.contents
        missing = [path for name, path in wanted.items() if name not in view.documents]
        for start in range(0, len(missing), STAGED_AT_ONCE):
            await self.origin.stage(missing[start : start + STAGED_AT_ONCE], view.contents)
            self._on_staged()
        if used:
            self._on_staged()
        self._in_step = None if missing else view
        if not self.place.agent:
            self._log_problems(view)

    def _log_problems(self, view: View) -> None:
        read = ((path, view.documents.get(name)) for path, name in view.contents.files.items())
        problems = {(path, each.problem) for path, each in read if each and each.problem}
        problems |= view.contents.problems.items()
        for path, problem in sorted(problems - self._logged)[:NAMED_IN_LOG]:
            logger.warning("%r: %s", f"{self.place.name}/{path}", problem)
        self._logged = problems


def _in_batches(keys: Sequence[int], sizes: Mapping[int, int]) -> Iterator[list[int]]:
    batch, size = [], 0
    for key in keys:
        batch.append(key)
        if (size := size + sizes[key]) >= LOADED_AT_ONCE or key == keys[-1]:
            yield batch
            batch, size = [], 0


def _segment(rows: Sequence[tuple[int, int, bytes]]) -> "Segment":
    from perdure.features.context_files.index.segments import Segment

    return Segment.of(rows)
