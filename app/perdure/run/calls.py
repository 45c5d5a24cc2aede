"""A step's calls: which go together, which wait, and what a crash has left of them."""

import asyncio
from collections.abc import Sequence
from typing import Literal

from perdure.core.messages import Message, ToolCall
from perdure.core.tools import Tool
from perdure.core.values import Json
from perdure.run import events, gate
from perdure.run.capability import Capability, Outcome
from perdure.run.context import Call, Pause, Suspend
from perdure.run.execution import Execution
from perdure.run.failures import failure
from perdure.run.pausing import StillWaiting, leave_waiting
from perdure.run.results import give_result, intent_of, record_cut_short
from perdure.run.run import Run

CAUGHT = "The server stopped while this call was running."

Admitted = tuple[ToolCall, Call]


async def run_calls(
    run: Run, capabilities: Sequence[Capability], message_id: str, calls: Sequence[ToolCall]
) -> Outcome | None:
    """In the model's order. Returns an outcome if some must wait for a person or the client."""
    record = run.record
    interrupts: list[Json] = []
    for_client: list[str] = []
    together: list[Admitted] = []
    for asked in calls:
        tool = run.toolbox.find(asked.name)
        if together and _company(tool) != _company(together[0][1].tool):
            interrupts += await _execute_all(capabilities, together)
            together = []
        began = asked.id in record.checkpoint.started
        if began and not _may_repeat(tool, intent_of(record, asked, tool)["effect"]):
            record_cut_short(record, asked, _why_not_repeated(run, asked, tool))
            continue
        try:
            call = gate.new_call(run, message_id, asked)
            await gate.admit(capabilities, call, asked)
        except (Suspend, Pause) as question:
            if began:  # The next run would not know that it had begun.
                record_cut_short(record, asked, CAUGHT)
            elif isinstance(question, Suspend) and not record.continues(asked.id):
                interrupts += question.interrupts
            elif not interrupts:
                interrupts += await _execute_all(capabilities, together)
                together = []
                leave_waiting(call, asked, question)
        except StillWaiting as state:
            message = Message("tool", str(state), tool_call_id=asked.id)
            record.emit(events.tool_result(record.add_message(message, False, inert=True)))
            record.save()
        except Exception as error:
            refusal = failure(run, asked.name, error)
            if began:  # It may not run again, but it did run.
                waited = record.continues(asked.id)
                record_cut_short(record, asked, str(refusal.content) if waited else CAUGHT)
            elif not interrupts:  # What refuses it now may change once the earlier calls have run.
                interrupts += await _execute_all(capabilities, together)
                together = []
                give_result(record, asked, refusal)
        else:
            if call.tool.source == "client":
                for_client.append(call.id)
            elif interrupts:  # Only looking ahead, so that a person gets every question at once.
                continue
            elif _company(call.tool):
                together.append((asked, call))
            else:
                interrupts += await Execution(capabilities, asked, call).run()
    interrupts += await _execute_all(capabilities, together)
    if interrupts or for_client:
        status = "interrupted" if interrupts else "completed"
        return Outcome(status, interrupts=interrupts, pending_calls=for_client)  # type: ignore[arg-type]
    return None


def _company(tool: Tool | None) -> Literal["delegates", "reads"] | None:
    """Neighbouring calls of one such kind run at the same time."""
    if tool and tool.delegates:
        return "delegates"
    return "reads" if tool and tool.effect == "read" and not tool.runs_alone else None


def _may_repeat(tool: Tool | None, effect_then: str) -> bool:
    """A deploy may have changed the tool since, in either direction."""
    if tool is None or "write" in (tool.effect, effect_then):
        return False
    return (tool.effect == "durable") == (effect_then == "durable")


def _why_not_repeated(run: Run, asked: ToolCall, tool: Tool | None) -> str:
    if intent_of(run.record, asked)["effect"] != "durable":
        return CAUGHT
    return f"The call cannot go on: its tool is no longer {'durable' if tool else 'available'}."


async def _execute_all(capabilities: Sequence[Capability], calls: Sequence[Admitted]) -> list[Json]:
    if len(calls) < 2:
        return await Execution(capabilities, *calls[0]).run() if calls else []
    first = calls[0][1]
    are_reads = not first.tool.delegates
    places = asyncio.Semaphore(first.run.settings.max_parallel_reads) if are_reads else None
    tasks: list[asyncio.Task[list[Json]]] = []
    for asked, call in calls:
        after = tasks[-1] if tasks and are_reads else None
        tasks.append(asyncio.create_task(Execution(capabilities, asked, call, after, places).run()))
    try:
        return [interrupt for asked in await asyncio.gather(*tasks) for interrupt in asked]
    finally:
        for task in tasks:
            task.cancel()
