"""What a replica reads before it drives a run."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from perdure.core.values import Json, dumps, now_ms
from perdure.runs.placement import Placement, place
from perdure.store import delegations, interrupts, log, messages, runs
from perdure.store.log import Entry
from perdure.store.tables import Row

HOPELESS_CRASHES = 8  # By then even the attempts to fail the run have failed.


@dataclass(slots=True)
class Start:
    """All that a replica needs from the database to drive a run."""

    run: Row
    thread: Row
    branch: Sequence[Row]
    interrupts: Sequence[Row]
    placement: Placement | None = None  # For a run that has not begun.
    checkpoint: str | None = None  # For one that has.
    entries: Sequence[Entry] = ()


def read_start(db: sa.Connection, run: Row, thread: Row) -> Start | None:
    key = run.key
    if run.crashes >= HOPELESS_CRASHES:
        _give_up(db, run)
        return None
    if (checkpoint := log.checkpoint(db, key)) is None:
        incoming = [messages.from_body(body) for body in run.input]
        return beginning(db, run, thread, place(db, thread, incoming))
    asked = interrupts.of_turn(db, thread.key, _turn(checkpoint))
    branch = _branch(db, thread, thread.head)
    return Start(run, thread, branch, asked, checkpoint=checkpoint, entries=log.entries(db, key))


def _give_up(db: sa.Connection, run: Row) -> None:
    error = {"code": "run_crashed", "message": "No server could continue this run, or end it."}
    last = max((entry.seq for entry in log.entries(db, run.key)), default=0)
    log.append(db, run.key, [Entry(last + 1, "RUN_ERROR", dumps({"type": "RUN_ERROR", **error}))])
    runs.update(db, run.key, status="failed", outcome={"error": error}, ended_at=now_ms())
    delegations.cancel_below(db, run.key)


def _turn(checkpoint: str) -> int:
    body: Json = json.loads(checkpoint)
    return int(body["turn"])


def beginning(db: sa.Connection, run: Row, thread: Row, placement: Placement) -> Start:
    asked = interrupts.of_turn(db, thread.key, thread.waiting["turn"]) if thread.waiting else ()
    return Start(run, thread, _branch(db, thread, placement.anchor), asked, placement)


def _branch(db: sa.Connection, thread: Row, head: int) -> Sequence[Row]:
    return messages.branch(db, thread.key, head, floor=(thread.carry or {}).get("floor", 0))
