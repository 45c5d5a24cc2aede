"""A run's last commit: the history made whole, its status, and its one terminal event."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import cast

import sqlalchemy as sa

from perdure.core.errors import PerdureError
from perdure.core.events import (
    Event,
    EventType,
    RunError,
    RunFinished,
    RunOutcome,
)
from perdure.core.values import Json, now_ms
from perdure.core.webhooks import NoticeType
from perdure.run import events, receipts, resume, stopping
from perdure.run.cancelling import withdraw_if_cancelled, withdraw_questions
from perdure.run.capability import Capability, Outcome
from perdure.run.context import derived_id
from perdure.run.options import METADATA
from perdure.run.questions import question_row
from perdure.run.record import Record
from perdure.run.results import settle_calls
from perdure.run.step import keep_partial
from perdure.store import delegations, interrupts, notices, runs
from perdure.store.rows import (
    StoredOutcome,
    Waiting,
)

logger = logging.getLogger("perdure")

CAUSES = {"cancelled": "the run was cancelled", "failed": "the run failed"}


def failure(error: Exception) -> Outcome:
    if isinstance(error, PerdureError):
        return Outcome("failed", error={"code": error.code, "message": error.message})
    logger.error("A run failed.", exc_info=error)
    message = f"The run failed with {type(error).__name__}. The server's log has the details."
    return Outcome("failed", error={"code": "internal_error", "message": message})


async def finish(record: Record, capabilities: Sequence[Capability], outcome: Outcome) -> None:
    """Every run ends here, whether or not it began."""
    keep_partial(record)
    may_have_delegates = record.checkpoint.started or record.row.crashes or record.earlier_events
    if may_have_delegates:
        record.also(partial(delegations.cancel_below, key=record.row.key))
    waits = bool(outcome.interrupts or outcome.pending_calls)
    if not (waits or record.stands_aside):
        _keep_unheard_receipts(record)
        settle_calls(record, CAUSES.get(outcome.status, "the run ended first"))
    if record.checkpoint.paused or record.row.continues or outcome.status == "waiting":
        intents = dict(record.checkpoint.intents)
        record.also(
            partial(stopping.settle_waits, run=record.row, outcome=outcome, intents=intents)
        )
    await tell_of_ending(capabilities, outcome)
    if waits:
        _leave_waiting(record, outcome)
    elif record.answers:
        record.also(partial(withdraw_questions, thread=record.thread))
    if record.row.parent is not None:
        if outcome.status in CAUSES or "stopReason" in record.metadata:
            top, own = record.thread.top, [record.thread.key]
            record.also(lambda db: receipts.keep_for_unfinished_delegates(db, top, own))
        else:
            record.also(lambda db: receipts.keep_if_unheard(db, record.row.key, record.thread))
    for closer in record.open_items.closers():
        record.emit(closer)
    if outcome.interrupts and record.state:
        record.emit({"type": EventType.STATE_SNAPSHOT, "snapshot": record.state})
    if outcome.interrupts or record.snapshot_at_end or _has_failed_call(record):
        record.snapshot()
    record.emit(_terminal_event(record, outcome))
    record.save()
    record.log.batch.checkpoint = None  # Nothing will go on from here.
    record.log.batch.run.update(
        status=outcome.status,
        outcome=_summary(record, outcome),
        ended_at=now_ms(),
    )
    record.log.batch.notice = _notice(record, outcome)
    await record.log.commit()


def _notice(record: Record, outcome: Outcome) -> notices.Notice | None:
    subscriber, kind = record.log.subscriber, cast(NoticeType, f"run.{outcome.status}")
    if subscriber is None or record.row.parent is not None or not subscriber.wants(kind):
        return None
    data = notices.about_run(record.row, record.thread) | {"usage": record.usage.json()}
    if outcome.error:  # Its message may quote a model or a tool.
        data["errorCode"] = outcome.error["code"]
    if record.row.continues is not None:
        record.also(partial(_tell_of_continuation, kind=kind, data=data, of=record.row.continues))
        return None
    return notices.Notice(subscriber.table, subscriber.rows(kind, data))


def _tell_of_continuation(db: sa.Connection, kind: NoticeType, data: Json, of: int) -> None:
    earlier = runs.by_key(db, of)
    notices.tell(db, kind, data | {"continues": earlier and earlier.id})


def _has_failed_call(record: Record) -> bool:
    """A result's event cannot carry `error`, so stock clients learn of it from a snapshot."""
    return record.row.parent is None and any(
        message.failed and message.origin and message.origin.run_id == record.row.id
        for message in record.history
    )


