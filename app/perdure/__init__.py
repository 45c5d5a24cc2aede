"""Perdure serves AI agents whose runs outlive their connection and their server."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from perdure.core.errors import AgentNotFound, PerdureError
    from perdure.core.function_tool import tool
    from perdure.core.tools import ToolContext

__all__ = ["AgentNotFound", "PerdureError", "ToolContext", "tool"]

# Names load on first use, so the command line starts without the server's libraries.
_HOMES = {
    "AgentNotFound": "core.errors",
    "PerdureError": "core.errors",
    "ToolContext": "core.tools",
    "tool": "core.function_tool",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'perdure' has no attribute {name!r}")
        return getattr(import_module(f"perdure.{_HOMES[name]}"), name)
