"""Streams of a run or a thread, which a client can start from."""

import json
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from typing import Any, cast

import sqlalchemy as sa

from perdure.cluster.following import Following
from perdure.core.errors import Gone, NotFound
from perdure.core.events import ENDINGS, EventType, RunOutcome
from perdure.core.identity import User
from perdure.core.values import Json, dumps, new_id
from perdure.run import events
from perdure.store import interrupts, log, runs, threads
from perdure.store.database import Database
from perdure.store.log import Entry, LongEntry
from perdure.store.rows import RunRow, ThreadRow
from perdure.web import pieces
from perdure.web.pieces import PiecedEntry, S

SNAPSHOT = EventType.MESSAGES_SNAPSHOT
OPENING_EVENTS = 2  # RUN_STARTED and the runtime context, which are committed together.
EXPIRED = "This run's events have expired. Its result and its thread's messages remain."

# An entry with `seq` 0 is not in the log, and has no id.
Batch = Sequence[Entry | PiecedEntry]
Batches = AsyncGenerator[Batch, None]


def require_events(db: sa.Connection, key: int) -> None:
    """Every run that has ended has events, unless retention has removed them."""
    first = log.page(db, key, 0, 1)
    if first.last and (run := runs.by_key(db, key)) and run.status != runs.JOINED:
        raise Gone(EXPIRED, code="events_expired")


class Streams:
    """The streams of one thread. With `url`, the thread's own, attachments are sent as links."""

    def __init__(
        self, following: Following, database: Database, thread_key: int, url: str | None
    ) -> None:
        self._following, self._database = following, database
        self.thread_key, self._url = thread_key, url

    async def of_run(self, key: int) -> AsyncGenerator[Sequence[Entry], None]:
        """Whole events, for a reader in this process."""
        async with aclosing(self.in_pieces(key)) as batches:
            async for batch in batches:
                for entry in batch:
                    try:
                        yield [await pieces.whole(entry)]
                    except pieces.Deleted:
                        yield [_RUN_DELETED]
                        return

    async def in_pieces(self, key: int, after: int = 0) -> Batches:
        """The log as it is, so a replay has the same events and ids as the live stream had."""
        ended = False
        async with aclosing(self._following.pages(key, after)) as pages:
            async for page in pages:
                ended = page[-1].type in ENDINGS
                for entry in page:
                    if type(entry) is LongEntry or entry.type == SNAPSHOT:
                        yield [self._for_sending(key, each) for each in page]
                        break
                else:  # Nearly every page, and the path of every token, so it is not copied.
                    yield cast("Sequence[Entry]", page)
        if ended:
            return
        run = await self._database.read(runs.by_key, key)
        if run and run.status == runs.JOINED:
            run = await self._database.read(runs.taker_of, run)
        if run is None:
            yield [_RUN_DELETED]
        elif run.key != key:
            async with aclosing(self.in_pieces(run.key, after)) as taken:
                async for batch in taken:
                    yield batch

    async def reattached(self, key: int, after: int = 0) -> Batches:
        """For a client that may hold part of the run: take that back, then send it all."""
        due, before = after <= OPENING_EVENTS, OPENING_EVENTS - after
        async with aclosing(self.in_pieces(key, after)) as batches:
            async for batch in batches:
                if due:
                    due, run = False, await self._database.read(runs.by_key, key)
                    if run and run.start_head is not None:
                        opening = await self._opening(run, run.start_head)
                        batch = [*batch[:before], *opening, *batch[before:]]
                yield batch

    async def _opening(self, run: RunRow, head: int) -> Batch:
        database = self._database
        # Reasoning outlives a snapshot that omits it, so what will be sent again is blanked.
        blank = await database.read(_blank_reasoning, run.key)
        extra = [*run.options.get("client_messages", ()), *blank]
        opening: list[Entry | PiecedEntry] = [
            self._filled(unlogged(events.snapshot_at(head, extra)))
        ]
        thread = await database.read(threads.by_key, self.thread_key)
        if thread and thread.state is not None:
            opening.append(unlogged({"type": EventType.STATE_SNAPSHOT, "snapshot": thread.state}))
        return opening

    async def of_thread(self) -> Batches:
        """What a reloaded page needs: the live runs from their start, or where things stand."""
        database, last = self._database, None
        while unfinished := [
            r for r in await database.read(runs.unfinished_on, self.thread_key) if r.key != last
        ]:
            last = unfinished[0].key
            async with aclosing(self.reattached(last)) as batches:
                async for batch in batches:
                    yield batch
        if last is None:
            resting = await database.read(at_rest, self.thread_key)
            yield [*map(self.sendable, resting)]

    async def while_shared(
        self, user: User, batches: AsyncGenerator[Sequence[S], None]
    ) -> AsyncGenerator[Sequence[S | Entry], None]:
        """Someone who is only let in is looked up for each batch, so that revoking ends it."""
        database, owns, last = self._database, user.admin, None
        async with aclosing(batches):
            async for batch in batches:
                if not owns:
                    owner = await database.read(threads.owner_if_seen, user, self.thread_key)
                    if owner is None:
                        if last != EventType.RUN_ERROR:  # Clients refuse a second one.
                            yield [THREAD_GONE]
                        return
                    owns = owner == user.id
                last = batch[-1].type if batch else last
                yield batch

    def sendable(self, entry: Entry) -> Entry | PiecedEntry:
        return self._filled(entry) if entry.type == SNAPSHOT else entry

    def _for_sending(self, key: int, entry: Entry | LongEntry) -> Entry | PiecedEntry:
        if isinstance(entry, Entry):
            return self.sendable(entry)
        logged = pieces.logged(self._database, key, entry)
        return self._filled(logged) if entry.type == SNAPSHOT else logged

    def _filled(self, entry: Entry | PiecedEntry) -> PiecedEntry:
        return pieces.snapshot(self._database, self.thread_key, self._url, entry)


