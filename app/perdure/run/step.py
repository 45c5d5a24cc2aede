"""The first half of a step: one model request, streamed, and the message that it becomes."""

import time
from dataclasses import replace

from perdure.core.messages import Message
from perdure.core.model import ModelRequest
from perdure.core.reply import Reply
from perdure.core.tools import ToolResult
from perdure.run import events, prompt
from perdure.run.capability import wrapped
from perdure.run.results import record
from perdure.run.run import Run

STOPS = {
    "length": "The model's answer was cut off at its limit on output.",
    "refusal": "The model refused to answer.",
    "unknown": "The model's answer ended for a reason that is not known, and may be incomplete.",
}


async def ask_model(run: Run) -> None:
    sent: list[ModelRequest] = []
    stops: dict[str, str] = {}  # Why its answer stopped, by call.

    async def stream(request: ModelRequest) -> Message:
        sent.append(request)
        message, stop = await _stream(run, request)
        stops.update((call.id, stop) for call in message.tool_calls)
        return message

    request = prompt.build_request(run)
    message: Message = await wrapped(run.capabilities, "step", stream)(request)
    if run.reply is None and not message.hidden:
        for event in events.whole_message(message):
            run.emit(event)
    run.reply = None
    run.add_message(message, prompt=prompt.record_prompt(run, sent[-1] if sent else request))
    for call in message.tool_calls:  # In the message's own commit, so that no takeover runs them.
        if why := STOPS.get(stops.get(call.id, "end")):
            record(run, call, ToolResult(f"The tool did not run. {why}", failed=True))
    run.checkpoint.step += 1
    run.note_progress()
    run.save()


async def _stream(run: Run, request: ModelRequest) -> tuple[Message, str]:
    taken = {call.id for message in run.history for call in message.tool_calls}
    in_part = "floor" in run.carry
    if run.holds_text:
        reply = Reply(taken_ids=taken, more_taken=in_part)
    else:
        reply = run.reply = Reply(run.emit, taken, in_part)
    began = time.monotonic()
    try:
        await run.model.stream(request, reply)
    finally:  # A request that failed or was cancelled may still have been paid for.
        model = reply.model or run.model.info.name
        if reply.usage.total_tokens:
            run.add_usage(model, reply.usage)
    message = reply.close()
    for warning in filter(None, [*reply.warnings, STOPS.get(reply.stop)]):
        run.warn(warning)
    if reply.sources:
        run.metadata.setdefault("sources", []).extend(reply.sources)
        run.emit(events.custom("sources", {"messageId": message.id, "sources": reply.sources}))
    run.metadata["model"] = model
    took = round((time.monotonic() - began) * 1000)
    details = {"model": model, "usage": reply.usage.json(), "modelMs": took, "stop": reply.stop}
    run.open_items.annotate("STEP_FINISHED", details)
    return message, reply.stop


def keep_partial(run: Run) -> None:
    """Clients have seen the start of this message, so the thread keeps it too."""
    if run.reply and run.reply.started:
        run.add_message(replace(run.reply.close(), opaque=None))
    run.reply = None
