"""Who may use or edit a stored agent."""

from typing import Annotated, Literal

import sqlalchemy as sa
from fastapi import Depends

from perdure.features.stored_agents.agents import StoredAgents
from perdure.features.stored_agents.store import agent_grants
from perdure.web.grants import FindOwned, Grant, Grants, Shareable
from perdure.web.routing import Body, Caller, Given, Listing, api

router = api("sharing")


class AgentGrant(Body):
    level: Literal["use", "edit"]


async def _owned(caller: Caller, agents: Given[StoredAgents], agent: str) -> FindOwned:
    def find(db: sa.Connection, lock: bool) -> Shareable:
        row = agents.row(db, caller.user, agent, "own", lock)
        return Shareable("agent", agent, row.key, row.owner, agent_grants, {"agent": agent})

    return find


Owned = Annotated[FindOwned, Depends(_owned)]


@router.get("/agents/{agent}/access")
async def list_agent_access(grants: Given[Grants], owned: Owned) -> Listing[Grant]:
    return await grants.listing(owned)


@router.put("/agents/{agent}/access/{user}")
async def share_agent(
    caller: Caller, grants: Given[Grants], owned: Owned, user: str, body: AgentGrant
) -> Grant:
    await grants.put(caller.user, owned, user, body.level)
    return Grant(user=user, level=body.level)


@router.delete("/agents/{agent}/access/{user}", status_code=204)
async def revoke_agent(caller: Caller, grants: Given[Grants], owned: Owned, user: str) -> None:
    """The person's unfinished runs of the agent are cancelled."""
    await grants.put(caller.user, owned, user, None)
