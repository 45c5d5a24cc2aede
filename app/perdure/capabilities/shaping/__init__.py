"""The user's own code around a run: middleware, context providers and `resolve_runtime_state`."""

from perdure.capabilities.shaping.middleware import middleware
from perdure.capabilities.shaping.providers import context_providers
from perdure.capabilities.shaping.state import runtime_state

__all__ = ["context_providers", "middleware", "runtime_state"]
