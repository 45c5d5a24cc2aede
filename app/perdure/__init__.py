"""Perdure serves AI agents whose runs outlive their connection and their server."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from perdure.app import create_app
    from perdure.core.errors import (
        AgentNotFound,
        MiddlewareError,
        OutcomeUnknown,
        PerdureError,
        RunFailed,
        ToolError,
    )
    from perdure.core.function_tool import tool
    from perdure.core.hooks import RunRequest, RuntimeState
    from perdure.core.identity import AuthorizationRequest, User
    from perdure.core.result import Result
    from perdure.core.settings import Budget
    from perdure.core.tools import ToolContext
    from perdure.embedding import ag_ui_router, lifespan
    from perdure.sdk import Agent, generate, get_agent, signal

__all__ = [
    "Agent",
    "AgentNotFound",
    "AuthorizationRequest",
    "Budget",
    "MiddlewareError",
    "OutcomeUnknown",
    "PerdureError",
    "Result",
    "RunFailed",
    "RunRequest",
    "RuntimeState",
    "ToolContext",
    "ToolError",
    "User",
    "ag_ui_router",
    "create_app",
    "generate",
    "get_agent",
    "lifespan",
    "signal",
    "tool",
]

# Names load on first use, so the command line starts without the server's libraries.
_HOMES = {
    "Agent": "sdk",
    "AgentNotFound": "core.errors",
    "AuthorizationRequest": "core.identity",
    "Budget": "core.settings",
    "MiddlewareError": "core.errors",
    "OutcomeUnknown": "core.errors",
    "PerdureError": "core.errors",
    "Result": "core.result",
    "RunFailed": "core.errors",
    "RunRequest": "core.hooks",
    "RuntimeState": "core.hooks",
    "ToolContext": "core.tools",
    "ToolError": "core.errors",
    "User": "core.identity",
    "ag_ui_router": "embedding",
    "create_app": "app",
    "generate": "sdk",
    "get_agent": "sdk",
    "lifespan": "embedding",
    "signal": "sdk",
    "tool": "core.function_tool",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        import_module("perdure.project.precedence").give_way_where_started()
        if name not in _HOMES:
            raise AttributeError(f"module 'perdure' has no attribute {name!r}")
        return getattr(import_module(f"perdure.{_HOMES[name]}"), name)
