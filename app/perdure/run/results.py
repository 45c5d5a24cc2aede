"""Giving a call its result, and a truthful one to a call that will never end."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import sqlalchemy as sa

from perdure.core.messages import Message, Source, ToolCall, text_of, unanswered_calls
from perdure.core.tools import Tool, ToolResult
from perdure.core.values import Json, parse_untrusted
from perdure.run import events, receipts, wait_texts
from perdure.run.context import derived_id
from perdure.run.failures import unknown
from perdure.run.record import Record
from perdure.store import earlier_calls, interrupts, waits


def give_result(
    record: Record,
    asked: ToolCall,
    result: ToolResult,
    sources: tuple[Source, ...] = (),
    **metadata: object,
) -> None:
    intent, top = record.checkpoint.forget(asked.id) or {}, record.thread.top
    if intent.get("effect") == "durable" and result.failed:
        result = _with_progress(result, intent)
        receipts.WATCHED.set(record, True)
        record.also(partial(receipts.keep_if_partly_done, top=top, intent=intent))
    private = {}
    if "fingerprints" in intent and (result.unknown or intent.get("cut")):
        whose = {"requester": record.row.owner, "run_id": record.row.id}
        doubt = doubt_about(asked, intent) | whose
        receipts.WATCHED.set(record, True)
        record.also(partial(earlier_calls.add, thread_key=top, calls=[doubt], status="unknown"))
    if "fingerprints" in intent and not result.failed:
        private["receipt"] = receipts.of_intent(intent)
        if repeated := intent.get("repeats"):
            record.also(partial(earlier_calls.mark_repeated, thread_key=top, call_id=repeated))
    message = Message(
        "tool",
        result.content,
        tool_call_id=asked.id,
        failed=result.failed,
        unknown=result.unknown,
        sources=sources,
        edited=intent.get("edited"),
    )
    if record.wait and record.continues(asked.id):
        message = replace(message, late=wait_texts.in_words(asked))
        record.also(partial(_forget_wait, wait_id=record.wait.id))
        record.wait = None
    record.emit(events.tool_result(record.add_message(message, False, **private), **metadata))
    record.save()


def _with_progress(result: ToolResult, intent: Json) -> ToolResult:
    text = f"{text_of(result.content)} {wait_texts.progress(intent)}".rstrip()
    return ToolResult(text, failed=True, unknown=result.unknown or receipts.is_in_doubt(intent))


def _forget_wait(db: sa.Connection, wait_id: str) -> None:
    waits.delete(db, [wait_id])
    interrupts.cancel_of_wait(db, wait_id, None)


def doubt_about(asked: ToolCall, intent: Json) -> Json:
    arguments = intent.get("edited")
    with suppress(ValueError):
        arguments = parse_untrusted(asked.arguments) if arguments is None else arguments
    return receipts.of_intent(intent) | {"arguments": arguments}


def intent_of(record: Record, asked: ToolCall, tool: Tool | None = None) -> Json:
    """Of a call that has begun."""
    if asked.id not in record.checkpoint.intents:  # 0.1.0 stored only that it had.
        message_id = next(m.id for m in reversed(record.history) if m.role == "assistant")
        intent = receipts.as_written(asked, derived_id(record.thread, message_id, asked.id))
        known = {"tool": tool.name, "effect": tool.effect} if tool else {}
        record.checkpoint.intents[asked.id] = intent | known
    return record.checkpoint.intents[asked.id]


def record_cut_short(record: Record, asked: ToolCall, cause: str) -> None:
    # Even a read may have done anything, if it has brought down one server after another.
    effect = intent_of(record, asked)["effect"]
    known = effect == "durable" or (effect == "read" and record.row.crashes < 2)
    give_result(record, asked, ToolResult(cause, failed=True) if known else unknown(cause))


def settle_calls(record: Record, cause: str) -> None:
    for asked in unanswered_calls(record.history):
        if asked.id in record.checkpoint.started:
            record_cut_short(record, asked, f"The call was stopped: {cause}.")
        elif asked.id in (receipts.LEFT_RUNNING.get(record) or ()):
            give_result(record, asked, unknown("No server could finish this call."))
        else:
            give_result(record, asked, ToolResult(f"The tool did not run: {cause}.", failed=True))
    receipts.LEFT_RUNNING.clear(record)
