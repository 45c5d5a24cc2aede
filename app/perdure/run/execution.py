"""Executing one permitted call: intent, effect, result. A failure is a result."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack, nullcontext
from dataclasses import dataclass, replace

from perdure.core.errors import OutcomeUnknown, PerdureError
from perdure.core.messages import ToolCall
from perdure.core.sources import distinct
from perdure.core.tools import ToolResult
from perdure.core.values import Json, dumps, well_formed
from perdure.run.capability import Capability, wrapped
from perdure.run.context import Call, Parked, Pause, Suspend, as_json, current_user
from perdure.run.durable import DurableCall
from perdure.run.failures import failure, failure_while_running, unknown
from perdure.run.journal import Fenced
from perdure.run.pausing import leave_waiting
from perdure.run.results import give_result

logger = logging.getLogger("perdure")

Signal = Suspend | Pause | Fenced | Parked


@dataclass(frozen=True, slots=True)
class Execution:
    capabilities: Sequence[Capability]
    asked: ToolCall
    call: Call
    after: asyncio.Task[list[Json]] | None = None  # The read before it, which runs beside it.
    places: asyncio.Semaphore | None = None

    async def run(self) -> list[Json]:
        """Returns the interrupts with which the tool suspended the run, if it did."""
        asked, call, record = self.asked, self.call, self.call.run.record
        began = time.monotonic()
        try:
            async with self.places or nullcontext():
                began = time.monotonic()
                result = await self._result()
            took = time.monotonic() - began
            if self.after:
                await asyncio.wait([self.after])
            _finish(asked, call, result, took)
        except (Suspend, Pause) as stop:
            if isinstance(stop, Suspend) and not record.continues(call.id):
                record.checkpoint.forget(call.id)
                return stop.interrupts
            leave_waiting(call, asked, stop)
        except (PerdureError, asyncio.CancelledError):  # These end the run.
            if call.result and call.id in record.checkpoint.started:
                _finish(asked, call, call.result, time.monotonic() - began)
            raise
        finally:
            if call.id in record.acting:
                record.acting.remove(call.id)
                if not record.acting:
                    record.on_acted()
        return []

    async def _result(self) -> ToolResult:
        call = self.call
        try:
            result: ToolResult = await wrapped(self.capabilities, "call", self._invoke)(call)
        except PerdureError:  # A tool's own are results already.
            raise
        except Exception as error:
            if call.result:
                logger.error(
                    "The result of %s could not be processed.", call.tool.name, exc_info=error
                )
            return call.result or failure(call.run, call.tool.name, error)
        return result

    async def _invoke(self, call: Call) -> ToolResult:
        run, record = call.run, call.run.record
        await (
            run.secrets.load()
        )  # For any tool, since one can echo a secret that it was never given.
        if not call.repeated:
            record.checkpoint.begin(call.id, _intent(call))
        try:
            await record.commit()
        except asyncio.CancelledError:
            if not call.repeated:  # We know better than the intent: it never began.
                record.checkpoint.forget(call.id)
            raise
        if call.tool.effect != "read":
            record.acting.add(call.id)
        result = await _attempt(call)
        if self.after and call.uses_state:  # It must see the state as the calls before it leave it.
            call.result = None
            await asyncio.wait([self.after])
            call.result = result = await _attempt(call) if call.drop_stale_state() else result
        return result


async def _attempt(call: Call) -> ToolResult:
    tool, call.cancelled = call.tool, False
    timeout = tool.timeout or call.run.settings.tool_timeout_seconds
    if isinstance(call, DurableCall):
        await call.actions.load()
    # In a task of its own, so that a tool which ignores cancellation can be left behind.
    task = asyncio.create_task(_run_tool(call))
    try:
        in_time = await (
            call.supervise(task, timeout)
            if isinstance(call, DurableCall)
            else _await(call, task, timeout)
        )
    except OutcomeUnknown as given_up:
        call.result = unknown(str(given_up))
        return call.result
    if not in_time:
        late = f"The call timed out after {timeout:g} seconds."
        known = tool.effect in ("read", "durable")
        call.result = ToolResult(late, failed=True) if known else unknown(late)
    elif signal := task.result():
        raise signal
    assert call.result is not None
    return call.result


async def _await(call: Call, task: asyncio.Task[Signal | None], timeout: float) -> bool:
    try:
        await asyncio.wait([task], timeout=None if math.isinf(timeout) else timeout)
    finally:
        if not task.done():
            call.cancelled = True
            task.cancel()
    return not call.cancelled


async def _run_tool(call: Call) -> Signal | None:
    """Sets the call's result, unless nobody waits for it any more."""
    run = call.run
    current_user.set(call.user)
    try:
        result = await _with_dependencies(call)
    except (Suspend, Pause, Fenced, Parked) as signal:
        return signal
    except BaseException as error:
        if call.cancelled:
            return None
        result = failure_while_running(run, call.tool, error)
    if not call.cancelled:
        mask = run.secrets.mask
        call.result = replace(result, content=mask.content(result.content)) if mask else result
    return None


async def _with_dependencies(call: Call) -> ToolResult:
    if not (call.tool.takes_context and (dependencies := call.run.dependencies)):
        return _as_result(call, await call.tool.run(call.arguments, call))
    async with AsyncExitStack() as stack:
        call.deps = await stack.enter_async_context(dependencies(call.user))
        try:
            return _as_result(call, await call.tool.run(call.arguments, call))
        except BaseException as error:
            if call.pausing:  # No error, or a transaction would undo actions that count as done.
                return ToolResult("")
            raised = error
            raise
    raise raised  # The host's context swallowed it, but the tool has failed all the same.


def _intent(call: Call) -> Json:
    intent: Json = {"effect": call.tool.effect}
    if call.has_effect:
        about = {"id": call.idempotency_key, "tool": call.tool.name, "repeats": call.repeats}
        intent |= about | {"fingerprints": call.fingerprints}
    if call.approved_by:
        intent["approved_by"] = call.approved_by
    if call.edited:
        intent["edited"] = call.run.secrets.masked(call.raw_arguments)
        intent["arguments"] = call.raw_arguments
    return intent


def _finish(asked: ToolCall, call: Call, result: ToolResult, seconds: float) -> None:
    run = call.run
    if not result.failed:
        call.keep_state()
    if call.edited:
        result = _with_edit_noted(result, call.raw_arguments)
    if call.result and call.result.unknown:  # Whatever a capability has made of its text.
        result = replace(result, unknown=True)
    run.record.checkpoint.calls += 1
    run.record.note_progress()
    cited = () if result.failed else distinct(call.sources)
    give_result(run.record, asked, result, cited, durationMs=round(seconds * 1000))


def _with_edit_noted(result: ToolResult, arguments: Json) -> ToolResult:
    """Or the model would report that what it asked for was done."""
    note = f"The person who approved this call changed its arguments to {dumps(arguments)}."
    if isinstance(result.content, str):
        return replace(result, content=f"{result.content}\n\n{note}")
    return replace(result, content=[*result.content, {"type": "text", "text": note}])


def _as_result(call: Call, value: object) -> ToolResult:
    if isinstance(value, ToolResult):
        return value
    printed: set[str] = set()
    data = value if isinstance(value, str) else as_json(value, printed.add)
    if printed and not call.cancelled:
        call.run.warn(
            f"{call.tool.name} returned a value with no JSON form ({', '.join(sorted(printed))}). "
            "The model got its print-out, which may leave data out."
        )
    return ToolResult(well_formed(data if isinstance(data, str) else dumps(data)))
