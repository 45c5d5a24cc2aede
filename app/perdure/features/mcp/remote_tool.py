"""What a server offers, and what a call reports to."""

from collections.abc import Callable
from dataclasses import dataclass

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


@dataclass(eq=False, slots=True)
class Listener:
    """The asking side of one call."""

    progress: Callable[..., None]
    warn: Callable[[str], None]  # Its text completes "The MCP server 'x' …".
