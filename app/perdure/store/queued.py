"""Runs that have not started: their order on a thread, and the turns that tenants take.

Each query reads a partial index from one end, so that a long queue makes none of them slower.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from perdure.store import fetch
from perdure.store.rows import RunStatus
from perdure.store.tables import (
    ACTIVE,
    BLOCKED,
    HAS_A_PLACE,
    PRIORITIZED,
    QUEUED,
    RUNNING,
    UNQUEUED,
    advisory_lock,
    among,
    insert,
    metadata,
    required,
    runs,
    threads,
)

OFFERED_AT_ONCE = 20  # Of one tenant's runs, before the next tenant's are looked at.
CHECKED_AT_ONCE = 100
LAST_PRIORITY = 2**31 - 1  # The highest that DBOS stores.

# The priority at which each tenant last went ahead of the others. It does so once in a round.
head_starts = sa.Table(
    "head_starts", metadata, required("tenant", primary_key=True), required("priority", sa.Integer)
)
_c = runs.c


def _head_of(thread_key: Any) -> sa.ColumnElement[int]:
    """The key of the first in `runs.unfinished_on`."""
    other = runs.alias("other")
    on_thread = sa.select(other.c.key).where(other.c.thread_key == thread_key)
    running = on_thread.where(sa.text(f"other.{RUNNING}"))
    waiting = on_thread.where(sa.text(f"other.{QUEUED}")).order_by(other.c.background, other.c.key)
    return sa.func.coalesce(running.scalar_subquery(), waiting.limit(1).scalar_subquery())


def _span(keys: sa.Select[Any], *leading: sa.Column[Any]) -> sa.Select[Any]:
    """From the first of these keys to the last, by the index that starts with those columns."""
    oldest = keys.order_by(*leading, _c.key).limit(1).scalar_subquery()
    newest = keys.order_by(*map(sa.desc, [*leading, _c.key])).limit(1).scalar_subquery()
    return sa.select(newest - oldest + 1)


_WAITING = sa.select(_c.key).where(sa.text(QUEUED))
_SPAN = _span(_WAITING.where(_c.tenant == sa.bindparam("tenant")), _c.tenant)
_HEAD = sa.select(_head_of(sa.bindparam("thread")))
OUTLINE = sa.select(
    *(_c[name] for name in ("key", "thread_key", "status", "executor", "epoch", "priority")),
    *(_c[name] for name in ("background", "cancelling", "created_at")),
    (_head_of(_c.thread_key) == _c.key).label("first"),
)
_TENANT = sa.select(_c.tenant).where(sa.text(UNQUEUED)).order_by(_c.tenant).limit(1)
_NEXT_TENANT = _TENANT.where(_c.tenant > sa.bindparam("after"))
_BLOCKED_THREADS = sa.select(_c.thread_key).where(
    sa.text(BLOCKED), _c.thread_key > sa.bindparam("after")
)
_BLOCKED_THREADS = _BLOCKED_THREADS.order_by(_c.thread_key).limit(CHECKED_AT_ONCE)
_PLACES_TAKEN = sa.select(sa.func.count()).select_from(runs).where(sa.text(HAS_A_PLACE))


@dataclass(frozen=True, slots=True)
class RunOutline:
    """What the sweep and the queue need of a run."""

    key: int
    thread_key: int
    status: RunStatus
    executor: str | None
    epoch: int
    priority: int | None
    background: bool
    cancelling: bool
    created_at: int
    first: bool  # On its thread.


def head(db: sa.Connection, thread_key: int) -> int | None:
    """The key of the run that has this thread, or gets it next."""
    key: int | None = db.scalar(_HEAD, {"thread": thread_key})
    return key


def mark_blocked(db: sa.Connection, keys: Collection[int]) -> None:
    """Sweeps pass over these runs until `unblock`."""
    waiting = runs.update().where(among(db, _c.key, keys), _c.status == "queued")
    db.execute(waiting.values(blocked=True, priority=None))


def blocked_threads(db: sa.Connection, after: int) -> Sequence[int]:
    """The next few threads that have a blocked run. After the last comes the first."""
    found = db.scalars(_BLOCKED_THREADS, {"after": after}).all()
    return found if found or not after else blocked_threads(db, 0)


def no_longer_blocked(db: sa.Connection, thread_keys: Collection[int]) -> Sequence[int]:
    """Of the runs that were marked as blocked on these threads, those that no longer are."""
    theirs = among(db, threads.c.key, thread_keys)
    heads = sa.select(_head_of(threads.c.key).label("key")).where(theirs).subquery()
    # Not a join, for which Postgres may read every run.
    blocked = sa.select(_c.blocked).where(_c.key == heads.c.key).scalar_subquery()
    return db.scalars(sa.select(heads.c.key).where(blocked)).all()


def unblock(db: sa.Connection, keys: Collection[int]) -> None:
    db.execute(runs.update().where(among(db, _c.key, keys)).values(blocked=False))


def next_tenant(db: sa.Connection, after: str | None) -> str | None:
    """The next with runs that the queue has yet to be given. After the last comes the first."""
    tenant: str | None = None if after is None else db.scalar(_NEXT_TENANT, {"after": after})
    return db.scalar(_TENANT) if tenant is None else tenant


def prioritize_next(db: sa.Connection, tenant: str) -> Sequence[RunOutline]:
    """A tenant's next few runs for the queue. Those not `first` on their thread are blocked."""
    advisory_lock(db, "queue")
    unqueued = OUTLINE.where(sa.text(UNQUEUED), _c.tenant == tenant)
    unqueued = unqueued.order_by(_c.tenant, _c.key).limit(OFFERED_AT_ONCE)
    found = fetch.every(db, RunOutline, unqueued)
    if blocked := [run.key for run in found if not run.first]:
        mark_blocked(db, blocked)
    if new := [run.key for run in found if run.first and run.priority is None]:
        given, priority = {}, _next_priority(db, tenant)
        for key in new:
            given[key], priority = min(priority, LAST_PRIORITY), _round_after(priority)
        numbered = runs.update().where(_c.key.in_(new), _c.status == "queued")
        db.execute(numbered.values(priority=sa.case(given, value=_c.key)))
        same = OUTLINE.where(_c.key.in_([run.key for run in found]), _c.executor.is_(None))
        return fetch.every(db, RunOutline, same.order_by(_c.key))
    return found


