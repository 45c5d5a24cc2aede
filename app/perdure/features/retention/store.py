"""Removing what is old, a little in each transaction. Times are in milliseconds since 1970."""

from collections.abc import Sequence

import sqlalchemy as sa

from perdure.store import fetch, interrupts
from perdure.store import threads as thread_store
from perdure.store.audit import audit_log
from perdure.store.earlier_calls import UNSETTLED, earlier_calls
from perdure.store.rows import ThreadRow
from perdure.store.tables import run_events, runs, threads

RUNS_PER_BATCH = 50
THREADS_PER_BATCH = 10
ENTRIES_PER_BATCH = 1000

_callers = runs.alias("callers")
_roots = threads.alias("roots")


def remove_events(db: sa.Connection, before: int) -> int:
    """Of runs that ended before then. Returns how many runs lost theirs."""
    # Keys follow time, so the search starts at the oldest event and needs no index of its own.
    oldest = sa.select(sa.func.min(run_events.c.run_key)).correlate(None).scalar_subquery()
    query = sa.select(runs.c.key, runs.c.ended_at).where(
        runs.c.key >= oldest,
        runs.c.ended_at.is_not(None),
        sa.exists().where(run_events.c.run_key == runs.c.key),
        # A caller that is taken over reads its delegate's events again.
        ~sa.exists().where(_callers.c.key == runs.c.parent, _callers.c.ended_at.is_(None)),
    )
    first = db.execute(query.order_by(runs.c.key).limit(RUNS_PER_BATCH))
    if due := [key for key, ended_at in first if ended_at < before]:
        db.execute(run_events.delete().where(run_events.c.run_key.in_(due)))
    return len(due)


def remove_threads(db: sa.Connection, before: int) -> Sequence[ThreadRow]:
    """Those that have been idle since then, and wait for nobody. Returns them."""
    idle = sa.select(_roots).where(
        _roots.c.updated_at < before,
        _roots.c.parent.is_(None),
        ~interrupts.unsettled(_roots.c.tenant, _roots.c.id),
        ~sa.exists().where(earlier_calls.c.thread_key == _roots.c.key, sa.text(UNSETTLED)),
    )
    found = idle.limit(THREADS_PER_BATCH).with_for_update(skip_locked=True, of=_roots)
    keys = [thread.key for thread in fetch.every(db, ThreadRow, found)]
    # Asked again, since a run may have been admitted just before the lock was ours.
    removed = fetch.every(db, ThreadRow, idle.where(_roots.c.key.in_(keys))) if keys else []
    for thread in removed:
        thread_store.delete(db, thread.key)
    return removed


def remove_audit_entries(db: sa.Connection, before: int) -> int:
    first = sa.select(audit_log.c.key).order_by(audit_log.c.key).limit(ENTRIES_PER_BATCH)
    old = audit_log.c.key.in_(first.correlate(None)), audit_log.c.created_at < before
    return db.execute(audit_log.delete().where(*old)).rowcount
