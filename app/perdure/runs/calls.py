"""Executing a step's calls: intent, effect, result. A failure is a result."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import replace

from pydantic_core import to_jsonable_python

from perdure.core.errors import OutcomeUnknown, PerdureError, ToolError
from perdure.core.messages import Message, ToolCall, unanswered_calls
from perdure.core.tools import ToolResult
from perdure.core.values import Json, dumps, well_formed
from perdure.runs import events, gate
from perdure.runs.capability import Outcome, wrapped
from perdure.runs.context import Call, Parked, Suspend, current_user
from perdure.runs.journal import Fenced
from perdure.runs.run import Run

logger = logging.getLogger("perdure")

UNKNOWN = "Its outcome is unknown: it may or may not have taken effect. Check before trying again."
CAUGHT = "The server stopped while this call was running."


async def run_calls(run: Run, calls: Sequence[ToolCall]) -> Outcome | None:
    """In the model's order. Returns an outcome if some must wait for a person or the client."""
    message_id = next(m.id for m in reversed(run.history) if m.role == "assistant")
    interrupts: list[Json] = []
    for_client: list[str] = []
    together: list[Call] = []
    for asked in calls:
        tool = run.toolbox.find(asked.name)
        if together and not (tool and tool.concurrent):
            interrupts += await _execute_all(together)
            together = []
        if asked.id in run.checkpoint.started and (tool is None or tool.effect == "write"):
            _record_unknown(run, asked, CAUGHT)
            continue
        try:
            call = await gate.admit(run, message_id, asked)
        except Suspend as suspend:
            interrupts += suspend.interrupts
        except Exception as error:
            if asked.id in run.checkpoint.started:  # It may not run again, but it did run.
                _record_unknown(run, asked, CAUGHT)
            elif not interrupts:  # What refuses it now may change once the earlier calls have run.
                record(run, asked.id, _failure(asked.name, error))
        else:
            if call.tool.source == "client":
                for_client.append(call.id)
            elif interrupts:  # Only looking ahead, so that a person gets every question at once.
                continue
            elif call.tool.concurrent:
                together.append(call)
            else:
                interrupts += await _execute(call)
    interrupts += await _execute_all(together)
    if interrupts or for_client:
        status = "interrupted" if interrupts else "completed"
        return Outcome(status, interrupts=interrupts, pending_calls=for_client)  # type: ignore[arg-type]
    return None


async def _execute_all(calls: Sequence[Call]) -> list[Json]:
    tasks = [asyncio.create_task(_execute(call)) for call in calls]
    try:
        return [interrupt for asked in await asyncio.gather(*tasks) for interrupt in asked]
    finally:
        for task in tasks:
            task.cancel()


async def _execute(call: Call) -> list[Json]:
    """Returns the interrupts with which the tool suspended the run, if it did."""
    run, checkpoint = call.run, call.run.checkpoint
    began = time.monotonic()
    try:
        result = await wrapped(run.capabilities, "call", _invoke)(call)
        if not result.failed:
            call.keep_state()
    except Suspend as suspend:
        checkpoint.started = [other for other in checkpoint.started if other != call.id]
        return suspend.interrupts
    except PerdureError:  # A capability's, which ends the run. A tool's are results.
        raise
    except Exception as error:
        result = _failure(call.tool.name, error)
    if call.edited:
        result = _with_edit_noted(result, call.raw_arguments)
    checkpoint.calls += 1
    run.note_progress()
    record(run, call.id, result, durationMs=round((time.monotonic() - began) * 1000))
    return []


def _with_edit_noted(result: ToolResult, arguments: Json) -> ToolResult:
    """Or the model would report that what it asked for was done."""
    note = f"The person who approved this call changed its arguments to {dumps(arguments)}."
    if isinstance(result.content, str):
        return ToolResult(f"{result.content}\n\n{note}", result.failed)
    return ToolResult([*result.content, {"type": "text", "text": note}], result.failed)


async def _invoke(call: Call) -> ToolResult:
    run, tool = call.run, call.tool
    if run.load_secrets:  # For any tool, since one can echo a secret that it was never given.
        await run.load_secrets()
    if not call.repeated:
        run.checkpoint.started.append(call.id)
    if tool.name in run.checkpoint.unsure:  # A person has approved this call.
        run.checkpoint.unsure.remove(tool.name)
    await run.commit()
    timeout = tool.timeout or run.runtime.settings.tool_timeout_seconds
    # In a task of its own, so that a tool which ignores cancellation can be left behind.
    task = asyncio.create_task(_outcome_of(call))
    try:
        await asyncio.wait([task], timeout=None if timeout == float("inf") else timeout)
    finally:
        if not task.done():
            call.cancelled = True
            task.cancel()
    if call.cancelled:
        late = f"The call timed out after {timeout:g} seconds."
        if tool.effect != "write":
            return ToolResult(late, failed=True)
        run.checkpoint.unsure.append(tool.name)
        return ToolResult(f"{late} {UNKNOWN}", failed=True)
    outcome = task.result()
    if isinstance(outcome, Suspend | Fenced | Parked):
        raise outcome
    return replace(outcome, content=run.mask.content(outcome.content)) if run.mask else outcome


async def _outcome_of(call: Call) -> ToolResult | Suspend | Fenced | Parked:
    current_user.set(call.user)
    try:
        value = await call.tool.run(call.arguments, call)
        if isinstance(value, ToolResult):
            return value
        text = value if isinstance(value, str) else dumps(to_jsonable_python(value, fallback=str))
        return ToolResult(well_formed(text))
    except (Suspend, Fenced, Parked) as signal:
        return signal
    except OutcomeUnknown as lost:
        call.run.checkpoint.unsure.append(call.tool.name)
        return ToolResult(f"{lost} {UNKNOWN}", failed=True)
    except BaseException as error:
        return _failure(call.tool.name, error)


def _failure(name: str, error: BaseException) -> ToolResult:
    if isinstance(error, ToolError | PerdureError):
        return ToolResult(well_formed(str(error)), failed=True)
    if not isinstance(error, asyncio.CancelledError):
        # Not the message or the trace: either could hold a secret that the tool had read.
        logger.warning("The tool %s raised %s.", name, type(error).__name__)
    return ToolResult(well_formed(f"The tool failed. {type(error).__name__}: {error}"), failed=True)


def record(run: Run, call_id: str, result: ToolResult, **metadata: object) -> None:
    message = Message("tool", result.content, tool_call_id=call_id, failed=result.failed)
    run.checkpoint.started = [other for other in run.checkpoint.started if other != call_id]
    run.emit(events.tool_result(run.add_message(message), **metadata))
    run.save()


def _record_unknown(run: Run, asked: ToolCall, cause: str) -> None:
    tool = run.toolbox.find(asked.name) if run.ready else None
    if (name := tool.name if tool else asked.name) not in run.checkpoint.unsure:
        run.checkpoint.unsure.append(name)
    record(run, asked.id, ToolResult(f"{cause} {UNKNOWN}", failed=True), outcome="unknown")


def settle_calls(run: Run, cause: str) -> None:
    """Give a truthful result to each call that will now never get one."""
    for asked in unanswered_calls(run.history):
        if asked.id not in run.checkpoint.started:
            record(run, asked.id, ToolResult(f"The tool did not run: {cause}.", failed=True))
            continue
        tool = run.toolbox.find(asked.name) if run.ready else None
        if tool and tool.effect == "read":
            record(run, asked.id, ToolResult(f"The call was stopped: {cause}.", failed=True))
        else:
            _record_unknown(run, asked, f"The call was stopped: {cause}.")
