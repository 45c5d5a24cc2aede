"""What the model sees of a long conversation. The stored thread is never changed."""

from perdure.features.history.capability import history

__all__ = ["history"]
