"""The user's own code around a run: middleware, context providers and `resolve_runtime_state`."""

from perdure.features.shaping.middleware import middleware
from perdure.features.shaping.providers import context_providers
from perdure.features.shaping.state import runtime_state

__all__ = ["context_providers", "middleware", "runtime_state"]
