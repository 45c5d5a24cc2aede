"""A thread's stream that stays open across runs."""

import re
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Self

import sqlalchemy as sa

from perdure.cluster.watching import ThreadWatch
from perdure.core.errors import InvalidRequest, NotFound
from perdure.core.events import ENDINGS, EventType
from perdure.core.values import Json, digest, dumps
from perdure.run import events, wait_texts
from perdure.store import runs, thread_changes, threads, waits
from perdure.store.database import Database
from perdure.store.log import Entry
from perdure.web.pieces import Frame, PiecedEntry
from perdure.web.streams import (
    EVENTS_EXPIRED,
    THREAD_GONE,
    Streams,
    at_rest,
    open_outcome,
    unlogged,
)

Frames = AsyncGenerator[Sequence[Frame], None]

UNKNOWN = "0"
IN_SUMMARY = "1"
ID = re.compile(
    r"(\d{1,18})-(\d{1,18})-(?:([fb])(\d{1,9})-)?([\da-f]{1,8})-([\da-f]{1,8})", re.ASCII
)


def _mark(value: object) -> str:
    return digest(dumps(value))[:8]


def _mark_of_open(interrupts: Sequence[Json], calls: Sequence[str]) -> str:
    return _mark(sorted(asked["id"] for asked in interrupts) or calls)


@dataclass(slots=True)
class Bookmark:
    """All that a client has been told. It is the id of each event, so any replica can go on."""

    last_runs: dict[bool, int] = field(default_factory=dict)  # By `background`. Empty at first.
    within: tuple[bool, int] | None = None  # Which of those is being sent, and its last `seq`.
    questions: str = UNKNOWN  # A mark of what is open, as far as the client knows.
    waits: str = UNKNOWN

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := ID.fullmatch(text)):
            raise InvalidRequest("This is not the id of an event of a stream with follow=true.")
        foreground, background, kind, seq, questions, waiting = found.groups()
        within = (kind == "b", int(seq)) if kind else None
        return cls({False: int(foreground), True: int(background)}, within, questions, waiting)

    def __str__(self) -> str:
        within = f"{'b' if self.within[0] else 'f'}{self.within[1]}-" if self.within else ""
        return (
            f"{self.last_runs[False]}-{self.last_runs[True]}-{within}{self.questions}-{self.waits}"
        )


