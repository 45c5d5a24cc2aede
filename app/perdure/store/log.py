"""Writing what many runs have done in one transaction, and reading it back."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from perdure.core.values import Json
from perdure.store import fetch, ledger
from perdure.store.ledger import ModelCall
from perdure.store.notices import Notice
from perdure.store.rows import RunStatus
from perdure.store.sizes import PAGE_BYTES, size_in
from perdure.store.tables import (
    ACTIVE,
    actions,
    among,
    checkpoints,
    messages,
    prompts,
    run_events,
    runs,
    threads,
)

KEYS_PER_QUERY = 10_000
LONG_BYTES = PAGE_BYTES // 2  # So no event fills a page alone.
REPLACED = (checkpoints, actions)  # In these, a row takes the place of one with its key.


class Entry(NamedTuple):
    """An event as it is stored and sent."""

    seq: int
    type: str
    body: str


class LongEntry(NamedTuple):
    """An event that is too long for a page. `piece` reads it."""

    seq: int
    type: str
    size: int


class Page(NamedTuple):
    entries: Sequence[Entry | LongEntry]
    full: bool  # More may be stored already.
    last: bool  # No more will come.


@dataclass(frozen=True, slots=True)
class OwnedRun:
    """What a commit learns of a run that is still its writer's."""

    key: int
    epoch: int
    status: RunStatus
    cancelling: bool
    has_inbox: bool


@dataclass(slots=True)
class Batch:
    """What one run adds in one commit. Writing it twice is harmless."""

    run_key: int
    thread_key: int
    epoch: int
    events: list[Entry] = field(default_factory=list)
    messages: list[Json] = field(default_factory=list)
    prompts: list[Json] = field(default_factory=list)
    actions: dict[tuple[str, str], Json] = field(default_factory=dict)  # By call and name.
    checkpoint: str | None = None
    thread: Json = field(default_factory=dict)
    run: Json = field(default_factory=dict)
    notice: Notice | None = None  # Of the run's end.
    queries: list[Callable[[sa.Connection], object]] = field(default_factory=list)


_other = runs.alias("other")
_has_inbox = sa.exists().where(
    _other.c.thread_key == runs.c.thread_key,
    sa.text(f"other.{ACTIVE}"),
    _other.c.inbox,
    _other.c.key != runs.c.key,
)
_FENCE = (
    sa.select(runs.c.key, runs.c.epoch, runs.c.status, runs.c.cancelling)
    .add_columns(_has_inbox.label("has_inbox"))
    .where(runs.c.key.in_(sa.bindparam("keys", expanding=True)))
    .order_by(runs.c.key)
    .with_for_update(key_share=True, of=runs)
)
_of_run = run_events.c.run_key == sa.bindparam("run")
_ENTRIES = (
    sa.select(run_events.c.seq, run_events.c.type, run_events.c.body)
    .where(_of_run)
    .order_by(run_events.c.seq)
)
_AFTER = _ENTRIES.where(run_events.c.seq > sa.bindparam("after")).limit(sa.bindparam("limit"))
_STATUS = sa.select(runs.c.status).where(runs.c.key == sa.bindparam("run"))


@cache
def _page(dialect: str) -> sa.Select[Any, Any, Any, Any]:
    size = size_in(dialect)(run_events.c.body)
    short = sa.case((size <= LONG_BYTES, run_events.c.body))
    query = _AFTER.with_only_columns(
        run_events.c.seq, run_events.c.type, short.label("body"), size.label("size")
    )
    if dialect == "sqlite":  # It reads a row only when it is asked for the next.
        return query
    held = sa.case((size <= LONG_BYTES, size), else_=LONG_BYTES)
    before = sa.func.sum(held).over(order_by=run_events.c.seq, rows=(None, 0)) - held
    found = query.add_columns(before.label("before")).subquery()
    fitting = sa.select(found.c.seq, found.c.type, found.c.body, found.c.size)
    return fitting.where(found.c.before < PAGE_BYTES).order_by(found.c.seq)


@cache
def _add(dialect: str, table: sa.Table) -> Any:
    query: Any = (sqlite if dialect == "sqlite" else postgresql).insert(table)
    if table in REPLACED:
        values = {c.name: query.excluded[c.name] for c in table.c if not c.primary_key}
        return query.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)
    return query.on_conflict_do_nothing()


@cache
def _change(table: sa.Table) -> sa.Update:
    return table.update().where(table.c.key == sa.bindparam("row"))


