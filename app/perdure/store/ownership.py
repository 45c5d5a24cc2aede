"""Which replica has a run, and passing it to another."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa

from perdure.store.runs import active, update
from perdure.store.tables import ACTIVE, Row, runs


def needing_attention(db: sa.Connection, executor: str) -> Sequence[Row]:
    """This replica's runs, and those that nobody has, with whether each is `first` in its line."""
    return db.execute(_attention_query(), {"executor": executor}).all()


@cache
def _attention_query() -> sa.Executable:
    executor = sa.bindparam("executor", type_=sa.Text)
    other = runs.alias("other")
    ahead = sa.exists().where(
        other.c.thread_key == runs.c.thread_key,
        sa.text(f"other.{ACTIVE}"),
        (other.c.status == "running")
        | (sa.tuple_(other.c.background, other.c.key) < sa.tuple_(runs.c.background, runs.c.key)),
    )
    names = ("key", "status", "executor", "epoch", "background", "cancelling", "created_at")
    first = sa.case((runs.c.status == "running", True), else_=~ahead).label("first")
    query = sa.select(*(runs.c[name] for name in names), first).where(
        active,
        (runs.c.executor == executor) | (runs.c.executor.is_(None) & ~runs.c.enqueued),
    )
    return query.order_by(runs.c.key)


def mark_enqueued(db: sa.Connection, run: Row) -> None:
    update(db, run.key, runs.c.epoch == run.epoch, enqueued=True)


def release(db: sa.Connection, *where: Any, crashed: bool = False) -> None:
    """Leave runs to whoever comes next, and fence whoever had them."""
    values: dict[str, Any] = {"executor": None, "enqueued": False, "epoch": runs.c.epoch + 1}
    if crashed:
        values["crashes"] = runs.c.crashes + sa.case((runs.c.status == "running", 1), else_=0)
    db.execute(runs.update().where(active, *where).values(values))


def release_one(db: sa.Connection, key: int, epoch: int, crashed: bool = False) -> None:
    release(db, runs.c.key == key, runs.c.epoch == epoch, crashed=crashed)
