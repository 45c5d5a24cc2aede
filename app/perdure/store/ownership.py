"""Which replica has a run, and passing it to another."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from perdure.store import fetch
from perdure.store.queued import OUTLINE, RunOutline
from perdure.store.replica_agents import Need
from perdure.store.rows import RunRow
from perdure.store.runs import active
from perdure.store.tables import AWAITING, QUEUED, RUNNING, distinct, runs

_c = runs.c
_mine = _c.executor == sa.bindparam("executor")
_unqueued = ~_c.enqueued & _c.awaits.is_(None)
_NEEDING_ATTENTION = sa.union_all(
    OUTLINE.where(sa.text(RUNNING), _mine | (_c.executor.is_(None) & (_unqueued | _c.cancelling))),
    OUTLINE.where(sa.text(QUEUED), _mine, ~_c.blocked),
)
_AWAITED = distinct(_c.awaits, AWAITING)


def needing_attention(db: sa.Connection, executor: str) -> Sequence[RunOutline]:
    """This replica's runs, and started ones that nobody has."""
    found = fetch.every(db, RunOutline, _NEEDING_ATTENTION, {"executor": executor})
    return sorted(found, key=lambda run: run.key)


def _unchanged(offered: Sequence[RunOutline]) -> sa.ColumnElement[bool]:
    same_epoch = _c.epoch == sa.case({run.key: run.epoch for run in offered}, value=_c.key)
    return _c.key.in_([run.key for run in offered]) & same_epoch


def mark_enqueued(db: sa.Connection, offered: Sequence[RunOutline]) -> None:
    db.execute(runs.update().where(_unchanged(offered)).values(enqueued=True))


def release(db: sa.Connection, *where: Any, crashed: bool = False, **instead: Any) -> int:
    """Leave runs to whoever comes next, and fence whoever had them. Returns how many."""
    values: dict[str, Any] = {"executor": None, "enqueued": False, "epoch": _c.epoch + 1}
    values |= {"blocked": False, "awaits": None}
    if crashed:
        values["crashes"] = _c.crashes + sa.case((_c.status == "running", 1), else_=0)
    return db.execute(runs.update().where(active, *where).values(values | instead)).rowcount


def release_each(db: sa.Connection, offered: Sequence[RunOutline]) -> int:
    return release(db, _unchanged(offered))


def release_one(db: sa.Connection, key: int, epoch: int, crashed: bool = False) -> None:
    release(db, _c.key == key, _c.epoch == epoch, crashed=crashed)


def count_crash(db: sa.Connection, key: int, epoch: int) -> None:
    db.execute(runs.update().where(_c.key == key, _c.epoch == epoch).values(crashes=_c.crashes + 1))


def hand_to(db: sa.Connection, run: RunRow, executor: str) -> None:
    """That replica's next sweep starts it."""
    release(db, _c.key == run.key, _c.epoch == run.epoch, executor=executor, priority=None)


def is_with(db: sa.Connection, key: int, executor: str) -> bool:
    run = db.execute(sa.select(_c.executor, _c.status).where(_c.key == key)).first()
    return run is not None and run.executor == executor and run.status in ("queued", "running")


def set_aside(db: sa.Connection, run: RunRow, need: Need) -> None:
    """It stays out of the queue until `release_awaiting` for that need."""
    release(db, _c.key == run.key, _c.epoch == run.epoch, awaits=str(need), priority=None)


def awaited_agents(db: sa.Connection) -> Sequence[Need]:
    return [Need.parse(text) for text in db.scalars(_AWAITED)]


def release_awaiting(db: sa.Connection, need: Need, limit: int) -> None:
    theirs = sa.select(_c.key).where(sa.text(AWAITING), _c.awaits == str(need))
    oldest = theirs.order_by(_c.awaits, _c.key).limit(limit).correlate(None)
    release(db, _c.key.in_(oldest), _c.awaits == str(need))


def working_delegates(db: sa.Connection, key: int) -> Sequence[RunRow]:
    below = fetch.every(db, RunRow, runs.select().where(_c.parent == key))
    return [run for run in below if run.status in ("queued", "running")]