def _round_after(priority: int) -> int:
    return priority + 2 - priority % 2


def _next_priority(db: sa.Connection, tenant: str) -> int:
    """The lowest priority starts first. An even one is a round, in which each tenant has one run.

    A tenant with nothing in the queue and nothing started from it takes the odd priority before the
    current round, and so the next place.
    """
    priorities = sa.select(_c.priority).where(sa.text(PRIORITIZED)).limit(1)
    its_own = _c.tenant == tenant
    front = db.scalar(priorities.order_by(_c.priority))
    if front is None:  # The queue is empty, so the count starts again.
        db.execute(head_starts.delete())
    current_round = _round_after((front or 1) - 1)
    if last := db.scalar(priorities.where(its_own).order_by(_c.tenant.desc(), _c.priority.desc())):
        return max(_round_after(last), current_round)
    has_a_place = sa.exists().where(sa.text(HAS_A_PLACE), its_own)
    if db.scalar(sa.select(has_a_place)):
        return current_round
    early = {"priority": current_round - 1}
    once = insert(db, head_starts).values(tenant=tenant, **early)
    once = once.on_conflict_do_update(
        index_elements=["tenant"], set_=early, where=head_starts.c.priority < early["priority"]
    )
    return db.scalar(once.returning(head_starts.c.priority)) or current_round


def places_taken(db: sa.Connection) -> int:
    """The background runs that have started, whether or not they have changed replicas since."""
    return db.execute(_PLACES_TAKEN).scalar_one()


def next_in_queue(db: sa.Connection, limit: int) -> Sequence[RunOutline]:
    """Runs that the queue was given and no replica has: takeovers, then the first to start."""
    given = OUTLINE.where(_c.enqueued, _c.executor.is_(None)).limit(limit)
    waiting = given.where(sa.text(PRIORITIZED)).order_by(_c.priority)
    takeovers = given.where(sa.text(RUNNING))
    return [*fetch.every(db, RunOutline, takeovers), *fetch.every(db, RunOutline, waiting)]


def most_waiting(db: sa.Connection, tenant: str) -> int:
    """No fewer than a tenant's runs that wait, found without counting them."""
    return db.scalar(_SPAN, {"tenant": tenant}) or 0


def is_full(
    db: sa.Connection, tenant: str, limit: int, arriving: int, owner: str | None = None
) -> bool:
    """Whether `limit` of a tenant's runs wait, or of one person's there.

    `arriving` more may be in other transactions.
    """
    keys = _WAITING.where(_c.tenant == tenant)
    if owner is not None:
        keys = keys.where(_c.owner == owner)
    at_most = db.scalar(_span(keys, _c.tenant, *([] if owner is None else [_c.owner]))) or 0
    count = sa.select(sa.func.count()).select_from(keys.limit(limit).subquery())
    if at_most + arriving < limit or (waiting := db.execute(count).scalar_one()) + arriving < limit:
        return False
    if waiting < limit:  # So close to it, one at a time.
        advisory_lock(db, f"queue/{tenant}")
        waiting = db.execute(count).scalar_one()
    return waiting >= limit


def inbox_is_full(db: sa.Connection, thread_key: int, limit: int) -> bool:
    waiting = sa.select(_c.key).where(sa.text(ACTIVE), _c.thread_key == thread_key)
    waiting = waiting.where(_c.inbox == sa.true())
    count = sa.select(sa.func.count()).select_from(waiting.limit(limit).subquery())
    return db.execute(count).scalar_one() >= limit


def interruptible(db: sa.Connection, thread_key: int) -> list[int]:
    """What a message that interrupts cancels: the running run, and queued turns of chat."""
    on_thread = sa.select(_c.key).where(_c.thread_key == thread_key)
    chat = on_thread.where(sa.text(QUEUED), _c.background == sa.false(), ~_c.inbox)
    chat = chat.where(_c.continues.is_(None))  # Cancelling one that goes on with a wait ends that.
    return sorted(db.scalars(sa.union_all(on_thread.where(sa.text(RUNNING)), chat)))


def depth_and_oldest(db: sa.Connection) -> tuple[int, int | None]:
    """How many runs wait, and when the oldest was made."""
    waiting = sa.select(sa.func.count(), sa.func.min(_c.key)).where(sa.text(QUEUED))
    depth, oldest = db.execute(waiting).one()
    return depth, db.scalar(sa.select(_c.created_at).where(_c.key == oldest))
