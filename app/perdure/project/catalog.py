"""A loaded project, and the one rule of who sees what in it."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from perdure.core.agent import AgentDefinition
from perdure.core.denials import Denials
from perdure.core.mcp import McpServer
from perdure.core.restrictions import UNRESTRICTED, Restrictions
from perdure.core.skills import Skill
from perdure.core.tools import Tool
from perdure.project.problems import Problem
from perdure.project.provided import Provided

T = TypeVar("T")


class Catalog(Generic[T]):
    """Tools or skills. An agent sees what is unowned and what is its own."""

    def __init__(self) -> None:
        self.all: dict[str, T] = {}
        self.unowned: dict[str, T] = {}
        self._views: dict[str, ChainMap[str, T]] = {}
        self._short_names: dict[tuple[str, str], T] = {}

    def add(self, item_id: str, item: T, owner: str | None = None, short_name: str = "") -> None:
        self.all[item_id] = item
        if owner is None:
            self.unowned[item_id] = item
        else:
            self._views.setdefault(owner, ChainMap({}, self.unowned))[item_id] = item
            self._short_names[owner, short_name] = item

    def visible(self, agent_id: str) -> Mapping[str, T]:
        return self._views.get(agent_id, self.unowned)

    def resolve(self, agent_id: str, name: str) -> T | None:
        return self._short_names.get((agent_id, name)) or self.visible(agent_id).get(name)


@dataclass(eq=False)
class Project:
    root: Path
    provided: Provided
    agents: dict[str, AgentDefinition] = field(default_factory=dict)
    markdown_agents: set[str] = field(default_factory=set)  # The ids of those not from Python.
    problems: list[Problem] = field(default_factory=list)
    mcp_servers: dict[str, McpServer] = field(default_factory=dict)
    default_server: McpServer | None = None
    tool_catalog: Catalog[Tool] = field(default_factory=Catalog)
    skill_catalog: Catalog[Skill] = field(default_factory=Catalog)
    external_skills: dict[str, dict[str, Skill]] = field(default_factory=dict)  # By agent.
    restrictions: Restrictions = UNRESTRICTED  # Those of `.agents/config.json`.
    restrictions_unreadable: bool = False  # Then no agent runs.
    has_broken_tools: bool = False  # Whether a file of tools has an error.

    @property
    def tools(self) -> Mapping[str, Tool]:
        """Everyone's, by id."""
        return self.tool_catalog.all

    @property
    def skills(self) -> Mapping[str, Skill]:
        """Everyone's, by id."""
        return self.skill_catalog.all

    def visible_tools(self, agent_id: str) -> Mapping[str, Tool]:
        """By id. Agents that own no tool share one mapping."""
        return self.tool_catalog.visible(agent_id)

    def visible_skills(self, agent_id: str) -> Mapping[str, Skill]:
        return self.skill_catalog.visible(agent_id)

    def resolve_tool(self, agent_id: str, name: str) -> Tool | None:
        """The agent's own tool of that short name, else the visible one with that id."""
        return self.tool_catalog.resolve(agent_id, name)

    def resolve_skill(self, agent_id: str, name: str) -> Skill | None:
        return self.skill_catalog.resolve(agent_id, name)

    def tool_names(self, agent: AgentDefinition) -> list[str]:
        """As the agent declares them; "all" is spelled out."""
        denials = Denials([*agent.blocked_tools, *self.restrictions.denied_tools])
        names = [*agent.named_tools, *(tool.name for tool in agent.inline_tools)]
        if agent.all_tools:
            names = sorted(self.visible_tools(agent.id))
        return [n for n in names if (self.resolve_tool(agent.id, n) or n) not in denials]

    def skill_names(self, agent: AgentDefinition) -> list[str]:
        if agent.skills is None or agent.skills is True:
            return sorted(s.id for s in self.visible_skills(agent.id).values() if s.for_models)
        return agent.skills or []

    def selected_skills(self, agent: AgentDefinition) -> dict[str, Skill]:
        """By id, those that the agent's `skills` key advertises."""
        skills: dict[str, Skill] = {}
        every = [] if agent.skills is False else ["*"]
        for name in agent.skills if isinstance(agent.skills, list) else every:
            if name == "*":
                skills |= self.visible_skills(agent.id)
            elif skill := self.resolve_skill(agent.id, name):
                skills[skill.id] = skill
        return {name: skill for name, skill in skills.items() if skill.for_models}