def commit(
    db: sa.Connection, batches: Sequence[Batch], calls: Sequence[ModelCall] = ()
) -> dict[int, OwnedRun]:
    """Write the batches of those that still own their runs, and return those runs by key.

    The calls were paid for, so they are written whoever owns their runs.
    """
    epochs = {batch.run_key: batch.epoch for batch in batches}
    keys, found = sorted(epochs), []
    for start in range(0, len(keys), KEYS_PER_QUERY):
        found += fetch.every(db, OwnedRun, _FENCE, {"keys": keys[start : start + KEYS_PER_QUERY]})
    owned = {run.key: run for run in found if run.epoch == epochs[run.key]}
    # An owned run that has ended is one whose last commit succeeded without our hearing of it.
    due = [b for b in batches if b.run_key in owned and owned[b.run_key].status == "running"]

    added = {
        run_events: [{"run_key": b.run_key, **e._asdict()} for b in due for e in b.events],
        messages: [row for b in due for row in b.messages],
        prompts: [row for b in due for row in b.prompts],
        actions: [row for b in due for row in b.actions.values()],
        checkpoints: [{"run_key": b.run_key, "body": b.checkpoint} for b in due if b.checkpoint],
    }
    for table, rows in (*added.items(), *(b.notice for b in due if b.notice)):
        if rows:
            db.execute(_add(db.dialect.name, table), rows)

    ledger.write(db, calls)

    changed: defaultdict[tuple[sa.Table, frozenset[str]], list[Json]] = defaultdict(list)
    for batch in due:
        if batch.thread:
            changed[threads, frozenset(batch.thread)].append(
                {"row": batch.thread_key, **batch.thread}
            )
        if batch.run:
            changed[runs, frozenset(batch.run)].append({"row": batch.run_key, **batch.run})
    for (table, _), rows in changed.items():
        db.execute(_change(table), rows)

    for batch in due:
        for query in batch.queries:
            query(db)
    return owned


def append(db: sa.Connection, run_key: int, entries: Sequence[Entry]) -> None:
    """For a run that never had a writer."""
    db.execute(run_events.insert(), [{"run_key": run_key, **e._asdict()} for e in entries])


def page(db: sa.Connection, run_key: int, seq: int, limit: int) -> Page:
    """The events after `seq`, up to the one that fills a page."""
    ended = db.scalar(_STATUS, {"run": run_key}) not in ("queued", "running")
    found: list[Entry | LongEntry] = []
    room = PAGE_BYTES
    with db.execute(_page(db.dialect.name), {"run": run_key, "after": seq, "limit": limit}) as rows:
        for number, kind, body, size in rows:
            found.append(Entry(number, kind, body) if body else LongEntry(number, kind, size))
            if (room := room - min(size, LONG_BYTES)) <= 0:
                break
    full = room <= 0 or len(found) == limit
    return Page(found, full, last=ended and not full)


def latest(db: sa.Connection, run_keys: Collection[int]) -> dict[int, int]:
    """The last `seq` of each of these runs that has not ended."""
    last = sa.select(sa.func.max(run_events.c.seq)).where(run_events.c.run_key == runs.c.key)
    query = sa.select(runs.c.key, runs.c.status, last.scalar_subquery())
    found = db.execute(query.where(among(db, runs.c.key, run_keys)))
    return {key: seq or 0 for key, status, seq in found if status in ("queued", "running")}


def piece(db: sa.Connection, run_key: int, seq: int, start: int, length: int) -> str | None:
    """Some characters of an event, or None if it has been deleted."""
    part = sa.func.substr(run_events.c.body, start + 1, length)
    text: str | None = db.scalar(
        sa.select(part).where(_of_run, run_events.c.seq == seq), {"run": run_key}
    )
    return text


def entries(db: sa.Connection, run_key: int) -> list[Entry]:
    return [Entry(*row) for row in db.execute(_ENTRIES, {"run": run_key})]


def bodies(db: sa.Connection, run_key: int, kind: str) -> list[str]:
    query = _ENTRIES.where(run_events.c.type == kind)
    return [row.body for row in db.execute(query, {"run": run_key})]


def checkpoint(db: sa.Connection, run_key: int) -> str | None:
    query = sa.select(checkpoints.c.body).where(checkpoints.c.run_key == run_key)
    body: str | None = db.scalar(query)
    return body
