"""What a server offers, and what a call reports to."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from perdure.core.identity import User
from perdure.core.tools import Effect
from perdure.core.values import Json


@dataclass(frozen=True, slots=True)
class RemoteTool:
    name: str
    description: str
    parameters: Json
    effect: Effect


@dataclass(frozen=True, slots=True)
class Offer:
    tools: tuple[RemoteTool, ...] = ()
    left_out: tuple[tuple[str, str], ...] = ()  # Names of tools, each with the reason.
    instructions: str = ""


@dataclass(frozen=True, slots=True)
class InputNeeded:
    """A call that is not over until a person has answered."""

    questions: dict[str, Json]  # The parameters of each elicitation, by its key.
    state: str | None = None  # The server's own, to be sent back with the replies.
    held: str | None = None  # The id of the call, if it is still open.


@dataclass(frozen=True, slots=True)
class Request:
    tool: RemoteTool
    arguments: Json
    replies: Json | None = None
    state: str | None = None


@dataclass(eq=False, slots=True)
class Listener:
    """The asking side of one call."""

    user: User
    progress: Callable[..., None]
    warn: Callable[[str], None]  # Its text completes "The MCP server 'x' …".
    ask: Callable[[Json], Awaitable[Json]]  # For a question in the middle of the call.
