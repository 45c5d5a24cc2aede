"""Giving a call its result, and a truthful one to a call that will never end."""

from contextlib import suppress
from functools import partial

from perdure.core.messages import Message, ToolCall, unanswered_calls
from perdure.core.tools import ToolResult
from perdure.core.values import Json, parse_untrusted
from perdure.run import events, receipts
from perdure.run.context import derived_id
from perdure.run.failures import unknown
from perdure.run.run import Run
from perdure.store import earlier_calls


def record(run: Run, asked: ToolCall, result: ToolResult, **metadata: object) -> None:
    intent, top = run.checkpoint.forget(asked.id) or {}, receipts.top_of(run.thread)
    private = {}
    if "fingerprints" in intent and result.unknown:
        doubt = doubt_about(asked, intent) | {"requester": run.user.id, "run_id": run.id}
        doubt["arguments"] = run.masked(doubt["arguments"])
        run.carry[receipts.WATCHED] = True
        run.also(partial(earlier_calls.add, thread_key=top, calls=[doubt], status="unknown"))
    elif "fingerprints" in intent and not result.failed:
        private["receipt"] = receipts.of_intent(intent)
        if repeated := intent.get("repeats"):
            run.also(partial(earlier_calls.mark_repeated, thread_key=top, call_id=repeated))
    message = Message(
        "tool", result.content, tool_call_id=asked.id, failed=result.failed, unknown=result.unknown
    )
    run.emit(events.tool_result(run.add_message(message, False, **private), **metadata))
    run.save()


def doubt_about(asked: ToolCall, intent: Json) -> Json:
    arguments = intent.get("edited")
    with suppress(ValueError):
        arguments = parse_untrusted(asked.arguments) if arguments is None else arguments
    return receipts.of_intent(intent) | {"arguments": arguments}


def intent_of(run: Run, asked: ToolCall) -> Json:
    """Of a call that has begun."""
    if asked.id not in run.checkpoint.intents:  # 0.1.0 stored only that it had.
        tool = run.toolbox.find(asked.name) if run.ready else None
        message_id = next(m.id for m in reversed(run.history) if m.role == "assistant")
        intent = receipts.as_written(asked, derived_id(run.thread, message_id, asked.id))
        known = {"tool": tool.name, "effect": tool.effect} if tool else {}
        run.checkpoint.intents[asked.id] = intent | known
    return run.checkpoint.intents[asked.id]


def record_cut_short(run: Run, asked: ToolCall, cause: str) -> None:
    # Even a read may have done anything, if it has brought down one server after another.
    harmless = intent_of(run, asked)["effect"] == "read" and run.row.crashes < 2
    record(run, asked, ToolResult(cause, failed=True) if harmless else unknown(cause))


def settle_calls(run: Run, cause: str) -> None:
    for asked in unanswered_calls(run.history):
        if asked.id in run.checkpoint.started:
            record_cut_short(run, asked, f"The call was stopped: {cause}.")
        else:
            record(run, asked, ToolResult(f"The tool did not run: {cause}.", failed=True))
