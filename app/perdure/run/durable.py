"""One entry into a durable tool: its actions, its waits, and the moment to leave it.

A wait raises nothing that a tool could catch. It blocks, and once the tool can do nothing else
its task is cancelled.
"""

import asyncio
import inspect
import math
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from typing import Any, Literal, NoReturn, get_args

from perdure.core.errors import OutcomeUnknown, ToolError
from perdure.core.tools import ActionEffect, Tool, ToolResult
from perdure.core.values import Json
from perdure.run.action_values import ResultType, load_error
from perdure.run.actions import Actions, GaveUp, Performance
from perdure.run.context import Call, Parked, Pause
from perdure.run.journal import Fenced
from perdure.run.run import Run
from perdure.store.actions import Action, Kind
from perdure.store.waits import Awaited

MAX_ACTIONS = 1000
MAX_NAME_LENGTH = 256
MAX_WAIT_SECONDS = 10 * 366 * 24 * 3600
QUIET_SECONDS = 0.5  # For which a tool's other tasks may work outside any action, before a pause.
UNWIND_SECONDS = 5

_acting_for: ContextVar["DurableCall | None"] = ContextVar("acting_for", default=None)


class SignalTimeout(ToolError, TimeoutError):
    """Its words are ours, so the model may read them if the tool does not catch it."""


