"""Which replicas are alive, on the database's clock."""

import json
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from perdure.store import ledger, replica_agents
from perdure.store.ownership import release
from perdure.store.runs import active
from perdure.store.tables import (
    RESERVED,
    RUNNING,
    among,
    checkpoints,
    clock,
    distinct,
    insert,
    replicas,
    runs,
)
from perdure.store.tables import ledger as model_calls

CHANNEL = "perdure"
_running = sa.text(f"runs.{RUNNING}")
_KNOWN = sa.union(
    sa.select(replicas.c.id),
    sa.select(runs.c.executor).where(_running),
    distinct(runs.c.executor, RESERVED),
    distinct(model_calls.c.executor, RUNNING),
).subquery()
_OTHERS = sa.select(_KNOWN.c.id).where(_KNOWN.c.id != sa.bindparam("executor"))


def beat(db: sa.Connection, executor: str) -> int:
    """Returns the number of replicas."""
    now = {"seen_at": clock(db)}
    row = insert(db, replicas).values(id=executor, **now)
    db.execute(row.on_conflict_do_update(index_elements=["id"], set_=now))
    return db.execute(sa.select(sa.func.count()).select_from(replicas)).scalar_one()


def dead(db: sa.Connection, executor: str, lease_seconds: float | None) -> list[str]:
    """Without a lease, every replica but this one."""
    query = _OTHERS if lease_seconds is None else _silent(clock(db), lease_seconds)
    return list(db.scalars(query, {"executor": executor}))


@lru_cache
def _silent(now: sa.ColumnElement[int], lease_seconds: float) -> sa.Select[Any]:
    fresh = replicas.c.seen_at > now - round(lease_seconds * 1000)
    return _OTHERS.where(_KNOWN.c.id.not_in(sa.select(replicas.c.id).where(fresh)))


def release_runs(db: sa.Connection, executors: list[str], crashed: bool) -> None:
    # A frozen replica may hold a row until its transaction is ended; the next sweep gets it.
    theirs = sa.select(runs.c.key).where(runs.c.executor.in_(executors), active)
    unlocked = theirs.with_for_update(skip_locked=crashed, key_share=True).correlate(None)
    if crashed and (suspects := _suspects(db, executors)):
        release(db, runs.c.key.in_(unlocked), among(db, runs.c.key, suspects), crashed=True)
        crashed = False
    release(db, runs.c.key.in_(unlocked), crashed=crashed)
    ledger.lose(db, executors)


def _suspects(db: sa.Connection, executors: list[str]) -> list[int]:
    """Runs caught in a call, having finished nothing since an earlier crash.

    They alone answer for this one, or a deadly tool would fail every run that is beside it.
    """
    query = sa.select(checkpoints).join_from(runs, checkpoints)
    found = db.execute(query.where(runs.c.executor.in_(executors), _running, runs.c.crashes > 0))
    return [row.run_key for row in found if json.loads(row.body)["started"]]


def end_transactions(db: sa.Connection, executors: list[str]) -> None:
    """The idle timeout misses a session that froze between preparing and running a statement."""
    db.exec_driver_sql("SET LOCAL ROLE NONE")  # The sessions belong to the role that logged in.
    query = sa.text(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
        "WHERE application_name = ANY(:names) AND usename = session_user AND xact_start IS NOT NULL"
    )
    db.execute(query, {"names": executors})


def others(db: sa.Connection, executor: str) -> set[str]:
    """The living, and the dead that have yet to be forgotten."""
    return set(db.scalars(sa.select(replicas.c.id).where(replicas.c.id != executor)))


def forget(db: sa.Connection, executors: list[str]) -> None:
    replica_agents.note_leaving(db, executors)
    db.execute(replicas.delete().where(replicas.c.id.in_(executors)))


def retire(db: sa.Connection, executor: str) -> None:
    """The row stays, stale, so that another replica collects its queue."""
    release_runs(db, [executor], crashed=False)
    db.execute(replicas.update().where(replicas.c.id == executor).values(seen_at=0))


def succeed_all(db: sa.Connection, executor: str) -> None:
    """For the only server: release every run, those that wait in a queue included."""
    gone = dead(db, executor, None)
    release_runs(db, gone, crashed=True)
    release(db, runs.c.executor.is_(None))
    forget(db, gone)


def notify(db: sa.Connection, payload: str) -> None:
    db.execute(sa.select(sa.func.pg_notify(CHANNEL, payload)))
