"""What the model sees of a long conversation. The stored thread is never changed."""

from perdure.capabilities.history.capability import history

__all__ = ["history"]
