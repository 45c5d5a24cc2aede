"""What `tool-policy.budget` counts."""

from collections.abc import Sequence

from perdure.core.tools import Tool
from perdure.core.values import dumps, estimate_tokens

NAMES_REPORTED = 20


def is_counted(tool: Tool) -> bool:
    """The rest are not the agent's to choose, and could not be found again."""
    return tool.source in ("project", "mcp", "builtin")


def cost(tool: Tool) -> int:
    return estimate_tokens(dumps([tool.name, tool.description, tool.parameters]))


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:NAMES_REPORTED]) + (", …" if names[NAMES_REPORTED:] else "")
