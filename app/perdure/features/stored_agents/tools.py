"""Tools for stored agents. They act as the person, through the same code as the routes."""

from dataclasses import asdict, replace
from typing import Annotated

from perdure.core.errors import ToolError
from perdure.core.function_tool import tool
from perdure.core.tools import Tool, ToolContext
from perdure.core.values import Json, dumps
from perdure.features.stored_agents import authoring
from perdure.run.capability import Capability
from perdure.run.context import Call
from perdure.run.run import Run
from perdure.toolkit.output import capped, capped_lines
from perdure.web.profiles import Profiles

LISTED = ("id", "name", "description", "version", "stored", "level")


@tool(effect="read")
async def list_agents(call: Annotated[Call, ToolContext], id: str | None = None) -> str:
    """List the agents that this person may use, one a line.

    Args:
        id: Show only this agent, with its definition if the person may edit it.
    """
    profiles = call.run.runtime.service(Profiles)
    if id:
        profile = (await profiles.get(call.user, id)).model_dump(mode="json", by_alias=True)
        return capped(dumps({name: profile[name] for name in (*LISTED, "definition")}))
    found = [
        each.model_dump(mode="json", by_alias=True) for each in await profiles.listing(call.user)
    ]
    return capped_lines((dumps({name: each[name] for name in LISTED}) for each in found), "None.")


@tool(approval=True)
async def create_agent(call: Annotated[Call, ToolContext], id: str, definition: str) -> Json:
    """Store a new agent, which belongs to this person.

    Args:
        id: Letters, digits, dots, dashes and underscores.
        definition: Markdown instructions, after optional YAML frontmatter with keys such as
            name, description and tools.
    """
    return asdict(await authoring.create(call.run.runtime, call.user, id, definition))


@tool(approval=True)
async def update_agent(
    call: Annotated[Call, ToolContext], id: str, definition: str, base_version: str | None = None
) -> Json:
    """Give a stored agent a new version. Read it with list_agents first.

    Args:
        definition: The whole new text, frontmatter included.
        base_version: The version that you read, so that a later edit is not overwritten.
    """
    return asdict(await authoring.edit(call.run.runtime, call.user, id, definition, base_version))


TOOLS = [
    replace(function.tool, source="builtin", category="agents")
    for function in (list_agents, create_agent, update_agent)
]


class AgentTools(Capability):
    def resolve(self, name: str) -> Tool | None:
        return next((each for each in TOOLS if each.name == name), None)

    async def permit(self, call: Call) -> None:
        if call.tool in TOOLS:
            check_storing(call)


async def agent_tools(run: Run) -> Capability | None:
    named = {*run.agent.named_tools, *run.agent.tool_policy.preloaded}
    return AgentTools() if any(each.name in named for each in TOOLS) else None


def check_storing(call: Call) -> None:
    if call.tool.effect == "write" and not call.run.runtime.durable:
        raise ToolError("Agents are stored only on a server. Nothing outlasts this run.")
