"""A run's last commit: the history made whole, its status, and its one terminal event."""

import logging
from dataclasses import asdict
from datetime import datetime
from functools import partial

from perdure.core.errors import PerdureError
from perdure.core.values import Json, now_ms
from perdure.run import events, receipts, resume
from perdure.run.cancelling import withdraw_if_cancelled, withdraw_questions
from perdure.run.capability import Outcome
from perdure.run.results import settle_calls
from perdure.run.run import Run
from perdure.run.step import keep_partial
from perdure.store import delegations, interrupts

logger = logging.getLogger("perdure")

CAUSES = {"cancelled": "the run was cancelled", "failed": "the run failed"}


def failure(error: Exception) -> Outcome:
    if isinstance(error, PerdureError):
        return Outcome("failed", error={"code": error.code, "message": error.message})
    logger.error("A run failed.", exc_info=error)
    message = f"The run failed with {type(error).__name__}. The server's log has the details."
    return Outcome("failed", error={"code": "internal_error", "message": message})


async def finish(run: Run, outcome: Outcome) -> None:
    """Every run ends here, whether or not it began."""
    keep_partial(run)
    if (
        run.checkpoint.started or run.row.crashes or run.earlier_events
    ):  # A delegate may be at work.
        run.also(partial(delegations.cancel_below, key=run.row.key))
    waits = bool(outcome.interrupts or outcome.pending_calls)
    if not waits:
        settle_calls(run, CAUSES.get(outcome.status, "the run ended first"))
    for capability in run.capabilities:
        try:
            await capability.ended(outcome)
        except Exception:
            logger.exception("%s failed at the end of a run.", type(capability).__name__)
    if waits:
        _leave_waiting(run, outcome)
    elif run.answers:
        run.also(partial(withdraw_questions, thread=run.thread))
    if run.row.parent is not None and (outcome.status in CAUSES or "stopReason" in run.metadata):
        top, own = receipts.top_of(run.thread), [run.thread.key]
        run.also(lambda db: receipts.keep_for_unfinished_delegates(db, top, own))
    for closer in run.open_items.closers():
        run.emit(closer)
    if outcome.interrupts and run.state:
        run.emit({"type": "STATE_SNAPSHOT", "snapshot": run.state})
    if outcome.interrupts or run.snapshot_at_end:
        run.snapshot()
    run.emit(_terminal_event(run, outcome))
    run.save()
    run.log.batch.checkpoint = None  # Nothing will go on from here.
    run.log.batch.run.update(
        status=outcome.status,
        outcome=_summary(run, outcome),
        cost_usd=run.usage.cost_usd,
        ended_at=now_ms(),
    )
    await run.log.commit()


def _leave_waiting(run: Run, outcome: Outcome) -> None:
    checkpoint = run.checkpoint
    run.log.batch.thread["waiting"] = {
        "turn": checkpoint.turn,
        "calls": outcome.pending_calls,
        "private": checkpoint.private,
        "options": resume.options_to_pass_on(run.row),
    }
    # One that is raised again keeps its first expiry.
    outcome.interrupts = [
        run.answers[i["id"]].body if i["id"] in run.answers else i for i in outcome.interrupts
    ]
    where = {"thread_key": run.thread.key, "run_key": run.row.key, "turn": checkpoint.turn}
    rows = [
        {"id": asked["id"], **where, "version": run.agent.version, "body": asked}
        | {"requester": run.user.id, "signature": run.signatures.get(asked["id"])}
        | {"created_at": now_ms(), "expires_at": _millis(asked["expiresAt"])}
        for asked in outcome.interrupts
    ]
    if rows:
        run.also(partial(interrupts.add, rows=rows))
        ids = [asked["id"] for asked in outcome.interrupts]
        run.also(partial(withdraw_if_cancelled, key=run.row.key, ids=ids))


def _millis(moment: str) -> int:
    return round(datetime.fromisoformat(moment).timestamp() * 1000)


def _summary(run: Run, outcome: Outcome) -> Json:
    summary = {
        "result": outcome.result,
        "error": outcome.error,
        "interrupts": outcome.interrupts,
        "pendingToolCallIds": outcome.pending_calls,
        "usage": run.usage.json(),
        "metadata": run.metadata,
    }
    if run.row.parent is not None:  # For its caller to add to its own.
        summary["usageByModel"] = {name: asdict(u) for name, u in run.checkpoint.usage.items()}
    return summary


def _terminal_event(run: Run, outcome: Outcome) -> Json:
    usage = [
        {"provider": name.partition("/")[0], "model": name.partition("/")[2], **used.tokens_json()}
        for name, used in run.checkpoint.usage.items()
    ]
    common = {"usage": usage, "metadata": {**run.metadata, "costUsd": run.usage.cost_usd}}
    if outcome.error:
        return {"type": "RUN_ERROR", **outcome.error, **common}
    told: Json = {"type": "success"}
    if outcome.status == "cancelled":
        told = {"type": "cancelled"}
    elif outcome.interrupts:
        told = {"type": "interrupt", "interrupts": outcome.interrupts}
    elif outcome.pending_calls:
        told["pendingToolCallIds"] = outcome.pending_calls
    result = {} if outcome.result is None else {"result": outcome.result}
    return events.run_finished(run.thread_id, run.id, told) | result | common
