"""Calls that a later one could repeat unawares. They are kept with the thread at the top."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa

from perdure.core.errors import Conflict, NotFound
from perdure.core.identity import User
from perdure.core.values import Json, now_ms
from perdure.store import audit, fetch, notices
from perdure.store.paging import Page, Paging
from perdure.store.rows import ThreadRow
from perdure.store.tables import (
    JsonText,
    Millis,
    SafeText,
    insert,
    key,
    metadata,
    part_of,
    partial_index,
    required,
    runs,
    threads,
)
from perdure.store.threads import reachable

# An `unseen` call took effect, but is not in the history that the model is shown.
# A `pending` one had yet to run in the thread from which this one was forked.
# A `stopped` one is a durable call that ended early, after it had changed something.
Status = Literal["unknown", "happened", "did_not_happen", "unseen", "pending", "stopped"]
UNSETTLED = "status = 'unknown' AND effect = 'write'"

earlier_calls = sa.Table(
    "earlier_calls",
    metadata,
    key(),
    part_of("threads", "thread_key"),
    required("id"),  # The call's idempotency key. A fork's copy has the same.
    required("tool"),
    required("effect", sa.Text),
    required("fingerprints", JsonText),
    required("status", sa.Text),
    required("repeated", sa.Boolean, default=False),  # An equal call has been made since.
    required("copied", sa.Boolean, default=False),
    # The rest is for the person who is asked about an unknown outcome.
    sa.Column("arguments", JsonText),
    sa.Column("requester", SafeText),
    sa.Column("run_id", SafeText),
    sa.Column("settled_by", SafeText),
    required("created_at", Millis),
    sa.Index("earlier_calls_by_thread", "thread_key", "id", unique=True),
    sa.Index("earlier_calls_by_id", "id"),
    partial_index("earlier_calls_unsettled", "key", where=UNSETTLED),
)
c = earlier_calls.c
_unsettled = sa.text(UNSETTLED)
_DESCRIBED = sa.select(earlier_calls, threads.c.id.label("thread_id"), threads.c.agent).join_from(
    earlier_calls, threads
)


@dataclass(frozen=True, slots=True)
class EarlierCall:
    id: str
    effect: str
    fingerprints: list[str]
    status: Status


@dataclass(frozen=True, slots=True)
class DescribedCall(EarlierCall):
    key: int
    tool: str
    copied: bool
    arguments: Any
    requester: str | None
    run_id: str | None
    settled_by: str | None
    created_at: int
    thread_id: str
    agent: str


def add(db: sa.Connection, thread_key: int, calls: Sequence[Json], status: Status) -> None:
    """Each has `id`, `tool`, `effect` and `fingerprints`. One that is known counts anew."""
    blank = dict.fromkeys(("arguments", "requester", "run_id")) | {"copied": False}
    common = {"thread_key": thread_key, "status": status, "created_at": now_ms()}
    query = insert(db, earlier_calls).on_conflict_do_update(
        index_elements=["thread_key", "id"], set_={"repeated": False}
    )
    if rows := {call["id"]: blank | call | common for call in calls}:
        if status == "unknown" and notices.wanted(db, "outcome.unknown"):
            _tell_of_new(db, thread_key, rows)
        db.execute(query, list(rows.values()))


def _tell_of_new(db: sa.Connection, thread_key: int, rows: dict[str, Json]) -> None:
    known = set(db.scalars(sa.select(c.id).where(c.id.in_(rows))))
    tenant = sa.select(threads.c.tenant).where(threads.c.key == thread_key).scalar_subquery()
    for call_id, row in rows.items():
        if row["effect"] == "write" and not row["copied"] and call_id not in known:
            made_by = sa.select(runs.c.key).where(
                runs.c.tenant == tenant, runs.c.id == row["run_id"]
            )
            if run_key := db.scalar(made_by):
                about = {"outcomeId": call_id, "tool": row["tool"]}
                notices.tell_of_run(db, "outcome.unknown", run_key, **about)


def bearing_on(
    db: sa.Connection, thread_key: int, tool_names: Sequence[str]
) -> Sequence[EarlierCall]:
    """Those that still bear on a new call of the tool with these names."""
    names = ("id", "effect", "fingerprints", "status")
    query = sa.select(*(c[name] for name in names)).where(
        c.thread_key == thread_key,
        c.tool.in_(tool_names),
        c.status != "did_not_happen",
        ~c.repeated | sa.text(f"({UNSETTLED})"),
    )
    return fetch.every(db, EarlierCall, query.order_by(c.key))


def mark_repeated(db: sa.Connection, thread_key: int, call_id: str) -> None:
    query = earlier_calls.update().where(c.thread_key == thread_key, c.id == call_id)
    db.execute(query.values(repeated=True))


def copy(db: sa.Connection, source_key: int, fork: ThreadRow) -> None:
    found = db.execute(earlier_calls.select().where(c.thread_key == source_key)).mappings()
    own = {"thread_key": fork.key, "copied": True, "requester": fork.owner}
    if rows := [{name: row[name] for name in row if name != "key"} | own for row in found]:
        db.execute(insert(db, earlier_calls).on_conflict_do_nothing(), rows)


def _may_settle(user: User) -> sa.ColumnElement[bool]:
    asked = reachable(user, "contribute") & (c.requester == user.id)
    return reachable(user, "own") | asked


def awaiting(user: User) -> fetch.Query:
    """Each write once, however many of this person's forks have it."""
    mine = _DESCRIBED.where(_unsettled, _may_settle(user))
    firsts = mine.with_only_columns(sa.func.min(c.key)).group_by(c.id).correlate(None)
    return _DESCRIBED.where(c.key.in_(firsts))


def listing(
    db: sa.Connection, user: User, paging: Paging, thread_id: str | None
) -> Page[DescribedCall]:
    if thread_id is None:
        return paging.fetch(db, DescribedCall, awaiting(user), c.key)
    query = _DESCRIBED.where(_unsettled, _may_settle(user), threads.c.id == thread_id)
    return paging.fetch(db, DescribedCall, query, c.key)


def settle(db: sa.Connection, user: User, call_id: str, happened: bool) -> DescribedCall:
    """Settling the original settles every fork's copy. A fork's owner speaks for theirs alone."""
    status = "happened" if happened else "did_not_happen"
    was_in_doubt = (c.effect == "write") & c.status.not_in(["unseen", "pending", "stopped"])
    query = _DESCRIBED.where(c.id == call_id, was_in_doubt, _may_settle(user))
    query = query.order_by(c.copied, c.key)
    found = fetch.every(db, DescribedCall, query.with_for_update(of=earlier_calls))
    if not found:
        raise NotFound(f"There is no unknown outcome {call_id!r}.", code="outcome_not_found")
    first = found[0]
    if first.status not in ("unknown", status):
        said = "happened" if first.status == "happened" else "did not happen"
        raise Conflict(f"{first.settled_by} has said that it {said}.", code="already_answered")
    which = c.key.in_([row.key for row in found]) if first.copied else c.id == call_id
    change = earlier_calls.update().where(which, c.status == "unknown")
    if db.execute(change.values(status=status, settled_by=user.id)).rowcount:
        about = {"tool": first.tool, "threadId": first.thread_id, "happened": happened}
        audit.record(db, user, "outcome.settle", call_id, **about)
    return fetch.one(db, DescribedCall, _DESCRIBED.where(c.key == first.key))
