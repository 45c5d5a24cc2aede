"""Ending a run that is still queued. It never has its thread, and writes nothing there."""

from typing import TYPE_CHECKING

import sqlalchemy as sa

from perdure.core.values import Json, now_ms
from perdure.run import events
from perdure.run.capability import Outcome
from perdure.run.checkpoint import Checkpoint
from perdure.run.ending import finish
from perdure.run.journal import RunLog
from perdure.run.opening import observe
from perdure.run.run import Run
from perdure.store import log, runs
from perdure.store.log import Batch
from perdure.store.tables import Row
from perdure.store.tables import runs as table

if TYPE_CHECKING:
    from perdure.cluster.runtime import Runtime


class _QueuedLog(RunLog):
    """The journal writes only for running runs, so this has a transaction of its own."""

    def __init__(self, runtime: "Runtime", run: Row) -> None:
        super().__init__(runtime.journal, run, 0)
        self._database = runtime.database

    def emit(self, event: Json) -> None:
        self._append({**event, "timestamp": now_ms()})

    async def commit(self) -> None:
        await self._database.insist(_write_if_queued, self.batch)


def _write_if_queued(db: sa.Connection, batch: Batch) -> None:
    """If a replica has claimed the run meanwhile, that one ends it."""
    if runs.update(db, batch.run_key, table.c.status == "queued", **batch.run, input=None):
        log.append(db, batch.run_key, batch.events)
        for query in batch.queries:
            query(db)


async def end_unstarted(runtime: "Runtime", row: Row, thread: Row, outcome: Outcome) -> None:
    run = Run(runtime, row, thread, _QueuedLog(runtime, row), Checkpoint(now_ms(), row.key))
    run.emit(events.run_started(thread.id, row.id))
    await observe(run)
    await finish(run, outcome)
