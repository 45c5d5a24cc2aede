"""Typed answers."""

from perdure.capabilities.structured.capability import structured_output

__all__ = ["structured_output"]
