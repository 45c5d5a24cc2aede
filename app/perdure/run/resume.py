"""Checking answers against the interrupts that the server really raised."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import sqlalchemy as sa

from perdure.core.errors import Forbidden, InvalidResume
from perdure.core.identity import User
from perdure.core.schemas import schema_errors
from perdure.core.values import Json, now_ms
from perdure.run.options import STATE
from perdure.run.submission import Submission
from perdure.store import audit, interrupts, runs
from perdure.store.rows import (
    InterruptRow,
    RunRow,
    ThreadRow,
)

Decision = Literal["approved", "denied", "dismissed", "answered", "withdrawn"]
DEEDS: dict[str, Decision] = {
    "approve": "approved",
    "deny": "denied",
    "dismiss": "dismissed",
    "answer": "answered",
    "withdraw": "withdrawn",
}


def check_answers(
    db: sa.Connection, thread: ThreadRow, submission: Submission, moves_on: bool
) -> list[tuple[InterruptRow, Json]]:
    """Each answer with its interrupt, which may have been given the same answer before.

    With a new message (`moves_on`), anyone who may write here can leave a question unanswered.
    """
    if not submission.resume:
        return []
    entries = {entry["interruptId"]: entry for entry in submission.resume}
    found = {row.id: row for row in interrupts.named(db, thread.key, list(entries))}
    for interrupt_id, entry in entries.items():
        row = found.get(interrupt_id)
        if row is None:
            raise InvalidResume(f"This thread has no interrupt {interrupt_id!r}.")
        if moves_on and entry["status"] == "cancelled":
            continue
        if row.requester != submission.user.id:
            raise Forbidden(
                f"{row.requester} was asked this. Only they can answer it, or an admin "
                "in a request that brings no message.",
                code="not_your_approval",
            )
        check_answer(row, entry)
    return [(found[interrupt_id], entry) for interrupt_id, entry in entries.items()]


def check_answer(row: InterruptRow, entry: Json) -> None:
    if row.status == "open":
        if entry["status"] == "resolved":
            _check_payload(row, entry.get("payload"))
    elif (row.status, row.payload) != (entry["status"], entry.get("payload")):
        raise InvalidResume(_too_late(row), code="already_answered")


def _too_late(row: InterruptRow) -> str:
    if row.withdrawn:
        by = f" by {row.answered_by}" if row.answered_by else ""
        return f"This was withdrawn{by}, so your answer was not taken."
    return f"{row.answered_by} has already {decision_on(row)} this, so your answer was not taken."


def decision_on(row: InterruptRow) -> Decision | None:
    return None if row.status == "open" else DEEDS[row.decision]


def _check_payload(interrupt: InterruptRow, payload: object) -> None:
    if interrupt.expires_at <= now_ms():
        raise _expired(interrupt)
    if errors := schema_errors(payload, interrupt.body.get("responseSchema", {})):
        raise InvalidResume(f"The answer to {interrupt.id!r} does not fit: {'; '.join(errors)}")


def _expired(interrupt: InterruptRow) -> InvalidResume:
    message = f"The interrupt {interrupt.id!r} has expired, and can only be cancelled."
    return InvalidResume(message, code="interrupt_expired")


def require_all(
    db: sa.Connection, thread: ThreadRow, answers: Sequence[tuple[InterruptRow, Json]]
) -> None:
    answered = {row.id for row, _ in answers}
    waiting = interrupts.unanswered(db, thread.key)
    if missing := [
        row.id for row in waiting if row.id not in answered and row.expires_at > now_ms()
    ]:
        raise InvalidResume(
            f"This thread waits for an answer to {', '.join(missing)}. "
            "Answer each at /api/approvals or, over AG-UI, resolve or cancel it in `resume`."
        )


def options_of_turn(
    db: sa.Connection, thread: ThreadRow, answers: Sequence[tuple[InterruptRow, Json]]
) -> Json:
    """What the caller chose for the run that is being continued."""
    if thread.waiting:
        return dict(thread.waiting["options"])
    # The thread does not wait while a run acts on an earlier answer.
    asker = runs.by_key(db, answers[0][0].run_key) if answers else None
    return options_to_pass_on(asker) if asker else {}


def options_to_pass_on(run: RunRow) -> Json:
    return {name: value for name, value in run.options.items() if name != STATE.name}


def store_answers(
    db: sa.Connection, run: RunRow, answers: Sequence[tuple[InterruptRow, Json]]
) -> None:
    for row, entry in answers:
        if row.status == "open":
            store_answer(db, run, row, entry)


def store_answer(db: sa.Connection, run: RunRow, row: InterruptRow, entry: Json) -> None:
    given = {"status": entry["status"], "payload": entry.get("payload")}
    answerer = User(entry.get("by") or run.owner, run.tenant)
    if not interrupts.answer(db, row.key, **given, answered_by=answerer.id, resumed_by=run.key):
        raise _expired(row)  # By another replica's clock, or since it was checked.
    about = {"agent": run.agent, "runId": run.id, "requester": row.requester}
    if row.body["reason"] != "input_required":  # That is a model's own text.
        about["question"] = row.body.get("message")
    if row.body["reason"] == "unknown_outcome" and given["payload"]:
        about["answer"] = given["payload"]["answer"]
    decision = replace(row, **given, resumed_by=run.key).decision
    audit.record(db, answerer, f"approval.{decision}", row.id, **about)
