"""What a user's middleware, context providers and `resolve_runtime_state` are given."""

from dataclasses import dataclass

from perdure.core.identity import User
from perdure.core.model import SystemPart
from perdure.core.values import Json


@dataclass(frozen=True, slots=True)
class RunRequest:
    agent: str
    run_id: str
    thread_id: str
    user: User
    project: str | None
    input: str  # The text of the last user message.
    context: list[Json]  # AG-UI's {description, value} entries. The model sees changes to it.
    takeover: bool  # The run began earlier, on a server that stopped.


@dataclass(frozen=True, slots=True)
class RuntimeState:
    request: RunRequest
    step: int  # From 0.
    system: str  # The agent's own prompt: `parts`, joined.
    parts: list[SystemPart]
    context: list[Json]
