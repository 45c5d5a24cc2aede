"""The transaction that gives a run to a replica."""

import sqlalchemy as sa

from perdure.run.start import Start, read_start
from perdure.store import queued, runs, threads
from perdure.store.rows import (
    RunRow,
)


def claim(db: sa.Connection, key: int, epoch: int, executor: str) -> Start | None:
    """None if the run has moved on since `epoch`, or it is not its turn."""
    run: RunRow | None = runs.by_key(db, key)
    if run is None or run.epoch != epoch:
        return None
    # A running run is fenced first, in the order in which its writer takes these locks.
    if run.status == "running" and not (run := runs.claim(db, run, executor)):
        return None
    thread = threads.lock(db, run.thread_key)
    if thread is None:
        return None
    if run.status != "running":
        if queued.head(db, thread.key) != key:
            return None
        if not (run := runs.claim(db, run, executor)):
            return None
    return read_start(db, run, thread)
