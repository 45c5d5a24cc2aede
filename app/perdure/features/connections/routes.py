"""The MCP servers that an agent has adopted for the caller."""

from perdure.cluster.agents import Agents
from perdure.features.connections import store as connections
from perdure.store.database import Database
from perdure.web.routing import Caller, Given, Listing, Resource, api

router = api("connections")


class Connection(Resource):
    name: str
    url: str


@router.get("/agents/{agent}/connections")
async def list_connections(
    caller: Caller, database: Given[Database], agents: Given[Agents], agent: str
) -> Listing[Connection]:
    """The caller's own, by name. People who have lost the agent still reach theirs."""
    if not (urls := await database.read(connections.urls, caller.user, agent)):
        await agents.level(caller.user, agent)
    return Listing(items=[Connection(name=name, url=url) for name, url in urls.items()])


@router.delete("/agents/{agent}/connections/{connection}", status_code=204)
async def delete_connection(
    caller: Caller, database: Given[Database], agent: str, connection: str
) -> None:
    """It applies from the next run."""
    await database.write(connections.delete, caller.user, agent, connection)
