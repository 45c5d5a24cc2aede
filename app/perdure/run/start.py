"""What a replica reads before it drives a run."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from perdure.core.errors import Forbidden, PerdureError, RunFailed
from perdure.core.slots import Slot
from perdure.run import authority, receipts, stopping
from perdure.run.placement import Placement, place
from perdure.store import interrupts, ledger, log, messages, runs, waits
from perdure.store.ledger import ModelCall
from perdure.store.log import Entry
from perdure.store.rows import (
    InterruptRow,
    MessageRow,
    RunRow,
    ThreadRow,
)
from perdure.store.waits import Wait

FLOOR = Slot[int]("floor", lasts="thread")  # The first message that a run needs to load.
HOPELESS_CRASHES = 8  # By then even the attempts to fail the run have failed.


@dataclass(slots=True)
class Start:
    """All that a replica needs from the database to drive a run."""

    run: RunRow
    thread: ThreadRow
    branch: Sequence[MessageRow]
    interrupts: Sequence[InterruptRow]
    placement: Placement | None = None  # For a run that has not begun.
    checkpoint: str | None = None  # For one that has.
    entries: Sequence[Entry] = ()
    model_calls: Sequence[ModelCall] = ()
    refusal: PerdureError | None = None  # For one that must end without touching its thread.
    wait: Wait | None = None  # The call that it goes on with.
    wait_questions: Sequence[InterruptRow] = ()
    continued: Sequence[int] = ()  # The keys of the runs whose waits have led to it.
    earlier_steps: int = 0  # Of those runs.
    stopped: Sequence[Wait] = ()  # Waits of whose end the model has yet to hear.
    left_behind: Sequence[MessageRow] = ()  # News of waits, on the branch that it leaves.
    still_waiting: Sequence[Wait] = ()  # Only if it leaves a branch.


def read_start(db: sa.Connection, run: RunRow, thread: ThreadRow) -> Start:
    if run.crashes >= HOPELESS_CRASHES:
        receipts.keep_doubts_of_lost_run(db, run, thread)
        given_up = RunFailed("No server could continue this run.", code="run_crashed")
        return Start(run, thread, (), (), entries=log.entries(db, run.key)[-1:], refusal=given_up)
    if (checkpoint := log.checkpoint(db, run.key)) is None:
        placement = place(db, thread, [messages.from_body(body) for body in run.input or ()])
        if run.continues is not None:
            return beginning(db, run, thread, placement)
        try:  # Again, since others may have written while it was queued.
            placement = authority.permitted(db, thread, runs.owner_of(run), placement)
        except Forbidden as refusal:
            return Start(run, thread, (), (), refusal=refusal)
        return beginning(db, run, thread, placement)
    asked = interrupts.of_turn(db, thread.key, json.loads(checkpoint)["turn"])
    branch, entries = _branch(db, thread, thread.head), log.entries(db, run.key)
    start = Start(run, thread, branch, asked, checkpoint=checkpoint, entries=entries)
    start.model_calls = ledger.calls_of(db, run.key)
    return _with_wait(db, start)


def beginning(db: sa.Connection, run: RunRow, thread: ThreadRow, placement: Placement) -> Start:
    resumes = thread.waiting if run.continues is None else None
    asked = interrupts.of_turn(db, thread.key, resumes["turn"]) if resumes else ()
    start = Start(run, thread, _branch(db, thread, placement.anchor), asked, placement)
    if receipts.HAS_WAITED.stored_on(thread):
        left, _ = messages.parting(db, thread.key, thread.head, placement.anchor)
        if left and placement.has_user_message:
            kept = {row.body.get("tool_call_id") for row in start.branch}
            replaced = {row.body.get("tool_call_id") for row in left} - kept
            stopping.withdraw_replaced(db, thread.key, replaced, runs.owner_of(run))
        start.stopped = waits.find(db, thread_key=thread.key, status="stopped")
        start.still_waiting = waits.find(db, waits.is_open, thread_key=thread.key) if left else ()
        start.left_behind = [row for row in reversed(left) if row.body.get("late")]
    return _with_wait(db, start)


def _with_wait(db: sa.Connection, start: Start) -> Start:
    if start.run.continues is not None:
        start.continued = runs.continued(db, start.run.key)
        start.earlier_steps = ledger.steps_of(db, start.continued)
        for wait in waits.find(db, run_key=start.run.key, status="resumed"):
            start.wait, start.wait_questions = wait, interrupts.of_wait(db, wait.id)
    return start


def _branch(db: sa.Connection, thread: ThreadRow, head: int) -> Sequence[MessageRow]:
    return messages.branch(db, thread.key, head, floor=FLOOR.stored_on(thread) or 0)
