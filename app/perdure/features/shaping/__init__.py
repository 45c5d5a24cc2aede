"""The user's own code around a run: middleware, context providers and `resolve_runtime_state`."""
