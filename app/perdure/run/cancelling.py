"""Asking a run to stop, and taking back what it has asked of people."""

import sqlalchemy as sa

from perdure.run import receipts
from perdure.store import delegations, interrupts, runs, threads
from perdure.store.rows import RunRow, ThreadRow
from perdure.store.tables import runs as table


def request_cancel(db: sa.Connection, key: int, yielding: bool) -> tuple[RunRow, ThreadRow] | None:
    """A running run is ended by its writer. A queued one is returned with its thread.

    With `yielding` a write in flight may end first, unless a plain cancellation comes too.
    """
    still_yields = ~table.c.cancelling | table.c.yielding if yielding else False
    if run := runs.update(db, key, runs.active, cancelling=True, yielding=still_yields):
        thread = threads.by_key(db, run.thread_key) if run.status == "queued" else None
        return (run, thread) if thread else None
    if (run := runs.by_key(db, key)) and run.status == "interrupted" and run.outcome:
        withdraw(db, run.thread_key, [asked["id"] for asked in run.outcome["interrupts"]])
    return None


def withdraw(db: sa.Connection, thread_key: int, ids: list[str]) -> None:
    """End a turn's wait, if any of these questions is still open."""
    thread = threads.lock(db, thread_key)
    if thread and interrupts.cancel_named(db, thread_key, ids):
        withdraw_questions(db, thread)
        threads.update(db, thread_key, waiting=None)


def withdraw_if_cancelled(db: sa.Connection, key: int, ids: list[str]) -> None:
    """For a cancellation that came while the run was ending."""
    if (run := runs.by_key(db, key)) and run.cancelling:
        withdraw(db, run.thread_key, ids)


def withdraw_questions(db: sa.Connection, thread: ThreadRow) -> None:
    """The delegates that waited for the answers will never go on."""
    interrupts.cancel_all(db, thread.key)
    if thread.parent is None:
        waiting = delegations.waiting_threads(db, thread.key)
        receipts.keep_for_unfinished_delegates(db, thread.key, waiting)
        for key in waiting:
            interrupts.cancel_all(db, key)
            threads.update(db, key, waiting=None)
