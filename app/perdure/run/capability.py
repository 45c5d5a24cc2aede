"""The seam through which a feature joins a run. The loop knows nothing else of features."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import partial
from typing import Any, Literal

from perdure.core.messages import Message
from perdure.core.model import ModelRequest
from perdure.core.server_words import Context
from perdure.core.tools import ToolResult
from perdure.core.values import Json
from perdure.run.context import Call
from perdure.run.toolbox import ToolSource


class Stage(IntEnum):
    """An earlier stage wraps the later ones, and its prompt sections come first.

    Within a stage features go by name, and none may depend on that.
    """

    IDENTIFY = auto()  # Whether the run's person still has access.
    CONFINE = auto()  # What its author or its caller has no right to give it.
    OBSERVE = auto()  # Sees only what the later stages let out.
    INTERCEPT = auto()  # The user's own code around the whole run.
    ANSWER = auto()  # The form that the answer must have.
    LIMIT = auto()
    CONTEXT = auto()  # What the host knows.
    RESHAPE = auto()  # The user's own code before each step.
    SELECT = auto()  # Takes tools out of a request, before anything measures it.
    INSTRUCT = auto()
    PROVIDE = auto()  # Tools, and data to work with.
    GATE = auto()  # After the tools' own checks, so that their refusals are the ones told.
    FIT = auto()  # Sees the request as it will be sent.


class Verdict(IntEnum):
    """A higher one is stricter."""

    ALLOW = 1  # Waives only the tool's own `approval`.
    ASK = 2


@dataclass(slots=True)
class Outcome:
    """How a run ends."""

    status: Literal["completed", "interrupted", "waiting", "failed", "cancelled"] = "completed"
    result: Any = None  # JSON data, for RUN_FINISHED.result.
    error: Json | None = None  # {code, message}
    interrupts: list[Json] = field(default_factory=list)
    pending_calls: list[str] = field(default_factory=list)  # For the client to run.


class Capability(ToolSource):
    """One is made for each run that uses the feature, and again after a takeover.

    What must survive a takeover, or reach the thread's next run, goes in a `Slot`.
    Override only what is needed.
    """

    # Whether `sections` quote data from outside the project, which a replay cannot compare.
    quotes_data = False
    holds_text = False  # Whether each message must reach clients whole, or never if it is hidden.

    def sections(self) -> Iterable[str]:
        """Additions to the system prompt at this step. A change costs the provider's cache."""
        return ()

    def context(self) -> Iterable[Context]:
        """What may change from run to run. It joins the history at the place where it did."""
        return ()

    async def permit(self, call: Call) -> Verdict | None:
        """The strictest verdict wins, whatever the order. ToolError refuses, and beats them all."""
        return None

    async def call(
        self, call: Call, proceed: Callable[[Call], Awaitable[ToolResult]]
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
        """Called for every ending, just before its commit, which `record.also` can join."""


def wrapped(
    capabilities: Sequence[Capability], hook: str, core: Callable[..., Any]
) -> Callable[..., Any]:
    """`core` inside each capability's `hook`, the first outermost."""
    for capability in reversed(capabilities):
        if getattr(type(capability), hook) is not getattr(Capability, hook):
            core = partial(getattr(capability, hook), proceed=core)
    return core
