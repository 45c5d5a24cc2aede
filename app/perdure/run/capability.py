"""The seam through which a feature joins a run. The loop knows nothing else of features."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from perdure.core.messages import Message
from perdure.core.model import ModelRequest
from perdure.core.tools import Tool, ToolResult
from perdure.core.values import Json

if TYPE_CHECKING:
    from perdure.run.context import Call
    from perdure.run.run import Run


class Verdict(IntEnum):
    """A higher one is stricter."""

    ALLOW = 1  # Waives only the tool's own `approval`.
    ASK = 2


@dataclass(slots=True)
class Outcome:
    """How a run ends."""

    status: Literal["completed", "interrupted", "failed", "cancelled"] = "completed"
    result: Any = None  # JSON data, for RUN_FINISHED.result.
    error: Json | None = None  # {code, message}
    interrupts: list[Json] = field(default_factory=list)
    pending_calls: list[str] = field(default_factory=list)  # For the client to run.


class Capability:
    """One is made for each run that uses the feature, and again after a takeover.

    What must survive a takeover goes in `run.private`, and what must reach the thread's next
    run in `run.carry`. Both are saved with the next message. Override only what is needed.
    """

    # Whether `sections` quote data from outside the project, which a replay cannot compare.
    quotes_data = False

    def tools(self) -> Iterable[Tool]:
        """What the model is offered at this step."""
        return ()

    def catalogue(self) -> Sequence[Mapping[str, Tool]]:
        """Tools, by id, that the agent may use and find though they are not offered."""
        return ()

    def resolve(self, name: str) -> Tool | None:
        """The tool that a definition means by `name`, in `tools`, a denial or a policy."""
        return None

    def admits(self, tool: Tool) -> bool:
        """False keeps a tool of any source from being offered, found or called."""
        return True

    def sections(self) -> Iterable[str]:
        """Additions to the system prompt at this step."""
        return ()

    async def permit(self, call: "Call") -> Verdict | None:
        """The strictest verdict wins, whatever the order. ToolError refuses, and beats them all."""
        return None

    async def call(
        self, call: "Call", proceed: Callable[["Call"], Awaitable[ToolResult]]
    ) -> ToolResult:
        """Wraps the execution of a permitted call."""
        return await proceed(call)

    async def step(
        self, request: ModelRequest, proceed: Callable[[ModelRequest], Awaitable[Message]]
    ) -> Message:
        """Wraps a model request. The message that it returns joins the thread."""
        return await proceed(request)

    async def review(self, answer: Message) -> bool:
        """Sees each answer that calls no tool. False asks for another step: add a message first."""
        return True

    async def drive(self, proceed: Callable[[], Awaitable[Outcome]]) -> Outcome:
        """Wraps the whole loop. A cancellation or a handover passes through as an exception."""
        return await proceed()

    async def ended(self, outcome: Outcome) -> None:
        """Called for every ending, just before its commit, which `run.also` can join."""


# Returns None for a run that does not use the feature.
CapabilityFactory = Callable[["Run"], Awaitable[Capability | None]]


def wrapped(
    capabilities: Sequence[Capability], hook: str, core: Callable[..., Any]
) -> Callable[..., Any]:
    """`core` inside each capability's `hook`, the first outermost."""
    for capability in reversed(capabilities):
        if getattr(type(capability), hook) is not getattr(Capability, hook):
            core = partial(getattr(capability, hook), proceed=core)
    return core
