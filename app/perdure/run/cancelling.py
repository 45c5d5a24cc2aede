"""Asking a run to stop, and taking back what it has asked of people."""

import sqlalchemy as sa

from perdure.core.identity import User
from perdure.run import receipts
from perdure.run.stopping import CANCELLED, stop, stop_waits_of
from perdure.store import audit, delegations, interrupts, runs, threads, waits
from perdure.store.rows import RunRow, ThreadRow
from perdure.store.tables import runs as table

_between_runs = waits.c.status.in_(["waiting", "ready"])


def request_cancel(db: sa.Connection, key: int, yielding: bool, by: User | None = None) -> None:
    """For a run that has started. Its writer ends it, unless it has ended in questions or waits.

    With `yielding` a write in flight may end first, unless a plain cancellation comes too.
    """
    still_yields = ~table.c.cancelling | table.c.yielding if yielding else False
    if runs.update(db, key, runs.active, cancelling=True, yielding=still_yields):
        return
    if not yielding:
        stop_waits_of(db, key, by)
    if (run := runs.by_key(db, key)) and run.status == "interrupted" and run.outcome:
        withdraw(db, run.thread_key, [asked["id"] for asked in run.outcome["interrupts"]], by)


def withdraw_answered_by(db: sa.Connection, run: RunRow, by: User | None) -> None:
    """A run that is cancelled before it starts will never act on the answers that it brought."""
    withdraw(db, run.thread_key, interrupts.reopen_answered_by(db, run.thread_key, run.key), by)


def withdraw(db: sa.Connection, thread_key: int, ids: list[str], by: User | None = None) -> None:
    """End a turn's wait, if any of these questions is still open."""
    if not ids or (thread := threads.by_key(db, thread_key)) is None:
        return
    top = threads.lock(db, thread.top)
    if top is None or not (still_open := interrupts.cancel_named(db, thread_key, ids, by)):
        return
    if by:
        for interrupt_id in still_open:
            audit.record(db, by, "approval.withdraw", interrupt_id, agent=thread.agent)
    if thread.parent is not None and top.waiting:  # A delegate's questions are its caller's too.
        thread = top
    withdraw_questions(db, thread, by)
    threads.update(db, thread.key, waiting=None)


def abandon_work(db: sa.Connection, thread: ThreadRow, by: User | None) -> list[int]:
    """Take back a thread's questions and waits. Returns its runs, for the caller to cancel."""
    withdraw(db, thread.key, [asked.id for asked in interrupts.unanswered(db, thread.key)], by)
    for wait in waits.find(db, _between_runs, thread_key=thread.key, lock=True):
        stop(db, wait, CANCELLED, by)
    return [run.key for run in runs.unfinished(db, thread.tenant, thread_key=thread.key)]


def withdraw_asked_by(db: sa.Connection, by: User, **equal: object) -> None:
    """The questions and waits of this tenant's runs that have these values."""
    for asked in interrupts.asked_by(db, by.tenant, **equal):
        withdraw(db, asked.thread_key, [asked.id], by)
    theirs = sa.exists().where(
        table.c.key == waits.c.run_key, *(table.c[n] == v for n, v in equal.items())
    )
    for wait in waits.find(db, theirs, _between_runs, tenant=by.tenant):
        stop_waits_of(db, wait.run_key, by)


def withdraw_if_cancelled(db: sa.Connection, key: int, ids: list[str]) -> None:
    """For a cancellation that came while the run worked, or was ending."""
    if (run := runs.by_key(db, key)) is None:
        return
    asked = interrupts.named(db, run.thread_key, ids)
    if run.cancelling:
        withdraw(db, run.thread_key, ids)
    elif any(row.withdrawn for row in asked) and (thread := threads.lock(db, run.thread_key)):
        withdraw_questions(db, thread)
        threads.update(db, thread.key, waiting=None)


def withdraw_questions(db: sa.Connection, thread: ThreadRow, by: User | None = None) -> None:
    """The delegates that waited for the answers will never go on."""
    interrupts.cancel_all(db, thread.key, by)
    if thread.parent is None:
        waiting = delegations.waiting_threads(db, thread.key)
        if waiting:  # Those under a waiting call ask on its behalf, and not on this turn's.
            waiting = [key for key in waiting if not _is_under_wait(db, key)]
        receipts.keep_for_unfinished_delegates(db, thread.key, waiting)
        for key in waiting:
            interrupts.cancel_all(db, key, by)
            threads.update(db, key, waiting=None)
            for wait in waits.find(db, _between_runs, thread_key=key):
                stop(db, wait, "its caller was stopped", by)


def _is_under_wait(db: sa.Connection, thread_key: int) -> bool:
    thread = threads.by_key(db, thread_key)
    if thread is None or thread.parent is None:
        return False
    return bool(waits.find(db, waits.is_open, id=thread.id)) or _is_under_wait(db, thread.parent)