def unlogged(event: Mapping[str, Any]) -> Entry:
    return Entry(0, event["type"], dumps(event))


def _error(code: str, message: str) -> Entry:
    return unlogged({"type": EventType.RUN_ERROR, "code": code, "message": message})


_RUN_DELETED = _error("run_not_found", "The run's thread was deleted.")
THREAD_GONE = _error("thread_not_found", "The thread was deleted, or is no longer shared with you.")
EVENTS_EXPIRED = _error("events_expired", EXPIRED)


def _blank_reasoning(db: sa.Connection, key: int) -> list[Json]:
    opened = (json.loads(body) for body in log.bodies(db, key, EventType.REASONING_START))
    tags = {event["messageId"]: event.get("subagentRunId") for event in opened}
    return [
        {"id": name, "role": "reasoning", "content": ""} | ({"subagentRunId": tag} if tag else {})
        for name, tag in tags.items()
    ]


def open_outcome(db: sa.Connection, thread: ThreadRow) -> RunOutcome:
    """What the thread's turn waits for, as a run's ending would say it."""
    if waiting := [row.body for row in interrupts.unanswered(db, thread.key)]:
        return {"type": "interrupt", "interrupts": waiting}
    if thread.waiting and thread.waiting["calls"]:
        return {"type": "success", "pendingToolCallIds": thread.waiting["calls"]}
    return {"type": "success"}


def at_rest(db: sa.Connection, thread_key: int) -> list[Entry]:
    thread, latest = threads.by_key(db, thread_key), runs.latest(db, thread_key, ended=True)
    if thread is None:
        raise NotFound("The thread was deleted.", code="thread_not_found")
    run_id = latest.id if latest else new_id()
    outcome = open_outcome(db, thread)
    shown = {"type": EventType.STATE_SNAPSHOT, "snapshot": thread.state}
    state = [] if thread.state is None else [shown]
    resting: list[Mapping[str, Any]] = [
        events.run_started(thread.id, run_id),
        events.snapshot_at(thread.head),
        *state,
    ]
    return [*map(unlogged, resting), unlogged(events.run_finished(thread.id, run_id, outcome))]
