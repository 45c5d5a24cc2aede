"""The first half of a step: one model request, streamed, and the message that it becomes."""

import time
from collections.abc import Collection, Sequence
from dataclasses import replace

from perdure.core import sources
from perdure.core.messages import Message
from perdure.core.model import ModelDown, ModelRequest, RequestBlocked
from perdure.core.reply import Reply
from perdure.core.tools import ToolResult
from perdure.run import events, notes, prompt
from perdure.run.capability import Capability, wrapped
from perdure.run.metering import Payer
from perdure.run.outages import Outage
from perdure.run.record import Record
from perdure.run.results import give_result
from perdure.run.run import Run
from perdure.run.start import FLOOR
from perdure.store.ledger import Purpose

STOPS = {
    "length": "The model's answer was cut off at its limit on output.",
    "refusal": "The model refused to answer.",
    "unknown": "The model's answer ended for a reason that is not known, and may be incomplete.",
}


async def ask_model(run: Run, capabilities: Sequence[Capability]) -> None:
    holds_text = not run.agent.streaming or any(each.holds_text for each in capabilities)
    sent: list[ModelRequest] = []
    stops: dict[str, str] = {}  # Why its answer stopped, by call.

    async def stream(request: ModelRequest) -> Message:
        sent.append(request)
        message, stop = await _stream(run, notes.brought_up_to_date(run, request), holds_text)
        stops.update((call.id, stop) for call in message.tool_calls)
        return message

    request = prompt.build_request(run, capabilities)
    message: Message = await wrapped(capabilities, "step", stream)(request)
    if run.record.reply is None and not message.hidden:
        for event in events.whole_message(message):
            run.record.emit(event)
    run.record.reply = None
    message = _with_sources(run.record, message)
    run.record.add_message(
        message, prompt=prompt.record_prompt(run, capabilities, sent[-1] if sent else request)
    )
    for call in message.tool_calls:  # In the message's own commit, so that no takeover runs them.
        if why := STOPS.get(stops.get(call.id, "end")):
            give_result(run.record, call, ToolResult(f"The tool did not run. {why}", failed=True))
    run.record.checkpoint.step += 1
    run.record.note_progress()
    run.record.save()


def _with_sources(record: Record, message: Message) -> Message:
    """Tells clients of them too."""
    cited = [] if message.tool_calls else sources.since_last_answer(record.history)
    if message.hidden or not (found := sources.distinct([*cited, *message.sources])):
        return message
    earlier = record.metadata.get("sources", ())
    record.metadata["sources"] = list(sources.distinct([*earlier, *found]))
    record.emit(events.custom("sources", {"messageId": message.id, "sources": list(found)}))
    return replace(message, sources=found)


async def _stream(run: Run, request: ModelRequest, holds_text: bool) -> tuple[Message, str]:
    taken = {call.id for message in run.record.history for call in message.tool_calls}
    # A call that waits on another branch will bring its result to this one.
    taken.update(m.tool_call_id for m in run.record.history if m.late and m.tool_call_id)
    began = time.monotonic()
    try:
        reply = await call_model(run, "step", request, taken, streamed=not holds_text)
    except RequestBlocked:
        notes.mark_blocked(run.record)
        raise
    if reply.stop == "refusal" and not reply.started:
        notes.mark_blocked(run.record)
    model = reply.model or run.model.info.name
    message = reply.close()
    for warning in filter(None, [*reply.warnings, STOPS.get(reply.stop)]):
        run.warn(warning)
    run.record.metadata["model"] = model
    took = round((time.monotonic() - began) * 1000)
    details = {"model": model, "usage": reply.usage.json(), "modelMs": took, "stop": reply.stop}
    if reply.response_model:
        details["responseModel"] = reply.response_model
    run.record.last_step = details
    step = run.record.open_items.step_details()
    step |= details | {"usage": step.get("usage", details["usage"])}  # That is of all its calls.
    return message, reply.stop


async def call_model(
    run: Run,
    purpose: Purpose,
    request: ModelRequest,
    taken_ids: Collection[str] = (),
    *,
    streamed: bool = False,
) -> Reply:
    """One whole answer. One that breaks off is taken back and redone, as after a takeover."""
    record, outage = run.record, Outage(run)
    in_part = FLOOR.get(run) is not None
    while True:
        if streamed:
            reply = record.reply = Reply(record.emit, taken_ids, in_part)
        else:
            reply = Reply(taken_ids=taken_ids, more_taken=in_part)
        try:
            await run.meter.stream(Payer.of(run), purpose, run.model, request, reply)
            return reply
        except ModelDown as error:
            if (wait := outage.wait_after(error, in_mid_answer=reply.started)) is None:
                raise
            down = error
        if streamed and reply.started:
            broken, record.reply = reply.close(), None
            calls = [call.id for call in broken.tool_calls]
            record.take_back(calls, [broken.reasoning_id] if broken.reasoning else [])
            taken_ids = {*taken_ids, *calls}
        await outage.sit_out(down, wait)


def keep_partial(record: Record) -> None:
    """Clients have seen the start of this message, so the thread keeps it too."""
    if record.reply and record.reply.started:
        record.add_message(replace(record.reply.close(), opaque=None))
    record.reply = None
