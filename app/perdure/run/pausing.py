"""Leaving a call to wait, so that its run can end and its thread go on."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import sqlalchemy as sa

from perdure.core.errors import ToolError
from perdure.core.messages import Message, ToolCall
from perdure.core.values import Json, dumps
from perdure.run import events, receipts, wait_texts
from perdure.run.context import Call, Pause, Suspend
from perdure.run.questions import expiry_of, question_row
from perdure.run.record import Record
from perdure.store import interrupts, waits
from perdure.store.waits import Awaited

MAX_WAITS = 100  # On one thread, with those of its delegates.


class StillWaiting(Exception):
    """An equal call waits already. Its state is the answer to this one."""


async def check_not_waiting(call: Call) -> None:
    run = call.run
    if call.repeated or run.record.continues(call.id):
        return
    if not (run.row.parent is not None or receipts.HAS_WAITED.get(run)):
        return
    await run.record.commit()  # It may hold the last call's wait.
    top = run.thread.top
    found = await run.database.read(lambda db: waits.find(db, waits.is_open, top=top))
    for wait in found:
        if wait.tool == call.tool.name and set(wait.fingerprints) & set(call.fingerprints):
            raise StillWaiting(f"An equal call was made before, so nothing new began. {wait.news}")
    if len(found) >= MAX_WAITS:
        raise ToolError(f"The tool did not run: {MAX_WAITS} calls on this thread wait already.")


def leave_waiting(call: Call, asked: ToolCall, why: Pause | Suspend) -> None:
    """The model is given a stand-in for the result, so that later turns are told the truth."""
    pause = why if isinstance(why, Pause) else Pause(questions=why.interrupts)
    run, record = call.run, call.run.record
    wait_id, earlier = call.idempotency_key, record.wait if record.continues(call.id) else None
    intent = record.checkpoint.forget(call.id)
    # One that is raised again keeps its first expiry.
    questions = [known.body if (known := record.asked(q["id"])) else q for q in pause.questions]
    awaits = [*pause.awaits, *map(_awaited, questions)]
    news = run.secrets.masked(wait_texts.still_waiting(awaits, intent))
    arguments = dumps(call.raw_arguments) if call.edited and intent is None else asked.arguments
    row = {
        "id": wait_id,
        "thread_key": run.thread.key,
        "top": run.thread.top,
        "tenant": run.user.tenant,
        "run_key": run.row.key,
        "message_id": call.message_id,
        "call_id": call.id,
        "tool": call.tool.name,
        "arguments": arguments,
        "fingerprints": sorted({*call.fingerprints, *(earlier.fingerprints if earlier else ())}),
        "intent": intent,
        "awaits": awaits,
        "news": news,
        "due_at": waits.NOW,  # What it waits for may have come since the tool looked.
    }
    record.also(partial(_store, row=row, questions=_rows(record, wait_id, questions)))

    shown = run.secrets.masked(wait_texts.as_shown(awaits))
    stand_in = Message("tool", news, tool_call_id=call.id, waiting=True)
    if earlier is None:
        record.emit(events.tool_result(record.add_message(stand_in), waitsFor=shown))
    else:
        record.wait = None
        if news != earlier.news:
            record.add_message(replace(stand_in, hidden=True, late=wait_texts.in_words(asked)))
    about = {"id": wait_id, "toolCallId": call.id, "tool": call.tool.name, "waitsFor": shown}
    record.emit(events.custom("waiting", about))
    record.metadata.setdefault("waiting", []).append(about)
    record.checkpoint.paused = True
    receipts.HAS_WAITED.set(record, True)
    receipts.WATCHED.set(record, True)
    record.save()
    run.replica.keep_objects(wait_id, run.local)


def _awaited(question: Json) -> Awaited:
    about = question["metadata"]
    awaited = Awaited(kind="question", name=about["tool"], until=expiry_of(question))
    if question["reason"] == "tool_call":
        awaited["kind"] = "approval"
    elif question["reason"] == "unknown_outcome":
        awaited["kind"], awaited["name"] = "unknown_outcome", about["action"]
    awaited["question"] = question["id"]
    return awaited


def _rows(record: Record, wait_id: str, questions: Sequence[Json]) -> list[Json]:
    of_wait = {"turn": 0, "wait": wait_id}
    return [
        question_row(record, asked) | of_wait | {"approvers": record.approvers.get(asked["id"])}
        for asked in questions
    ]


def _store(db: sa.Connection, row: Json, questions: list[Json]) -> None:
    waits.put(db, row)
    interrupts.cancel_of_wait(db, row["id"], None, kept=[asked["id"] for asked in questions])
    if questions:
        interrupts.add(db, questions)
