"""What the loop asks of a model, whatever its provider."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from perdure.core.errors import ModelError
from perdure.core.messages import Message
from perdure.core.reply import Reply
from perdure.core.server_words import Context
from perdure.core.tools import Tool
from perdure.core.usage import Usage
from perdure.core.values import Json

Reasoning = Literal["off", "minimal", "low", "medium", "high", "xhigh"]


@dataclass(frozen=True, slots=True)
class SystemPart:
    """A piece of the system prompt. `metadata` is by provider: {"anthropic": {...}}."""

    text: str
    metadata: Json = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class ModelRequest:
    """In `messages`, each call has valid JSON arguments and is directly followed by its result."""

    messages: Sequence[Message]
    system: Sequence[SystemPart] = ()
    # What holds for this step. A model gets it as the `notes` of messages, and not from here.
    context: Sequence[Context] = ()
    tools: Sequence[Tool] = ()
    provider_tools: Sequence[str] = ()
    temperature: float | None = None  # None is 0, where the model takes one.
    reasoning: Reasoning | None = None
    output_schema: Json | None = None  # For the provider's own field.
    # Judges a draft, where that field would suppress calls. Without it, each draft is redone.
    fits: Callable[[str], Awaitable[bool]] | None = None
    max_output_tokens: int | None = None
    cache_key: str | None = None  # Shared by requests that are expected to begin with this one.


@dataclass(frozen=True, slots=True)
class Tariff:
    """What one model charges, and how large a call to it can be."""

    model: str
    cost: Callable[[Usage], float]
    context_window: int
    max_output_tokens: int | None = None

    @classmethod
    def free(cls, model: str) -> "Tariff":
        return cls(model, lambda usage: 0, 0)


@dataclass(frozen=True, slots=True)
class ModelInfo:
    name: str  # provider/model
    context_window: int = 128_000
    max_tools: int = 128
    structured_output: bool = True
    provider_tools: frozenset[str] = frozenset()
    # Of each model that may answer, the first choice first. Empty if any price is not known.
    tariffs: Sequence[Tariff] = field(default=(), compare=False)


class ModelDown(ModelError):
    """The same request may succeed later."""

    code = "model_unavailable"

    def __init__(self, message: str, retry_after: float | None, *, overloaded: bool) -> None:
        super().__init__(message)
        self.retry_after, self.overloaded = retry_after, overloaded


class RequestRefused(ModelError):
    """For a reason that is not understood, which may be the length of the history."""


class RequestBlocked(ModelError):
    """By the provider's policy."""


class Model(Protocol):
    @property
    def info(self) -> ModelInfo: ...

    async def stream(self, request: ModelRequest, reply: Reply) -> None:
        """Write one complete answer into `reply`, or raise ModelError."""
