"""How a wait leaves its run: handed to the next, put back, or stopped without its result."""

from collections.abc import Container
from dataclasses import replace

import sqlalchemy as sa

from perdure.core.identity import User
from perdure.core.values import Json, now_ms
from perdure.run import receipts, wait_texts
from perdure.run.capability import Outcome
from perdure.run.failures import UNKNOWN
from perdure.run.results import doubt_about
from perdure.store import (
    audit,
    delegations,
    earlier_calls,
    interrupts,
    notices,
    runs,
    threads,
    waits,
)
from perdure.store.rows import RunRow, RunStatus
from perdure.store.tables import runs as table
from perdure.store.waits import Wait

CANCELLED = "its run was cancelled"
# A run that fails with one of these says nothing about its call, which is tried again.
PASSING = frozenset(
    {
        *("model_unavailable", "model_auth", "model_error", "unavailable"),
        *("configuration_error", "restrictions_unreadable", "internal_error"),
    }
)
MAX_FAILURES = 8
FIRST_RETRY_MS = 5000  # Each takes four times as long as the last, so together they span a day.


def stop_waits_of(db: sa.Connection, run_key: int, by: User | None) -> None:
    """For a run that has ended."""
    for wait in waits.find(db, waits.is_open, run_key=run_key, lock=True):
        stop(db, wait, CANCELLED, by)


def stop_delegate(
    db: sa.Connection, caller_thread: int, call: str, by: User | None = None
) -> list[str]:
    """Its caller no longer waits for it. Returns what its calls had done."""
    below = waits.of_delegate(db, caller_thread, call)
    done = [stop(db, wait, "its caller was stopped", by) for wait in below]
    if below:
        receipts.keep_for_unfinished_delegates(db, below[0].top, [below[0].thread_key])
    return done


def withdraw_replaced(
    db: sa.Connection, thread_key: int, call_ids: Container[object], by: User
) -> None:
    """Those of these calls that only wait for leave. Their request has been taken back."""
    for wait in waits.find(db, thread_key=thread_key, status="waiting", lock=True):
        if wait.call_id in call_ids and _only_asks(db, wait):
            stop(db, wait, "the message that asked for it was replaced", by)


def _only_asks(db: sa.Connection, wait: Wait) -> bool:
    if wait.intent and wait.intent["effect"] == "durable":
        return False
    return all(_only_asks(db, below) for below in waits.of_delegate(db, wait.thread_key, wait.id))


def stop(db: sa.Connection, wait: Wait, cause: str, by: User | None = None) -> str:
    """The thread's next run tells the model. Returns what the call had done."""
    run, intent = runs.by_key(db, wait.run_key), wait.intent
    assert run is not None
    done = [wait_texts.progress(intent), *stop_delegate(db, wait.thread_key, wait.id, by)]
    if intent:
        receipts.keep_if_partly_done(db, wait.top, intent)
    if intent and receipts.is_in_doubt(intent):
        doubt = doubt_about(wait.call, intent) | {"requester": run.owner, "run_id": run.id}
        earlier_calls.add(db, wait.top, [doubt], "unknown")
        done.append(UNKNOWN)
    summary = " ".join(filter(None, done))
    began = "The call was stopped" if intent else "The tool did not run"
    news = f"{began}: {cause}. {summary}".rstrip()
    waits.update(db, wait, status="stopped", due_at=None, intent=intent, news=news)
    for interrupt_id in interrupts.cancel_of_wait(db, wait.id, by):
        if by:
            audit.record(db, by, "approval.withdraw", interrupt_id, agent=run.agent)
    if by:
        audit.record(db, by, "wait.cancel", wait.id, tool=wait.tool, runId=run.id)
    end_if_nothing_waits(db, run.thread_key, "cancelled")
    tell_caller(db, wait)
    return summary and f"{wait.tool}: {summary}"


def hand_over(db: sa.Connection, wait: Wait, run: RunRow) -> None:
    waits.update(db, wait, status="resumed", run_key=run.key, due_at=None)
    end_if_nothing_waits(db, wait.thread_key, "completed")


def tell_caller(db: sa.Connection, wait: Wait) -> str | None:
    """Have the call that delegated to this one's thread looked at. Returns that call's id."""
    if wait.thread_key == wait.top or not (thread := threads.by_key(db, wait.thread_key)):
        return None
    waits.hold(db, thread.id)
    waits.make_due(db, waits.c.id == thread.id)
    return thread.id


def end_if_nothing_waits(db: sa.Connection, thread_key: int, status: RunStatus) -> None:
    """A run is `waiting` for as long as a call that it left is."""
    has_wait = sa.exists().where(waits.c.run_key == table.c.key, waits.is_open)
    ended = table.update().where(table.c.thread_key == thread_key, table.c.status == "waiting")
    ended = ended.where(~has_wait).values(status=status)
    for key, parent in db.execute(ended.returning(table.c.key, table.c.parent)).all():
        if status == "cancelled" and parent is None:  # Otherwise the run that goes on will tell.
            notices.tell_of_run(db, "run.cancelled", key)


def settle_waits(
    db: sa.Connection, run: RunRow, outcome: Outcome, intents: dict[str, Json]
) -> None:
    """In a run's last commit. A new message that displaces it ends no wait, but a Stop does."""
    stopped = delegations.is_stopped(db, run.key)
    for wait in waits.find(db, waits.is_open, run_key=run.key, lock=True):
        if wait.status == "resumed":
            wait = replace(wait, intent=intents.get(wait.call_id, wait.intent))
        if stopped or (run.status == "queued" and outcome.status == "cancelled"):
            stop(db, wait, CANCELLED)
        elif wait.status == "resumed":
            _put_back(db, wait, outcome)
    if run.parent is None or not waits.find(db, waits.is_open, thread_key=run.thread_key):
        end_if_nothing_waits(db, run.thread_key, "cancelled" if stopped else "completed")


def _put_back(db: sa.Connection, wait: Wait, outcome: Outcome) -> None:
    """For a call with which its run could not go on."""
    error = outcome.error
    if outcome.status == "cancelled":
        waits.update(db, wait, status="waiting", intent=wait.intent, due_at=waits.NOW)
    elif error and error["code"] in PASSING and wait.failures < MAX_FAILURES:
        later = now_ms() + FIRST_RETRY_MS * 4**wait.failures
        values = {"intent": wait.intent, "failures": wait.failures + 1}
        waits.update(db, wait, status="waiting", due_at=later, **values)
    else:
        cause = f"its run failed. {error['message']}" if error else "its run reached a limit"
        stop(db, wait, cause.rstrip("."))
