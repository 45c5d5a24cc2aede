"""Executing a step's calls: intent, effect, result. A failure is a result."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import replace

from perdure.core.errors import PerdureError
from perdure.core.messages import ToolCall
from perdure.core.tools import ToolResult
from perdure.core.values import Json, dumps, well_formed
from perdure.run import gate
from perdure.run.capability import Capability, Outcome, wrapped
from perdure.run.context import Call, Parked, Suspend, as_json, current_user
from perdure.run.failures import failure, failure_while_running, unknown
from perdure.run.journal import Fenced
from perdure.run.results import give_result, intent_of, record_cut_short
from perdure.run.run import Run

logger = logging.getLogger("perdure")

CAUGHT = "The server stopped while this call was running."

Admitted = tuple[ToolCall, Call]


async def run_calls(
    run: Run, capabilities: Sequence[Capability], calls: Sequence[ToolCall]
) -> Outcome | None:
    """In the model's order. Returns an outcome if some must wait for a person or the client."""
    message_id = next(m.id for m in reversed(run.record.history) if m.role == "assistant")
    interrupts: list[Json] = []
    for_client: list[str] = []
    together: list[Admitted] = []
    for asked in calls:
        tool = run.toolbox.find(asked.name)
        if together and not (tool and tool.concurrent):
            interrupts += await _execute_all(capabilities, together)
            together = []
        began = asked.id in run.record.checkpoint.started
        # A deploy may have changed the tool since, in either direction.
        if began and (
            tool is None or "write" in (tool.effect, intent_of(run.record, asked, tool)["effect"])
        ):
            record_cut_short(run.record, asked, CAUGHT)
            continue
        try:
            call = await gate.admit(run, capabilities, message_id, asked)
        except Suspend as suspend:
            if began:  # The next run would not know that it had begun.
                record_cut_short(run.record, asked, CAUGHT)
            else:
                interrupts += suspend.interrupts
        except Exception as error:
            if began:  # It may not run again, but it did run.
                record_cut_short(run.record, asked, CAUGHT)
            elif not interrupts:  # What refuses it now may change once the earlier calls have run.
                give_result(run.record, asked, failure(run, asked.name, error))
        else:
            if call.tool.source == "client":
                for_client.append(call.id)
            elif interrupts:  # Only looking ahead, so that a person gets every question at once.
                continue
            elif call.tool.concurrent:
                together.append((asked, call))
            else:
                interrupts += await _execute(capabilities, asked, call)
    interrupts += await _execute_all(capabilities, together)
    if interrupts or for_client:
        status = "interrupted" if interrupts else "completed"
        return Outcome(status, interrupts=interrupts, pending_calls=for_client)  # type: ignore[arg-type]
    return None


async def _execute_all(capabilities: Sequence[Capability], calls: Sequence[Admitted]) -> list[Json]:
    tasks = [asyncio.create_task(_execute(capabilities, *admitted)) for admitted in calls]
    try:
        return [interrupt for asked in await asyncio.gather(*tasks) for interrupt in asked]
    finally:
        for task in tasks:
            task.cancel()


async def _execute(capabilities: Sequence[Capability], asked: ToolCall, call: Call) -> list[Json]:
    """Returns the interrupts with which the tool suspended the run, if it did."""
    run, began = call.run, time.monotonic()
    try:
        result = await wrapped(capabilities, "call", _invoke)(call)
    except Suspend as suspend:
        run.record.checkpoint.forget(call.id)
        return suspend.interrupts
    except (PerdureError, asyncio.CancelledError):  # These end the run. A tool's own are results.
        if call.result and call.id in run.record.checkpoint.started:
            _finish(asked, call, call.result, began)
        raise
    except Exception as error:
        if call.result:
            logger.error("The result of %s could not be processed.", asked.name, exc_info=error)
        _finish(asked, call, call.result or failure(run, call.tool.name, error), began)
    else:
        _finish(asked, call, result, began)
    finally:
        if call.id in run.record.acting:
            run.record.acting.remove(call.id)
            if not run.record.acting:
                run.record.on_acted()
    return []


def _finish(asked: ToolCall, call: Call, result: ToolResult, began: float) -> None:
    run = call.run
    if not result.failed:
        call.keep_state()
    if call.edited:
        result = _with_edit_noted(result, call.raw_arguments)
    if call.result and call.result.unknown:  # Whatever a capability has made of its text.
        result = replace(result, unknown=True)
    run.record.checkpoint.calls += 1
    run.record.note_progress()
    give_result(run.record, asked, result, durationMs=round((time.monotonic() - began) * 1000))


def _with_edit_noted(result: ToolResult, arguments: Json) -> ToolResult:
    """Or the model would report that what it asked for was done."""
    note = f"The person who approved this call changed its arguments to {dumps(arguments)}."
    if isinstance(result.content, str):
        return replace(result, content=f"{result.content}\n\n{note}")
    return replace(result, content=[*result.content, {"type": "text", "text": note}])


def _intent(call: Call) -> Json:
    intent: Json = {"effect": call.tool.effect}
    if call.has_effect:
        about = {"id": call.idempotency_key, "tool": call.tool.name, "repeats": call.repeats}
        intent |= about | {"fingerprints": call.fingerprints}
        if call.edited:
            intent["edited"] = call.run.secrets.masked(call.raw_arguments)
    return intent


async def _invoke(call: Call) -> ToolResult:
    run, tool = call.run, call.tool
    await run.secrets.load()  # For any tool, since one can echo a secret that it was never given.
    if not call.repeated:
        run.record.checkpoint.begin(call.id, _intent(call))
    try:
        await run.record.commit()
    except asyncio.CancelledError:
        if not call.repeated:  # We know better than the intent: it never began.
            run.record.checkpoint.forget(call.id)
        raise
    if tool.effect != "read":
        run.record.acting.add(call.id)
    timeout = tool.timeout or run.settings.tool_timeout_seconds
    # In a task of its own, so that a tool which ignores cancellation can be left behind.
    task = asyncio.create_task(_run_tool(call))
    try:
        await asyncio.wait([task], timeout=None if timeout == float("inf") else timeout)
    finally:
        if not task.done():
            call.cancelled = True
            task.cancel()
    if call.cancelled:
        late = f"The call timed out after {timeout:g} seconds."
        call.result = ToolResult(late, failed=True) if tool.effect == "read" else unknown(late)
    elif signal := task.result():
        raise signal
    assert call.result is not None
    return call.result


async def _run_tool(call: Call) -> Suspend | Fenced | Parked | None:
    """Sets the call's result, unless nobody waits for it any more."""
    run = call.run
    current_user.set(call.user)
    try:
        value = await call.tool.run(call.arguments, call)
    except (Suspend, Fenced, Parked) as signal:
        return signal
    except BaseException as error:
        if call.cancelled:
            return None
        result = failure_while_running(run, call.tool, error)
    else:
        result = _as_result(value)
    if not call.cancelled:
        call.result = (
            replace(result, content=run.secrets.mask.content(result.content))
            if run.secrets.mask
            else result
        )
    return None


def _as_result(value: object) -> ToolResult:
    if isinstance(value, ToolResult):
        return value
    data = value if isinstance(value, str) else as_json(value)
    return ToolResult(well_formed(data if isinstance(data, str) else dumps(data)))