async def tell_of_ending(capabilities: Sequence[Capability], outcome: Outcome) -> None:
    for capability in capabilities:
        try:
            await capability.ended(outcome)
        except Exception:
            logger.exception("%s failed at the end of a run.", type(capability).__name__)


def _keep_unheard_receipts(record: Record) -> None:
    """A delegate may have finished, without its caller's having had the result."""
    if not (record.checkpoint.started and receipts.WATCHED.get(record)):
        return
    message_id = next((m.id for m in reversed(record.history) if m.role == "assistant"), "")
    started = (each for each in record.checkpoint.started if not record.continues(each))
    ids = [derived_id(record.thread, message_id, each) for each in started]

    def keep(db: sa.Connection) -> None:
        found = (delegations.thread_key(db, record.row, thread_id) for thread_id in ids)
        receipts.keep_for_unfinished_delegates(db, record.thread.top, [*filter(None, found)])
        for call in ids:
            stopping.stop_delegate(db, record.thread.key, call)

    record.also(keep)


def _leave_waiting(record: Record, outcome: Outcome) -> None:
    checkpoint = record.checkpoint
    record.log.batch.thread["waiting"] = Waiting(
        turn=checkpoint.turn,
        calls=outcome.pending_calls,
        private=checkpoint.private,
        options=resume.options_to_pass_on(record.row),
    )
    # One that is raised again keeps its first expiry.
    outcome.interrupts = [
        record.answers[i["id"]].body if i["id"] in record.answers else i for i in outcome.interrupts
    ]
    if rows := [question_row(record, asked) for asked in outcome.interrupts]:
        record.also(partial(interrupts.add, rows=rows))
        ids = [asked["id"] for asked in outcome.interrupts]
        record.also(partial(withdraw_if_cancelled, key=record.row.key, ids=ids))


def _summary(record: Record, outcome: Outcome) -> StoredOutcome:
    summary: StoredOutcome = {
        "result": outcome.result,
        "error": outcome.error,
        "interrupts": outcome.interrupts,
        "pendingToolCallIds": outcome.pending_calls,
        "usage": record.usage.json(),
        "metadata": record.metadata,
    }
    if record.row.parent is not None:  # For its caller to add to its own.
        summary["usageByModel"] = {name: asdict(u) for name, u in record.checkpoint.usage.items()}
    return summary


def _terminal_event(record: Record, outcome: Outcome) -> Event:
    event: RunFinished | RunError
    if error := outcome.error:
        event = {"type": EventType.RUN_ERROR, "code": error["code"], "message": error["message"]}
    else:
        event = events.run_finished(record.thread.id, record.row.id, _as_told(outcome))
        if outcome.result is not None:
            event["result"] = outcome.result
    event["usage"] = [
        {"provider": name.partition("/")[0], "model": name.partition("/")[2], **used.tokens_json()}
        for name, used in record.checkpoint.usage.items()
    ]
    event["metadata"] = {
        **(METADATA.get(record) or {}),
        **record.metadata,
        "costUsd": record.usage.cost_usd,
    }
    return event


def _as_told(outcome: Outcome) -> RunOutcome:
    if outcome.status == "cancelled":
        return {"type": "cancelled"}
    if outcome.interrupts:
        return {"type": "interrupt", "interrupts": outcome.interrupts}
    if outcome.pending_calls:
        return {"type": "success", "pendingToolCallIds": outcome.pending_calls}
    return {"type": "success"}
