"""The transaction that gives a run to a replica."""

import sqlalchemy as sa

from perdure.run.start import Start, read_start
from perdure.store import queued, runs, threads
from perdure.store.rows import RunRow
from perdure.store.tables import advisory_lock


class NoPlace(Exception):
    """Rolls the claim back: runs that changed replicas hold places that the queue thinks free."""


def claim(
    db: sa.Connection, key: int, epoch: int, executor: str, places: int | None
) -> Start | None:
    """None if the run has moved on since `epoch`, or it is not its turn."""
    run: RunRow | None = runs.by_key(db, key)
    if run is None or run.epoch != epoch:
        return None
    takes_a_place = run.background and run.status == "queued"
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
    start = read_start(db, run, thread)
    if takes_a_place and places is not None:
        advisory_lock(db, "places")  # Last, since every such claim waits for it.
        if queued.places_taken(db) > places:
            raise NoPlace
    return start
