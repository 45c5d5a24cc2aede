"""The tools that the caller has switched off, and an agent's instruction overlays."""

from typing import Annotated

from fastapi import Path
from pydantic import Field

from perdure.cluster.agents import Agents
from perdure.core.identity import User
from perdure.features.preferences import store as preferences
from perdure.features.preferences.store import MAX_SWITCHED_OFF, Scope
from perdure.store.database import Database
from perdure.web.routing import Body, Caller, Given, Resource, api

router = api("people")

MAX_NAME = 256
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME)]
Names = Annotated[list[Name], Field(max_length=MAX_SWITCHED_OFF)]
ToolName = Annotated[str, Path(max_length=MAX_NAME)]


class NewDisabledTools(Body):
    tools: Names = Field([])
    categories: Names = Field([])


class DisabledTools(Resource):
    tools: list[str]
    categories: list[str]


class NewOverlay(Body):
    instructions: str


class Overlay(Resource):
    instructions: str


@router.get("/me/disabled-tools")
async def get_disabled_tools(caller: Caller, database: Given[Database]) -> DisabledTools:
    tools, categories = await database.read(preferences.switched_off, caller.user)
    return DisabledTools(tools=tools, categories=categories)


@router.put("/me/disabled-tools")
async def set_disabled_tools(
    caller: Caller, database: Given[Database], body: NewDisabledTools
) -> DisabledTools:
    """Switch these off for the caller's own runs, of every agent, and all others back on."""
    await database.write(preferences.switch_off, caller.user, body.tools, body.categories)
    return DisabledTools(tools=body.tools, categories=body.categories)


@router.put("/me/disabled-tools/{tool}", status_code=204)
async def disable_tool(caller: Caller, database: Given[Database], tool: ToolName) -> None:
    """Switch one off, and leave the others as they are."""
    await database.write(preferences.switch_tool, caller.user, tool, on=False)


@router.delete("/me/disabled-tools/{tool}", status_code=204)
async def enable_tool(caller: Caller, database: Given[Database], tool: ToolName) -> None:
    await database.write(preferences.switch_tool, caller.user, tool, on=True)


@router.get("/agents/{agent}/overlays/{scope}")
async def get_overlay(
    caller: Caller, database: Given[Database], agents: Given[Agents], agent: str, scope: Scope
) -> Overlay:
    return Overlay(instructions=await _read(database, agents, caller.user, agent, scope))


@router.put("/agents/{agent}/overlays/{scope}")
async def set_overlay(
    caller: Caller,
    database: Given[Database],
    agents: Given[Agents],
    agent: str,
    scope: Scope,
    body: NewOverlay,
) -> Overlay:
    """Instructions that follow the agent's own, for the caller or for the whole tenant."""
    if body.instructions:
        await agents.level(caller.user, agent)
    else:
        await _read(database, agents, caller.user, agent, scope)
    await database.write(preferences.set_overlay, caller.user, agent, scope, body.instructions)
    return Overlay(instructions=body.instructions)


@router.delete("/agents/{agent}/overlays/{scope}", status_code=204)
async def delete_overlay(
    caller: Caller, database: Given[Database], agents: Given[Agents], agent: str, scope: Scope
) -> None:
    await _read(database, agents, caller.user, agent, scope)
    await database.write(preferences.set_overlay, caller.user, agent, scope, "")


async def _read(database: Database, agents: Agents, user: User, agent: str, scope: Scope) -> str:
    """Raises for a person who may not use the agent, unless they still have their own overlay."""
    text = await database.read(preferences.overlay, user, agent, scope)
    if not (text and scope == "user"):
        await agents.level(user, agent)
    return text
