"""Agents as callers see them."""

from typing import Any, Self

from perdure.cluster.agents import Agents, Level
from perdure.core.agent import AgentDefinition
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.core.values import Json
from perdure.project.catalog import Project
from perdure.project.references import missing
from perdure.web.routing import Resource


class AgentSummary(Resource):
    id: str
    name: str
    description: str
    model: str
    allowed_models: list[str]
    version: str
    metadata: Json
    stored: bool
    level: Level

    @classmethod
    def of(cls, agent: AgentDefinition, settings: Settings, **more: Any) -> Self:
        return cls(
            id=agent.id,
            name=agent.name or agent.id,
            description=agent.description,
            model=agent.model or settings.model,
            allowed_models=list(agent.allowed_models),
            version=agent.version,
            metadata=agent.metadata,
            **more,
        )


class AgentProfile(AgentSummary):
    """`instructions` and `definition` are null for a person who may only use the agent."""

    tools: list[str]
    skills: list[str]
    missing_tools: list[str]  # Its definition names them, and there are none such.
    missing_skills: list[str]
    remember: bool
    delegates: list[str]
    projects: list[str]
    instructions: str | None
    creator: str | None = None
    definition: str | None = None


def instructions_of(agent: AgentDefinition) -> str | None:
    """None where a function writes them for each run."""
    return agent.system if isinstance(agent.system, str) else None


def equipment(
    agent: AgentDefinition, project: Project, tools: list[str], skills: list[str]
) -> Json:
    """A profile's fields for what it has, from the names that it declares."""
    no_tools, no_skills = (missing(agent, project, key) for key in ("tools", "skills"))
    return {
        "tools": [name for name in tools if name not in no_tools],
        "skills": [name for name in skills if name not in no_skills],
        "missing_tools": no_tools,
        "missing_skills": no_skills,
        "remember": agent.remember,
        "delegates": agent.delegates,
        "projects": agent.projects,
    }


class Profiles:
    """A feature that keeps more agents than the project's files replaces this with a subclass."""

    def __init__(self, agents: Agents, project: Project, settings: Settings) -> None:
        self._agents, self._project, self._settings = agents, project, settings

    async def listing(self, user: User) -> list[AgentSummary]:
        files = self._project.agents
        return [
            AgentSummary.of(agent, self._settings, stored=agent.id not in files, level=level)
            for agent, level in await self._agents.with_levels(user)
        ]

    async def get(self, user: User, agent_id: str) -> AgentProfile:
        agent, project = await self._agents.get(user, agent_id), self._project
        return AgentProfile.of(
            agent,
            self._settings,
            stored=False,
            level="use",
            **equipment(agent, project, project.tool_names(agent), project.skill_names(agent)),
            instructions=instructions_of(agent) if user.admin else None,
        )
