"""Tools for stored agents. They act as the person, through the same code as the routes."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

from perdure.core.agent import AgentDefinition
from perdure.core.errors import ToolError
from perdure.core.function_tool import tool
from perdure.core.identity import User
from perdure.core.tools import Tool, ToolContext
from perdure.core.values import Json, dumps
from perdure.features.stored_agents.authoring import Authoring
from perdure.run.capability import Capability
from perdure.run.context import Call
from perdure.run.run import Run
from perdure.toolkit.output import capped, capped_lines
from perdure.web.profiles import Profiles

LISTED = {"id", "name", "description", "version", "stored", "level"}


@dataclass(frozen=True, slots=True)
class _Acting:
    user: User
    profiles: Profiles
    authoring: Authoring


Acting = Annotated[_Acting, ToolContext]


@tool(effect="read")
async def list_agents(acting: Acting, id: str | None = None) -> str:
    """List the agents that this person may use, one a line.

    Args:
        id: Show only this agent, with its definition if the person may edit it.
    """
    if id:
        profile = await acting.profiles.get(acting.user, id)
        return capped(dumps(profile.model_dump(include={*LISTED, "definition"})))
    found = await acting.profiles.listing(acting.user)
    return capped_lines((dumps(each.model_dump(include=LISTED)) for each in found), "None.")


@tool(approval=True)
async def create_agent(acting: Acting, id: str, definition: str) -> Json:
    """Store a new agent, which belongs to this person.

    Args:
        id: Letters, digits, dots, dashes and underscores.
        definition: Markdown instructions, after optional YAML frontmatter with keys such as
            name, description and tools.
    """
    return (await acting.authoring.create(acting.user, id, definition)).model_dump()


@tool(approval=True)
async def update_agent(
    acting: Acting, id: str, definition: str, base_version: str | None = None
) -> Json:
    """Give a stored agent a new version. Read it with list_agents first.

    Args:
        definition: The whole new text, frontmatter included.
        base_version: The version that you read, so that a later edit is not overwritten.
    """
    return (await acting.authoring.edit(acting.user, id, definition, base_version)).model_dump()


TOOLS = [
    replace(function.tool, source="builtin", category="agents")
    for function in (list_agents, create_agent, update_agent)
]


class AgentTools(Capability):
    def __init__(self, acting: _Acting) -> None:
        self._acting = acting
        self._tools = {each.name: replace(each, run=partial(self._call, each)) for each in TOOLS}

    def resolve(self, name: str) -> Tool | None:
        return self._tools.get(name)

    async def permit(self, call: Call) -> None:
        stores = call.tool in self._tools.values() and call.tool.effect == "write"
        if stores and not call.run.replica.durable:
            raise ToolError("Agents are stored only on a server. Nothing outlasts this run.")

    async def _call(self, tool: Tool, arguments: Json, call: Call) -> object:
        return await tool.run(arguments, self._acting)


def _names_one(agent: AgentDefinition) -> bool:
    named = {*agent.named_tools, *agent.tool_policy.preloaded}
    return any(each.name in named for each in TOOLS)


async def agent_tools(run: Run, profiles: Profiles, authoring: Authoring) -> Capability | None:
    return AgentTools(_Acting(run.user, profiles, authoring)) if _names_one(run.agent) else None
