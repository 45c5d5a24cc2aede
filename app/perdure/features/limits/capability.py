"""A run's budget of tool calls, money, time and output."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

import sqlalchemy as sa

from perdure.core.errors import ConfigError, RunFailed
from perdure.core.messages import Message
from perdure.core.model import ModelRequest
from perdure.core.tools import ToolResult
from perdure.core.values import now_ms
from perdure.run import inheritance
from perdure.run.capability import Capability, Outcome
from perdure.run.context import Call
from perdure.run.run import Run
from perdure.store.tables import runs


class _Reached(Exception):
    def __init__(self, limit: str) -> None:
        self.limit = limit


async def limits(run: Run) -> Capability | None:
    project = run.project.restrictions
    inheritance.THREAD_COST_LEFT.clear(run)
    if project.thread_cost_usd:
        spent = await run.database.read(_spent_on, run.thread.key)
        inheritance.THREAD_COST_LEFT.set(run, max(project.thread_cost_usd - spent, 0))
    has_cost_limit = run.agent.limits.cost_usd or project.run_cost_usd or project.thread_cost_usd
    if not (
        has_cost_limit or run.agent.limits.model_fields_set or inheritance.BUDGET_LEFT.get(run)
    ):
        return None
    if has_cost_limit and not run.model.info.tariffs:
        raise _unpriced(run.model.info.name)
    return Budget(run)


def _spent_on(db: sa.Connection, thread_key: int) -> float:
    """By its runs that have ended, with their delegates."""
    ended = (runs.c.thread_key == thread_key) & runs.c.ended_at.is_not(None)
    return db.scalar(sa.select(sa.func.sum(runs.c.cost_usd)).where(ended)) or 0


def _unpriced(model: str) -> ConfigError:
    return ConfigError(
        f"limits.cost-usd cannot be kept: the price of {model} is not known. "
        "Give its prices under [models] in perdure.toml.",
        code="price_unknown",
    )


class Budget(Capability):
    def __init__(self, run: Run) -> None:
        self._run, self._limits = run, inheritance.limits(run)
        self._calls = run.record.checkpoint.calls  # With those in flight, and those refused here.

    def _spent(self) -> str | None:
        """The limit that leaves no room for more work."""
        limits, usage = self._limits, self._run.record.usage
        if limits.tool_calls is not None and self._calls > limits.tool_calls:
            return "tool_calls"
        if limits.output_tokens is not None and usage.output_tokens >= limits.output_tokens:
            return "output_tokens"
        if limits.cost_usd is not None:
            for model, used in self._run.record.checkpoint.usage.items():
                if used.cost_usd is None and used.total_tokens:  # In a delegate.
                    raise _unpriced(model)
            if (usage.cost_usd or 0) >= limits.cost_usd:
                return "cost_usd"
        return None

    async def call(
        self, call: Call, proceed: Callable[[Call], Awaitable[ToolResult]]
    ) -> ToolResult:
        # Refused, not raised, so that the calls which are running beside it can finish.
        self._calls += 1
        if not call.repeated and (limit := self._spent()):  # A repeated one has already begun.
            return ToolResult(f"The tool did not run. {self._explain(limit)}", failed=True)
        return await proceed(call)

    async def step(
        self, request: ModelRequest, proceed: Callable[[ModelRequest], Awaitable[Message]]
    ) -> Message:
        run, limits = self._run, self._limits
        if limit := self._spent():
            raise _Reached(limit)
        before = run.record.usage
        if limits.output_tokens:
            left = limits.output_tokens - before.output_tokens
            request = replace(request, max_output_tokens=left)
        return await proceed(request)

    async def drive(self, proceed: Callable[[], Awaitable[Outcome]]) -> Outcome:
        run, seconds = self._run, self._limits.seconds
        left = seconds and seconds - (now_ms() - run.record.checkpoint.clock) / 1000
        try:
            async with asyncio.timeout(left) as clock:
                outcome = await proceed()
        except _Reached as reached:
            return self._stop(reached.limit)
        except TimeoutError:
            if not clock.expired():
                raise
            return self._stop("seconds")
        answered = run.record.history and run.record.history[-1].role == "assistant"
        cut_off = run.record.usage.output_tokens >= (self._limits.output_tokens or float("inf"))
        if cut_off and answered and not (outcome.interrupts or outcome.pending_calls):
            return self._stop("output_tokens")
        return outcome

    def _explain(self, limit: str) -> str:
        value = getattr(self._limits, limit)
        if limit == "cost_usd" and value == inheritance.THREAD_COST_LEFT.get(self._run):
            most = self._run.project.restrictions.thread_cost_usd
            return (
                f"The thread reached the project's limit on its cost ({most:.10g}). Start another."
            )
        return f"The run reached its limit on {limit.replace('_', '-')} ({value:.10g})."

    def _stop(self, limit: str) -> Outcome:
        run = self._run
        run.record.metadata["stopReason"] = f"max_{limit}"
        if run.agent.on_step_limit == "fail":
            raise RunFailed(self._explain(limit), code=f"{limit}_limit")
        run.warn(self._explain(limit))
        return Outcome()
