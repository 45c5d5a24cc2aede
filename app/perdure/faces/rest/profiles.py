"""Agents as callers see them."""

from perdure.cluster.agents import Level
from perdure.cluster.runtime import Runtime
from perdure.core.agent import AgentDefinition
from perdure.core.identity import User
from perdure.core.values import Json
from perdure.features.stored_agents import authoring
from perdure.features.stored_agents.agents import StoredDefinition, outline


async def listing(runtime: Runtime, user: User) -> list[Json]:
    return [_brief(runtime, *found) for found in await runtime.agents.with_levels(user)]


async def profile(runtime: Runtime, user: User, agent_id: str) -> Json:
    """`instructions` and `definition` are null for a person who may only use the agent."""
    if agent := runtime.project.agents.get(agent_id):
        project = runtime.project
        names = {"tools": project.tool_names(agent), "skills": project.skill_names(agent)}
        return _brief(runtime, agent, "use") | names | _parts(agent, user.admin)

    row = await runtime.database.read(runtime.agents.row, user, agent_id)
    text = (await runtime.database.read(authoring.version_of, row)).definition
    # Even one that no longer runs here is shown, so that it can be mended.
    parsed = await runtime.agents.parse(agent_id, text)
    agent, edits = outline(row), row.level != "use"
    whole, opened = parsed.definition or agent, runtime.agents.opened_to(user)
    return {
        **_brief(runtime, agent, row.level),
        "tools": opened.tool_names(whole),
        "skills": opened.project.skill_names(opened.narrowed(whole)),
        **_parts(whole, edits),
        "creator": row.owner,
        "definition": text if edits else None,
    }


def _brief(runtime: Runtime, agent: AgentDefinition, level: Level) -> Json:
    return {
        "id": agent.id,
        "name": agent.name or agent.id,
        "description": agent.description,
        "model": agent.model or runtime.settings.model,
        "allowedModels": agent.allowed_models,
        "version": agent.version,
        "metadata": agent.metadata,
        "stored": isinstance(agent, StoredDefinition),
        "level": level,
    }


def _parts(agent: AgentDefinition, with_instructions: bool) -> Json:
    shown = with_instructions and isinstance(agent.system, str)
    return {
        "delegates": agent.delegates,
        "projects": agent.projects,
        "instructions": agent.system if shown else None,
        "creator": None,
        "definition": None,
    }
