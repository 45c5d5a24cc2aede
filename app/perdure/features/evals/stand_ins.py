"""Inside a run: giving its tools' stated results, and noting what its model does."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from perdure.core.denials import Denials
from perdure.core.messages import Message
from perdure.core.model import ModelRequest
from perdure.core.tools import Tool, ToolResult
from perdure.core.values import parse_untrusted
from perdure.features.evals.case import Case
from perdure.features.evals.matching import MadeCall
from perdure.run import prompt
from perdure.run.capability import Capability, Stage
from perdure.run.context import Call
from perdure.run.facts import Facts
from perdure.run.run import Run
from perdure.web.feature import Feature

NO_RESULT = "This tool is not available at the moment. Do not call it again."


@dataclass(slots=True, eq=False)
class Attempt:
    """One try of a case, with all its runs and their delegates."""

    case: Case
    model: str | None
    real_tools: bool
    calls: dict[tuple[int, str], MadeCall] = field(default_factory=dict)  # By thread and id.
    unanswered: list[MadeCall] = field(default_factory=list)  # For want of a stated result.
    _given: set[int] = field(default_factory=set)

    def stated_for(self, call: MadeCall) -> ToolResult | None:
        """Those that fit are given in turn, and the last again and again."""
        fitting = [at for at, stated in enumerate(self.case.tools) if call.is_a(stated)]
        if not fitting:
            return None
        self._given.add(index := next((at for at in fitting if at not in self._given), fitting[-1]))
        return self.case.tools[index].outcome

    def lacking_result(self, call: MadeCall) -> ToolResult:
        self.unanswered.append(call)
        return ToolResult(NO_RESULT, failed=True)


class Attempts:
    def __init__(self) -> None:
        self.by_thread_id: dict[str, Attempt] = {}
        self._by_thread_key: dict[int, Attempt] = {}

    def of(self, run: Facts) -> Attempt:
        """A run that belongs to none fails, before it could call a tool."""
        if run.thread.parent is None:
            self._by_thread_key[run.thread.key] = self.by_thread_id[run.thread_id]
        return self._by_thread_key[run.thread.top]


def is_inward(tool: Tool) -> bool:
    """It only loads or reads what the project holds, or starts a run that is held like this one."""
    reads = tool.source == "feature" and tool.effect == "read"
    return tool.plumbing or tool.delegates or reads or tool.asks_person


class StandIns(Capability):
    def __init__(self, run: Run, attempt: Attempt) -> None:
        self._run, self._attempt = run, attempt

    async def step(
        self, request: ModelRequest, proceed: Callable[[ModelRequest], Awaitable[Message]]
    ) -> Message:
        message, run = await proceed(request), self._run
        for asked in message.tool_calls:
            arguments: Any = asked.arguments
            with suppress(ValueError):
                arguments = parse_untrusted(arguments)
            made = MadeCall(run.toolbox.find(asked.name) or asked.name, arguments)
            self._attempt.calls[run.thread.key, asked.id] = made
        return message

    async def permit(self, call: Call) -> None:
        self._made(call).valid = True

    async def call(
        self, call: Call, proceed: Callable[[Call], Awaitable[ToolResult]]
    ) -> ToolResult:
        attempt, tool, made = self._attempt, call.tool, self._made(call)
        stated = attempt.stated_for(made)
        if tool.comes_with_skills and is_inward(tool):  # Later steps need what it loads.
            stated = None
        if stated:
            return stated
        if is_inward(tool) or attempt.real_tools or tool in Denials(attempt.case.real_tools):
            return await proceed(call)
        return attempt.lacking_result(made)

    def _made(self, call: Call) -> MadeCall:
        unseen = MadeCall(call.tool, call.raw_arguments)  # Middleware may have written it.
        return self._attempt.calls.setdefault((self._run.thread.key, call.id), unseen)


async def _with_model(run: Facts, attempts: Attempts) -> Facts:
    attempt = attempts.of(run)
    is_on_trial = run.row.agent == attempt.case.agent
    return replace(run, model_name=attempt.model) if attempt.model and is_on_trial else run


async def _standing_in(run: Run, attempts: Attempts) -> Capability:
    attempt = attempts.of(run)
    if now := attempt.case.now:
        clock = prompt.runtime_context(round(now.timestamp() * 1000), None)
        run.record.metadata["runtimeContext"] |= clock
    return StandIns(run, attempt)


# Only an eval's own runtime has it.
STANDING_IN = Feature(
    "stand_ins", capabilities={Stage.FIT: _standing_in}, prepares={Stage.FIT: _with_model}
)
