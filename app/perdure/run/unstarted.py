"""Ending a run that is still queued. It never has its thread, and writes nothing there."""

import sqlalchemy as sa

from perdure.core.events import Event
from perdure.core.values import now_ms
from perdure.run import events
from perdure.run.capability import Outcome
from perdure.run.checkpoint import Checkpoint
from perdure.run.ending import finish
from perdure.run.equipping import Equipper
from perdure.run.journal import Journal, RunLog
from perdure.run.record import Record
from perdure.store import log, runs
from perdure.store.database import Database
from perdure.store.log import Batch
from perdure.store.rows import (
    RunRow,
    ThreadRow,
)
from perdure.store.tables import runs as table


class _QueuedLog(RunLog):
    """The journal writes only for running runs, so this has a transaction of its own."""

    def __init__(self, journal: Journal, database: Database, run: RunRow) -> None:
        super().__init__(journal, run, 0)
        self._database = database

    def emit(self, event: Event) -> None:
        self._append({**event, "timestamp": now_ms()})

    async def commit(self) -> None:
        await self._database.write_retrying(_write_if_queued, self.batch)


def _write_if_queued(db: sa.Connection, batch: Batch) -> None:
    """If a replica has claimed the run meanwhile, that one ends it."""
    if runs.update(db, batch.run_key, table.c.status == "queued", **batch.run, input=None):
        log.append(db, batch.run_key, batch.events)
        for query in batch.queries:
            query(db)


async def end_unstarted(
    equipper: Equipper, journal: Journal, row: RunRow, thread: ThreadRow, outcome: Outcome
) -> None:
    queued_log = _QueuedLog(journal, equipper.database, row)
    record = Record(row, thread, queued_log, Checkpoint(now_ms(), row.key))
    record.emit(events.run_started(thread.id, row.id))
    await finish(record, equipper.observers(record), outcome)
