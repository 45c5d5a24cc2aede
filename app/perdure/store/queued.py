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
    BEHIND,
    QUEUED,
    RUNNING,
    TURN_TAKEN,
    UNQUEUED,
    insert,
    metadata,
    required,
    runs,
    take_turns,
    threads,
)

OFFERED_AT_ONCE = 20  # Of one tenant's runs, before the next tenant's are looked at.
CHECKED_AT_ONCE = 100
LAST_TURN = 2**31 - 1  # The highest priority that DBOS stores.

# The turn at which each tenant last went ahead of the others. It does so once in a round.
head_starts = sa.Table(
    "head_starts", metadata, required("tenant", primary_key=True), required("turn", sa.Integer)
)
_c = runs.c


def _head_of(thread_key: Any) -> sa.ColumnElement[int]:
    """The key of the first in `runs.unfinished_on`."""
    other = runs.alias("other")
    on_thread = sa.select(other.c.key).where(other.c.thread_key == thread_key)
    running = on_thread.where(sa.text(f"other.{RUNNING}"))
    waiting = on_thread.where(sa.text(f"other.{QUEUED}")).order_by(other.c.background, other.c.key)
    return sa.func.coalesce(running.scalar_subquery(), waiting.limit(1).scalar_subquery())


_HEAD = sa.select(_head_of(sa.bindparam("thread")))
OUTLINE = sa.select(
    *(_c[name] for name in ("key", "thread_key", "status", "executor", "epoch", "turn")),
    *(_c[name] for name in ("background", "cancelling", "created_at")),
    (_head_of(_c.thread_key) == _c.key).label("first"),
)
_TENANT = sa.select(_c.tenant).where(sa.text(UNQUEUED)).order_by(_c.tenant).limit(1)
_NEXT_TENANT = _TENANT.where(_c.tenant > sa.bindparam("after"))
_HELD_UP = sa.select(_c.thread_key).where(sa.text(BEHIND), _c.thread_key > sa.bindparam("after"))
_HELD_UP = _HELD_UP.order_by(_c.thread_key).limit(CHECKED_AT_ONCE)
_HEADS = sa.select(_head_of(threads.c.key).label("key"))
_heads = _HEADS.where(threads.c.key.in_(sa.bindparam("threads", expanding=True))).subquery()
# Not a join, for which Postgres may read every run.
_AT_THE_FRONT = sa.select(_heads.c.key).where(
    sa.select(_c.behind).where(_c.key == _heads.c.key).scalar_subquery()
)


@dataclass(frozen=True, slots=True)
class RunOutline:
    """What the sweep and the queue need of a run."""

    key: int
    thread_key: int
    status: RunStatus
    executor: str | None
    epoch: int
    turn: int | None
    background: bool
    cancelling: bool
    created_at: int
    first: bool  # On its thread.


def head(db: sa.Connection, thread_key: int) -> int | None:
    """The key of the run that has this thread, or gets it next."""
    key: int | None = db.scalar(_HEAD, {"thread": thread_key})
    return key


def put_behind(db: sa.Connection, keys: Collection[int]) -> None:
    """Sweeps pass over these runs until `move_up`."""
    waiting = runs.update().where(_c.key.in_(keys), _c.status == "queued")
    db.execute(waiting.values(behind=True, turn=None))


def held_up_threads(db: sa.Connection, after: int) -> Sequence[int]:
    """The next few threads that have a run behind another. After the last comes the first."""
    found = db.scalars(_HELD_UP, {"after": after}).all()
    return found if found or not after else held_up_threads(db, 0)


def at_the_front(db: sa.Connection, thread_keys: Collection[int]) -> Sequence[int]:
    """Of the runs that were put behind on these threads, those that no longer are."""
    return db.scalars(_AT_THE_FRONT, {"threads": list(thread_keys)}).all()


def move_up(db: sa.Connection, keys: Collection[int]) -> None:
    db.execute(runs.update().where(_c.key.in_(keys)).values(behind=False))