class ThreadFeed:
    """Each run in turn, and a summary whenever what is open changes in another way.

    AG-UI allows no event outside a run, so a summary has the form of one.
    """

    def __init__(
        self, streams: Streams, watch: ThreadWatch, database: Database, position: Bookmark
    ) -> None:
        self._streams, self._watch, self._database = streams, watch, database
        self._key, self._at = streams.thread_key, position

    async def frames(self) -> Frames:
        last = None
        try:
            async with aclosing(self._until_deleted()) as batches:
                async for batch in batches:
                    last = batch[-1].type if batch else last
                    yield batch
        except NotFound:
            pass
        if last != EventType.RUN_ERROR:  # Clients refuse a second one.
            yield [_frame(THREAD_GONE)]

    async def _until_deleted(self) -> Frames:
        self._at = at = await self._database.read(_checked, self._key, self._at)
        if at.questions == IN_SUMMARY:
            yield (await self._summary())[1:]
            at.questions = UNKNOWN  # The runs that it missed will take it back in time.
        async with aclosing(self._watch.changes(self._key)) as changes:
            async for _ in changes:
                yield []  # So that a guest is looked up again.
                while at.within or await self._begin_next_run():
                    async with aclosing(self._run()) as batches:
                        async for batch in batches:
                            yield batch
                if at.questions == UNKNOWN or await self._database.read(self._is_behind):
                    yield await self._summary()

    async def _begin_next_run(self) -> bool:
        at = self._at
        if run := await self._database.read(thread_changes.next_run, self._key, at.last_runs):
            at.last_runs[run.background], at.within = run.key, (run.background, 0)
        return run is not None

    async def _run(self) -> Frames:
        at = self._at
        assert at.within is not None
        background, seq = at.within
        key = at.last_runs[background]
        async with aclosing(self._streams.reattached(key, seq)) as batches:
            async for batch in batches:
                frames = []
                for entry in batch:
                    if entry.type in ENDINGS:
                        frames += await self._ending(key, entry)
                    elif entry.seq:
                        at.within = background, (seq := entry.seq)
                        frames.append(_frame(entry, at))
                    else:
                        frames.append(_frame(entry))
                yield frames
        if at.within:  # Retention has removed its events.
            at.within, at.questions = None, UNKNOWN
            if seq:
                yield [_frame(EVENTS_EXPIRED, at)]

    async def _ending(self, key: int, ending: Entry | PiecedEntry) -> list[Frame]:
        at, frames = self._at, []
        left_open, waiting = await self._database.read(_after_run, key)
        if at.waits != _mark(waiting) and (waiting or at.waits != UNKNOWN):
            frames.append(_frame(_waits_event(waiting)))
        at.within, at.waits = None, _mark(waiting)
        if ending.type == EventType.RUN_FINISHED or at.questions == UNKNOWN:
            at.questions = left_open  # A client keeps its interrupts across a failure.
        return [*frames, _frame(ending, at)]

    def _is_behind(self, db: sa.Connection) -> bool:
        """In a way that no run is about to mend."""
        at, (questions, waiting) = self._at, _open_now(db, self._key)
        if (questions, _mark(waiting)) == (at.questions, at.waits):
            return False
        if any(each.starting for each in thread_changes.outlines(db, [self._key]).values()):
            return False
        return thread_changes.next_run(db, self._key, at.last_runs) is None

    async def _summary(self) -> list[Frame]:
        at = self._at
        # Read first, so that a change between the two leads to another summary.
        questions, waiting = await self._database.read(_open_now, self._key)
        started, *state, finished = await self._database.read(at_rest, self._key)
        at.questions = IN_SUMMARY
        frames = [_frame(started, at), *(_frame(self._streams.sendable(e)) for e in state)]
        at.questions, at.waits = questions, _mark(waiting)
        return [*frames, _frame(_waits_event(waiting)), _frame(finished, at)]


def _frame(entry: Entry | PiecedEntry, at: Bookmark | None = None) -> Frame:
    return Frame(str(at) if at else "", entry.type, entry.body)


def _waits_event(waiting: list[Json]) -> Entry:
    return unlogged(events.custom("waits", {"items": waiting}))


def _checked(db: sa.Connection, thread_key: int, at: Bookmark) -> Bookmark:
    """An id that names another thread's runs, as a deleted namesake's do, counts as none."""
    named = (runs.by_key(db, key) for key in at.last_runs.values() if key)
    is_whole = at.last_runs and (at.within is None or at.last_runs[at.within[0]])
    if is_whole and all(run and run.thread_key == thread_key for run in named):
        return at
    return Bookmark(
        {kind: thread_changes.last_ended(db, thread_key, kind) for kind in (False, True)}
    )


def _waiting_calls(db: sa.Connection, thread_key: int) -> list[Json]:
    return [
        {
            "id": wait.id,
            "toolCallId": wait.call_id,
            "tool": wait.tool,
            "waitsFor": [] if wait.status == "resumed" else wait_texts.as_shown(wait.awaits),
        }
        for wait in waits.find(db, waits.is_open, top=thread_key)
    ]


def _after_run(db: sa.Connection, key: int) -> tuple[str, list[Json]]:
    if (run := runs.by_key(db, key)) is None or run.outcome is None:
        raise NotFound("The thread was deleted.")
    left_open = _mark_of_open(run.outcome["interrupts"], run.outcome["pendingToolCallIds"])
    return left_open, _waiting_calls(db, run.thread_key)


def _open_now(db: sa.Connection, thread_key: int) -> tuple[str, list[Json]]:
    if (thread := threads.by_key(db, thread_key)) is None:
        raise NotFound("The thread was deleted.")
    outcome = open_outcome(db, thread)
    questions = _mark_of_open(outcome.get("interrupts", []), outcome.get("pendingToolCallIds", []))
    return questions, _waiting_calls(db, thread_key)
