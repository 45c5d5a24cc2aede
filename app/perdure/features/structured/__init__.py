"""Typed answers."""

from perdure.features.structured.capability import structured_output

__all__ = ["structured_output"]