def next_tenant(db: sa.Connection, after: str | None) -> str | None:
    """The next with runs that the queue has yet to be given. After the last comes the first."""
    tenant: str | None = None if after is None else db.scalar(_NEXT_TENANT, {"after": after})
    return db.scalar(_TENANT) if tenant is None else tenant


def give_turns(db: sa.Connection, tenant: str) -> Sequence[RunOutline]:
    """A tenant's next few runs for the queue. Those not `first` on their thread are put behind."""
    take_turns(db, "queue")
    unqueued = OUTLINE.where(sa.text(UNQUEUED), _c.tenant == tenant)
    unqueued = unqueued.order_by(_c.tenant, _c.key).limit(OFFERED_AT_ONCE)
    found = fetch.every(db, RunOutline, unqueued)
    if behind := [run.key for run in found if not run.first]:
        put_behind(db, behind)
    if new := [run.key for run in found if run.first and run.turn is None]:
        turns, turn = {}, _next_turn(db, tenant)
        for key in new:
            turns[key], turn = min(turn, LAST_TURN), _round_after(turn)
        numbered = runs.update().where(_c.key.in_(new), _c.status == "queued")
        db.execute(numbered.values(turn=sa.case(turns, value=_c.key)))
        same = OUTLINE.where(_c.key.in_([run.key for run in found]), _c.executor.is_(None))
        return fetch.every(db, RunOutline, same.order_by(_c.key))
    return found


def _round_after(turn: int) -> int:
    return turn + 2 - turn % 2


def _next_turn(db: sa.Connection, tenant: str) -> int:
    """The lowest turn starts first. An even one is a round, in which each tenant has one run.

    A tenant with nothing in the queue and nothing started from it takes the odd turn before the
    current round, and so the next place.
    """
    turns, its_own = sa.select(_c.turn).where(sa.text(TURN_TAKEN)).limit(1), _c.tenant == tenant
    front = db.scalar(turns.order_by(_c.turn))
    if front is None:  # The queue is empty, so the count starts again.
        db.execute(head_starts.delete())
    current_round = _round_after((front or 1) - 1)
    if last := db.scalar(turns.where(its_own).order_by(_c.tenant.desc(), _c.turn.desc())):
        return max(_round_after(last), current_round)
    has_a_place = sa.exists().where(sa.text(RUNNING), its_own, _c.background)
    if db.scalar(sa.select(has_a_place)):
        return current_round
    early = {"turn": current_round - 1}
    once = insert(db, head_starts).values(tenant=tenant, **early)
    once = once.on_conflict_do_update(
        index_elements=["tenant"], set_=early, where=head_starts.c.turn < early["turn"]
    )
    return db.scalar(once.returning(head_starts.c.turn)) or current_round


def is_full(db: sa.Connection, tenant: str, limit: int, arriving: int) -> bool:
    """Whether `limit` of a tenant's runs wait. `arriving` more may be in other transactions."""
    keys = sa.select(_c.key).where(sa.text(QUEUED), _c.tenant == tenant)
    oldest = keys.order_by(_c.tenant, _c.key).limit(1).scalar_subquery()
    newest = keys.order_by(_c.tenant.desc(), _c.key.desc()).limit(1).scalar_subquery()
    count = sa.select(sa.func.count()).select_from(keys.limit(limit).subquery())
    at_most = db.scalar(sa.select(newest - oldest + 1)) or 0
    if at_most + arriving < limit or (waiting := db.execute(count).scalar_one()) + arriving < limit:
        return False
    if waiting < limit:  # So close to it, one at a time.
        take_turns(db, f"queue/{tenant}")
        waiting = db.execute(count).scalar_one()
    return waiting >= limit


def depth_and_oldest(db: sa.Connection) -> tuple[int, int | None]:
    """How many runs wait, and when the oldest was made."""
    waiting = sa.select(sa.func.count(), sa.func.min(_c.key)).where(sa.text(QUEUED))
    depth, oldest = db.execute(waiting).one()
    return depth, db.scalar(sa.select(_c.created_at).where(_c.key == oldest))
