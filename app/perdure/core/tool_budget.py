"""What `tool-policy.budget` counts."""

from collections.abc import Iterable, Sequence

from perdure.core.tools import Tool
from perdure.core.values import dumps, estimate_tokens

NAMES_REPORTED = 20


def is_counted(tool: Tool) -> bool:
    """The rest are not the agent's to choose, and could not be found again."""
    return tool.source in ("project", "mcp", "builtin")


def cost(tool: Tool) -> int:
    return estimate_tokens(dumps([tool.name, tool.description, tool.parameters]))


def tokens_of(tools: Iterable[Tool]) -> int:
    return sum(map(cost, filter(is_counted, tools)))


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:NAMES_REPORTED]) + (", …" if names[NAMES_REPORTED:] else "")
