"""Ending a run that no replica drives. It never has its thread, and writes nothing there."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import sqlalchemy as sa

from perdure.core.events import Event
from perdure.core.identity import User
from perdure.core.values import now_ms
from perdure.run import events
from perdure.run.cancelling import withdraw_answered_by
from perdure.run.capability import Outcome
from perdure.run.checkpoint import Checkpoint
from perdure.run.ending import finish, tell_of_ending
from perdure.run.equipping import Equipper
from perdure.run.journal import Journal, RunLog
from perdure.run.record import Record
from perdure.store import interrupts, log, notices, runs, threads
from perdure.store.database import Database
from perdure.store.log import Batch
from perdure.store.rows import RunRow, ThreadRow
from perdure.store.tables import runs as table


class RunOnThread(NamedTuple):
    run: RunRow
    thread: ThreadRow


class _QueuedLog(RunLog):
    """The journal writes only for running runs, so this has a transaction of its own."""

    def __init__(self, journal: Journal, database: Database, run: RunRow) -> None:
        super().__init__(journal, run, 0)
        self._database = database
        self.written = False

    def emit(self, event: Event) -> None:
        self._append({**event, "timestamp": now_ms()})

    async def commit(self) -> None:
        self.written = await self._database.write_retrying(_write_if_queued, self.batch)


def _write_if_queued(db: sa.Connection, batch: Batch) -> bool:
    threads.lock(db, batch.thread_key)  # Before the run's row, as a claim does.
    if not runs.update(db, batch.run_key, table.c.status == "queued", **batch.run, input=None):
        return False
    log.append(db, batch.run_key, batch.events)
    if batch.notice:
        db.execute(batch.notice.table.insert(), batch.notice.rows)
    for query in batch.queries:
        query(db)
    return True


def _if_queued(db: sa.Connection, key: int) -> RunOnThread | None:
    run = runs.by_key(db, key)
    if run and run.status == "queued" and (thread := threads.by_key(db, run.thread_key)):
        return RunOnThread(run, thread)
    return None


def delete_thread(db: sa.Connection, thread: ThreadRow, by: User) -> list[RunOnThread]:
    """Returns the runs that this ends, with those of its delegates."""
    found = runs.unfinished_under(db, thread.key)
    theirs = {key: threads.by_key(db, key) for key in {run.thread_key for run in found}}
    if notices.wanted(db, "approval.resolved", "run.cancelled"):
        interrupts.cancel_on(db, threads.fence(db, thread.key), by)
        cut_short = sa.select(table.c.key).where(
            table.c.thread_key == thread.key,
            table.c.parent.is_(None),
            table.c.status.in_(["queued", "running", "waiting"]),
        )
        for key in db.scalars(cut_short).all():
            notices.tell_of_run(db, "run.cancelled", key)
    threads.delete(db, thread.key)
    return [RunOnThread(run, its) for run in found if (its := theirs[run.thread_key])]


class UnstartedRuns:
    def __init__(self, database: Database, equipper: Equipper, journal: Journal) -> None:
        self._database, self._equipper, self._journal = database, equipper, journal

    async def cancel(self, key: int, by: User | None) -> RunRow | None:
        """End a queued run, in one transaction. None if it is not queued, or no longer."""
        if not (found := await self._database.read(_if_queued, key)):
            return None
        record, queued_log = self._record(found)
        record.emit(events.run_started(found.thread.id, found.run.id))
        record.also(partial(withdraw_answered_by, run=found.run, by=by))
        await finish(record, self._equipper.observers(record), Outcome("cancelled"))
        return found.run if queued_log.written else None

    async def tell_of_deletion(self, deleted: Sequence[RunOnThread]) -> None:
        """A run that a replica drives is left to its worker."""
        for each in deleted:
            if each.run.status == "queued" or each.run.executor is None:
                record, _ = self._record(each)
                await tell_of_ending(self._equipper.observers(record), Outcome("cancelled"))

    def _record(self, of: RunOnThread) -> tuple[Record, _QueuedLog]:
        queued_log = _QueuedLog(self._journal, self._database, of.run)
        return Record(of.run, of.thread, queued_log, Checkpoint(now_ms(), of.run.key)), queued_log
