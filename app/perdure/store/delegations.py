"""The runs that a run has started."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from perdure.core.errors import Conflict
from perdure.store import fetch
from perdure.store import runs as run_store
from perdure.store.rows import DescribedRun, RunRow
from perdure.store.tables import runs, threads


def thread_key(db: sa.Connection, caller: RunRow, thread_id: str) -> int | None:
    """Whoever may run the caller's thread reaches its delegates' threads through it."""
    mine = (threads.c.tenant == caller.tenant) & (threads.c.parent == caller.thread_key)
    key: int | None = db.scalar(sa.select(threads.c.key).where(mine, threads.c.id == thread_id))
    return key


def latest_run(db: sa.Connection, caller: RunRow, thread_id: str) -> DescribedRun | None:
    key = thread_key(db, caller, thread_id)
    return None if key is None else run_store.latest(db, key)


def hold_caller(db: sa.Connection, caller: RunRow) -> None:
    """Lock the caller's row, so that it cannot end without seeing the run that is being added."""
    if not run_store.update(
        db, caller.key, runs.c.epoch == caller.epoch, run_store.active, epoch=caller.epoch
    ):
        raise Conflict("The run that delegates has stopped.")


def cancel_below(db: sa.Connection, key: int) -> None:
    """Each is ended by its own writer, which then does the same."""
    query = runs.update().where(run_store.active, runs.c.parent == key)
    db.execute(query.values(cancelling=True, yielding=False))


def is_stopped(db: sa.Connection, key: int) -> bool:
    """Whether this run was cancelled, and not just to make way for a new message."""
    row = db.execute(sa.select(runs.c.cancelling, runs.c.yielding).where(runs.c.key == key)).first()
    return bool(row and row.cancelling and not row.yielding)


def yield_below(db: sa.Connection, key: int) -> bool:
    """Whether this run is yielding. If so, its delegates are asked to do the same."""
    if not db.scalar(sa.select(runs.c.yielding).where(runs.c.key == key)):
        return False
    query = runs.update().where(run_store.active, runs.c.parent == key, ~runs.c.cancelling)
    db.execute(query.values(cancelling=True, yielding=True))
    return True


def unfinished(db: sa.Connection, root: int) -> Sequence[RunRow]:
    """The runs of all the delegates under a thread that have not ended."""
    query = sa.select(runs).join_from(runs, threads)
    return fetch.every(db, RunRow, query.where(threads.c.root == root, run_store.active))


def threads_below(db: sa.Connection, root: int, run_keys: Collection[int | None]) -> list[int]:
    """The threads of the delegates that these runs started, at any depth."""
    query = sa.select(runs.c.key, runs.c.parent, runs.c.thread_key).join_from(runs, threads)
    callers, found = set(run_keys), {}
    for run in db.execute(query.where(threads.c.root == root).order_by(runs.c.key)):
        if run.parent in callers:
            callers.add(run.key)
            found[run.thread_key] = True
    return list(found)


def callers(db: sa.Connection, root: int) -> set[int | None]:
    """The keys of the runs that have delegated, on a thread or below it."""
    query = sa.select(runs.c.parent).join_from(runs, threads).where(threads.c.root == root)
    return set(db.scalars(query.distinct()))


def waiting_threads(db: sa.Connection, root: int) -> list[int]:
    query = sa.select(threads.c.key).where(threads.c.root == root, threads.c.waiting.is_not(None))
    return list(db.scalars(query))
