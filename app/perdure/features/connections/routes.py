"""The MCP servers that an agent has adopted for the caller."""

from fastapi import Response

from perdure.features.connections import store as connections
from perdure.web.problems import JsonResponse
from perdure.web.routing import Caller, api

router = api("connections")


@router.get("/agents/{agent}/connections")
async def list_connections(caller: Caller, agent: str) -> Response:
    """The caller's own, by name. People who have lost the agent still reach theirs."""
    urls = await caller.runtime.database.read(connections.urls, caller.user, agent)
    if not urls:
        await caller.runtime.agents.level(caller.user, agent)
    items = [{"name": name, "url": url} for name, url in urls.items()]
    return JsonResponse({"items": items, "nextCursor": None})


@router.delete("/agents/{agent}/connections/{connection}", status_code=204)
async def delete_connection(caller: Caller, agent: str, connection: str) -> Response:
    """It applies from the next run."""
    await caller.runtime.database.write(connections.delete, caller.user, agent, connection)
    return Response(status_code=204)
