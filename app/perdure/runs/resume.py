"""Checking answers against the interrupts that the server really raised."""

from collections.abc import Sequence

import sqlalchemy as sa

from perdure.core.errors import InvalidResume
from perdure.core.schemas import schema_errors
from perdure.core.values import Json, now_ms
from perdure.runs.submission import Submission
from perdure.store import audit, interrupts, runs
from perdure.store.tables import Row


def check_answers(db: sa.Connection, thread: Row, submission: Submission) -> list[tuple[Row, Json]]:
    """Each answer with its interrupt, which may have been answered before."""
    if not submission.resume:
        return []
    entries = {entry["interruptId"]: entry for entry in submission.resume}
    found = {row.id: row for row in interrupts.named(db, thread.key, list(entries))}
    for interrupt_id, entry in entries.items():
        row = found.get(interrupt_id)
        if row is None:
            raise InvalidResume(f"This thread has no interrupt {interrupt_id!r}.")
        if row.status != "open":
            same = (row.status, row.payload) == (entry["status"], entry.get("payload"))
            if submission.resume_in_part and not same:
                raise InvalidResume(
                    "This has already been answered or withdrawn.", code="already_answered"
                )
        elif entry["status"] == "resolved":
            _check_payload(row, entry.get("payload"))
    return [(found[interrupt_id], entry) for interrupt_id, entry in entries.items()]


def _check_payload(interrupt: Row, payload: object) -> None:
    if interrupt.expires_at <= now_ms():
        message = f"The interrupt {interrupt.id!r} has expired, and can only be cancelled."
        raise InvalidResume(message, code="interrupt_expired")
    if errors := schema_errors(payload, interrupt.body.get("responseSchema", {})):
        raise InvalidResume(f"The answer to {interrupt.id!r} does not fit: {'; '.join(errors)}")


def require_all(db: sa.Connection, thread: Row, answers: Sequence[tuple[Row, Json]]) -> None:
    answered = {row.id for row, _ in answers}
    waiting = interrupts.unanswered(db, thread.key)
    if missing := [
        row.id for row in waiting if row.id not in answered and row.expires_at > now_ms()
    ]:
        raise InvalidResume(
            f"This thread waits for an answer to {', '.join(missing)}. "
            "Resolve or cancel each in `resume`, or answer it at /api/approvals."
        )


def options_of_turn(db: sa.Connection, thread: Row, answers: Sequence[tuple[Row, Json]]) -> Json:
    """What the caller chose for the run that is being continued."""
    if thread.waiting:
        return dict(thread.waiting["options"])
    # The thread does not wait while a run acts on an earlier answer.
    asker = runs.by_key(db, answers[0][0].run_key) if answers else None
    return options_to_pass_on(asker) if asker else {}


def options_to_pass_on(run: Row) -> Json:
    """With `begun_by`, since whoever answers may not be the person who made the request."""
    return {"begun_by": run.owner} | {k: v for k, v in run.options.items() if k != "state"}


def store_answers(db: sa.Connection, run: Row, answers: Sequence[tuple[Row, Json]]) -> None:
    for row, entry in answers:
        if row.status == "open":
            given = {"status": entry["status"], "payload": entry.get("payload")}
            interrupts.answer(db, row.key, **given, answered_by=run.owner, resumed_by=run.key)
            action = f"approval.{_verdict(row, entry)}"
            about = {"agent": run.agent, "runId": run.id}
            if row.body["reason"] == "tool_call":  # Any other question is a model's own text.
                about["question"] = row.body.get("message")
            audit.record(db, runs.owner_of(run), action, row.id, **about)


def _verdict(interrupt: Row, entry: Json) -> str:
    if entry["status"] != "resolved":
        return "dismiss"
    if "approved" not in interrupt.body.get("responseSchema", {}).get("required", ()):
        return "answer"
    return "approve" if entry["payload"]["approved"] else "deny"
