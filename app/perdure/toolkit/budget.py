"""TRANSITIONAL: see core/tool_budget.py."""

from perdure.core.tool_budget import cost, is_counted, listed, tokens_of

__all__ = ["cost", "is_counted", "listed", "tokens_of"]