class DurableCall(Call):
    def __init__(self, run: Run, message_id: str, call_id: str, tool: Tool) -> None:
        super().__init__(run, message_id, call_id, tool)
        self.actions = Actions(self)
        self._handed_out: dict[str, Coroutine[Any, Any, Any]] = {}  # By name.
        self._working: set[asyncio.Task[Action | None]] = set()
        self._blocked: dict[str, Action | None] = {}  # None where no action may begin here.
        self._tasks: set[asyncio.Task[Any] | None] = set()  # The tool's, that have used `ctx`.
        self._changed = asyncio.Event()
        self._gave_up: GaveUp | None = None

    def once(
        self,
        name: str,
        fn: Callable[..., Any],
        /,
        *args: Any,
        effect: ActionEffect = "write",
        **kwargs: Any,
    ) -> Coroutine[Any, Any, Any]:
        if effect not in get_args(ActionEffect):
            raise ToolError("An action's effect must be 'read', 'idempotent' or 'write'.")
        if not callable(fn):
            raise ToolError(
                "ctx.once takes a function and its arguments, not the result of a call."
            )
        try:
            performance = Performance(fn, args, kwargs, effect, ResultType(fn))
        except TypeError as error:
            raise ToolError(f"The action {name!r} cannot be stored: {error}.") from None
        return self._to_await(name, self._once(self._named(name, "once"), performance))

    def sleep(self, name: str, seconds: float) -> Coroutine[Any, Any, None]:
        return self._to_await(name, self._wait(self._named(name, "sleep"), _millis(seconds)))

    def wait_for(self, key: str, timeout: float | None = None) -> Coroutine[Any, Any, Any]:
        millis = None if timeout is None else _millis(timeout)
        return self._to_await(key, self._wait(self._named(key, "signal"), millis))

    def _to_await(self, name: str, work: Coroutine[Any, Any, Any]) -> Coroutine[Any, Any, Any]:
        self._handed_out[name] = work
        return work

    def _fail_if_an_await_is_missing(self) -> None:
        """Or the tool would report work that was never begun."""
        for name, work in self._handed_out.items():
            if inspect.getcoroutinestate(work) == inspect.CORO_CREATED:
                work.close()
                if self.result and not self.result.failed:
                    fault = f"The tool returned without awaiting {name!r}, which did not run."
                    self.result = ToolResult(fault, failed=True)

    def _named(self, name: str, kind: Kind) -> Action:
        if not isinstance(name, str) or not 0 < len(name) <= MAX_NAME_LENGTH:
            raise ToolError(f"An action's name must be text of 1 to {MAX_NAME_LENGTH} characters.")
        if _acting_for.get() is self:
            raise ToolError(f"{name!r} is inside another action. Only the tool itself may use ctx.")
        if name in self._handed_out:
            raise ToolError(f"The name {name!r} is used twice. Each action and wait needs its own.")
        action = self.actions.named(name, kind)
        if action.position >= MAX_ACTIONS:
            raise ToolError(f"One call may have {MAX_ACTIONS:,} actions and waits.")
        return action

    async def _once(self, action: Action, performance: Performance) -> Any:
        action = await self._outcome(action, partial(self.actions.perform, action, performance))
        if action.status == "failed":
            raise load_error(self.actions.data(action))
        return performance.result_type.load(action.result or "null")

    async def _wait(self, action: Action, millis: int | None) -> Any:
        action = await self._outcome(action, partial(self.actions.wait, action, millis))
        if action.status == "timed_out":
            raise SignalTimeout(f"The signal {action.name!r} did not come in time.")
        return self.actions.data(action)

    async def _outcome(self, action: Action, advance: Callable[[], Awaitable[Action]]) -> Action:
        if self.cancelled:  # In a `finally` of a tool that is being left.
            raise asyncio.CancelledError
        self._tasks.add(asyncio.current_task())
        if action.is_over:
            return action
        if self.run.replica.draining or self._gave_up:
            await self._block(action.name, None)
        # In a task of its own, so that it ends and is recorded even if the tool loses interest.
        task = asyncio.create_task(self._advance(advance))
        self._working.add(task)
        task.add_done_callback(self._worked)
        advanced = await asyncio.shield(task)
        if advanced is None or not advanced.is_over:
            await self._block(action.name, advanced)
        return advanced

    async def _advance(self, advance: Callable[[], Awaitable[Action]]) -> Action | None:
        _acting_for.set(self)
        try:
            return await advance()
        except GaveUp as gave_up:
            self._gave_up = gave_up
        except Fenced:  # The worker is being stopped.
            pass
        return None

    def _worked(self, task: asyncio.Task[Action | None]) -> None:
        self._working.discard(task)
        self._changed.set()

    async def _block(self, name: str, action: Action | None) -> NoReturn:
        self._blocked[name] = action
        self._changed.set()
        try:
            await asyncio.Future[None]()
        finally:
            del self._blocked[name]
            self._changed.set()
        raise AssertionError

    async def supervise(self, task: asyncio.Task[Any], timeout: float) -> bool:
        """Whether the tool ended in time. Raises Pause, Parked or OutcomeUnknown to leave it."""
        task.add_done_callback(lambda _: self._changed.set())
        left = timeout - self.actions.ran_seconds
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(None if math.isinf(left) else left):
                    await self._until_idle(task)
            blocked, cut_short = list(self._blocked.values()), bool(self._working)
            self.pausing = not task.done()
        finally:
            self.cancelled = not task.done()
            self.actions.close()
            for each in (task, *self._working):
                each.cancel()
        if self._gave_up:
            raise OutcomeUnknown(str(self._gave_up))
        questions: list[Json] = self.actions.questions()
        if questions and (cut_short or not blocked):
            self.actions.restart_clock()  # Or the call could never be run again.
        elif task.done() or cut_short or not blocked:
            self.pausing = False
            if task.done():
                self._fail_if_an_await_is_missing()
            return task.done()
        await asyncio.wait([task], timeout=UNWIND_SECONDS)
        if None in blocked:
            await self.run.record.commit()
            raise Parked
        raise Pause([_awaited(a) for a in blocked if a and a.status == "waiting"], questions)

    async def _until_idle(self, task: asyncio.Task[Any]) -> None:
        while True:
            self._changed.clear()
            if self._working or not (self._blocked or task.done()):
                await self._changed.wait()
            elif task.done() or self._tasks == {task}:
                return
            else:
                try:
                    await asyncio.wait_for(self._changed.wait(), QUIET_SECONDS)
                except TimeoutError:
                    return


def _millis(seconds: float) -> int:
    if not isinstance(seconds, int | float) or not seconds <= MAX_WAIT_SECONDS:
        raise ToolError("A wait is a number of seconds, and may last ten years at most.")
    return math.ceil(max(seconds, 0) * 1000)


def _awaited(action: Action) -> Awaited:
    kind: Literal["sleep", "signal"] = "sleep" if action.kind == "sleep" else "signal"
    return Awaited(kind=kind, name=action.name, until=action.due_at, since=action.created_at)
