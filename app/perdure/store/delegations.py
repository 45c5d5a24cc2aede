"""The runs that a run has started."""

import sqlalchemy as sa

from perdure.core.errors import Conflict
from perdure.store import runs as run_store
from perdure.store.tables import Row, runs, threads


def thread_key(db: sa.Connection, caller: Row, thread_id: str) -> int | None:
    """Whoever may run the caller's thread reaches its delegates' threads through it."""
    mine = (threads.c.tenant == caller.tenant) & (threads.c.parent == caller.thread_key)
    key: int | None = db.scalar(sa.select(threads.c.key).where(mine, threads.c.id == thread_id))
    return key


def latest_run(db: sa.Connection, caller: Row, thread_id: str) -> Row | None:
    key = thread_key(db, caller, thread_id)
    return None if key is None else run_store.latest(db, key)


def hold_caller(db: sa.Connection, caller: Row) -> None:
    """Lock the caller's row, so that it cannot end without seeing the run that is being added."""
    if not run_store.update(
        db, caller.key, runs.c.epoch == caller.epoch, run_store.active, epoch=caller.epoch
    ):
        raise Conflict("The run that delegates has stopped.")


def cancel_below(db: sa.Connection, key: int) -> None:
    """Each is ended by its own writer, which then does the same."""
    db.execute(runs.update().where(run_store.active, runs.c.parent == key).values(cancelling=True))
