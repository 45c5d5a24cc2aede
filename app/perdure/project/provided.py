"""What the server's features give to a project's agents. This layer cannot import them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from perdure.core.agent import AgentDefinition
from perdure.core.tools import Tool


@dataclass(frozen=True, slots=True)
class DisabledFeature:
    name: str
    tools: Sequence[Tool]
    needed_by: Callable[[AgentDefinition], str | None]


@dataclass(frozen=True)
class Provided:
    tools: Sequence[Tool] = ()  # Those of disabled features too: their names stay taken.
    disabled: Sequence[DisabledFeature] = ()

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(name for tool in self.tools for name in (tool.name, *tool.aliases))

    def builtin(self, name: str) -> Tool | None:
        """By its id or an alias."""
        found = (tool for tool in self.tools if name in (tool.name, *tool.aliases))
        return next((tool for tool in found if tool.source == "builtin"), None)

    @property
    def builtin_names(self) -> list[str]:
        """An agent gets one of these only by naming it."""
        return [tool.name for tool in self.tools if tool.source == "builtin"]
