"""A run's limits on tool calls, money, time and output.

A run calls its model only while its delegates rest, so its own record tells what it has spent.
What its callers allow is asked of the database, since other delegates are spending it too.
So is what is left after a wait.
"""

import asyncio
from collections.abc import Awaitable, Callable

from perdure.core.messages import Message
from perdure.core.model import ModelRequest
from perdure.core.tools import ToolResult
from perdure.core.usage import Usage
from perdure.core.values import now_ms
from perdure.features.limits import shared
from perdure.features.limits.shared import Reached
from perdure.run import inheritance
from perdure.run.capability import Capability, Outcome
from perdure.run.caps import DECIMALS, unknown_price
from perdure.run.context import Call
from perdure.run.run import Run


async def limits(run: Run) -> Capability | None:
    inheritance.THREAD_COST_LEFT.clear(run)
    if most := run.project.restrictions.thread_cost_usd:
        place = run.thread.key, run.record.first_run
        spent = await run.database.read(shared.spent_by_others_on_thread, *place)
        inheritance.THREAD_COST_LEFT.set(run, max(round(most - spent, DECIMALS), 0))
    if not (inheritance.limits(run).model_fields_set or inheritance.SHARED_LIMITS.get(run)):
        return None
    binds_cost = any(each["name"] == "cost_usd" for each in inheritance.shared_limits(run))
    if binds_cost and not run.model.info.tariffs:
        run.record.add_usage(run.model.info.name, Usage())  # Which stops its callers too.
        raise unknown_price("limits.cost-usd", run.model.info.name)
    return KeepsLimits(run)


class KeepsLimits(Capability):
    def __init__(self, run: Run) -> None:
        self._run, self._limits = run, inheritance.limits(run)
        above, binding = inheritance.SHARED_LIMITS.get(run) or [], inheritance.shared_limits(run)
        self._shared_caps = shared.caps_of(above if run.row.continues is None else binding)
        run.record.caps += self._shared_caps
        run.record.refuses_call = self._used_up  # A step may make several.
        run.record.output_left = self._output_left
        self._shared_calls = [each for each in binding if each["name"] == "tool_calls"]
        self._calls = run.record.checkpoint.calls  # With those in flight, and those refused here.
        self._refused: Reached | None = None
        self._counting = asyncio.Lock()  # Calls that run together are counted in the model's order.

    def _spent(self) -> Reached | None:
        """The limit of its own that leaves no room for more work."""
        if (most := self._limits.tool_calls) is not None and self._calls > most:
            return Reached("tool_calls", most)
        return self._used_up()

    def _used_up(self) -> Reached | None:
        if (left := self._output_left()) is not None and left <= 0:
            return Reached("output_tokens", self._limits.output_tokens or 0)
        return self._out_of_money()

    def _output_left(self) -> int | None:
        most = self._limits.output_tokens
        return None if most is None else most - self._run.record.usage.output_tokens

    def _out_of_money(self) -> Reached | None:
        record, most = self._run.record, self._limits.cost_usd
        if most is None:
            return None
        for model, used in record.checkpoint.usage.items():
            if used.cost_usd is None:  # In a delegate.
                raise unknown_price("limits.cost-usd", model)
        is_spent = round(record.usage.cost_usd or 0, DECIMALS) >= most
        if is_spent and most == inheritance.THREAD_COST_LEFT.get(record):
            return shared.thread_is_spent(self._run.project.restrictions.thread_cost_usd or 0)
        return Reached("cost_usd", most) if is_spent else None

    async def _spent_with_others(self, call: Call) -> Reached | None:
        database = self._run.database
        async with self._counting:
            if self._shared_caps and not self._refused:
                self._refused = await database.read(shared.first_spent, self._shared_caps)
            if self._shared_calls and not self._refused:
                key = call.derived_id("")
                self._refused = await database.write(shared.count_call, self._shared_calls, key)
            return self._refused

    async def call(
        self, call: Call, proceed: Callable[[Call], Awaitable[ToolResult]]
    ) -> ToolResult:
        # Refused, not raised, so that the calls which are running beside it can finish.
        self._calls += 1
        if call.repeated:  # It has already begun.
            return await proceed(call)
        if reached := self._spent() or await self._spent_with_others(call):
            return ToolResult(f"The tool did not run. {reached.message}", failed=True)
        return await proceed(call)

    async def step(
        self, request: ModelRequest, proceed: Callable[[ModelRequest], Awaitable[Message]]
    ) -> Message:
        if reached := self._spent() or self._refused:
            raise reached
        return await proceed(request)

    async def drive(self, proceed: Callable[[], Awaitable[Outcome]]) -> Outcome:
        run, seconds = self._run, self._limits.seconds
        left = seconds and seconds - (now_ms() - run.record.checkpoint.clock) / 1000
        try:
            async with asyncio.timeout(left) as clock:
                outcome = await proceed()
        except Reached as reached:
            return self._stop(reached)
        except TimeoutError:
            if not clock.expired():
                raise
            return self._stop(Reached("seconds", seconds or 0))
        answered = run.record.history and run.record.history[-1].role == "assistant"
        if answered and not (outcome.interrupts or outcome.pending_calls):
            return self._stop(cut) if (cut := await self._cut_off()) else outcome
        return outcome

    async def _cut_off(self) -> Reached | None:
        most = self._limits.output_tokens
        if most and self._run.record.usage.output_tokens >= most:
            return Reached("output_tokens", most)
        on_output = [cap for cap in self._shared_caps if cap.measure == "output_tokens"]
        return await self._run.database.read(shared.first_spent, on_output) if on_output else None

    def _stop(self, reached: Reached) -> Outcome:
        run = self._run
        run.record.metadata["stopReason"] = f"max_{reached.limit}"
        if run.agent.on_step_limit == "fail":
            raise reached
        run.warn(reached.message)
        return Outcome()
