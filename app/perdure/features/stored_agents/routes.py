"""Agents that people store, and their versions."""

from dataclasses import asdict

from fastapi import Response

from perdure.core.errors import InvalidRequest
from perdure.features.stored_agents import authoring
from perdure.web.problems import JsonResponse
from perdure.web.routing import Body, Caller, Paged, Version, api

router = api("stored agents")


class NewAgent(Body):
    id: str
    definition: str


class Edit(Body):
    id: str | None = None
    definition: str
    base_version: Version | None = None


@router.post("/agents", status_code=201)
async def create_agent(caller: Caller, body: NewAgent) -> Response:
    """`definition` is the text of an agent file."""
    saved = await authoring.create(caller.runtime, caller.user, body.id, body.definition)
    return JsonResponse(asdict(saved), 201)


@router.put("/agents/{agent}")
async def edit_agent(caller: Caller, agent: str, body: Edit) -> Response:
    """Add a version. With `baseVersion`, 409 if that is no longer the latest."""
    if body.id not in (None, agent):
        raise InvalidRequest("id: an agent cannot be renamed. Create another.")
    runtime, user = caller.runtime, caller.user
    saved = await authoring.edit(runtime, user, agent, body.definition, body.base_version)
    return JsonResponse(asdict(saved))


@router.delete("/agents/{agent}", status_code=204)
async def delete_agent(caller: Caller, agent: str) -> Response:
    """Its versions, sharing and overlays go with it, and its runs stop. Its threads stay."""
    await authoring.delete(caller.runtime, caller.user, agent)
    return Response(status_code=204)


@router.get("/agents/{agent}/versions")
async def list_agent_versions(caller: Caller, agent: str, paging: Paged) -> Response:
    """Newest first. A file agent has only its current one."""
    return JsonResponse(await authoring.versions(caller.runtime, caller.user, agent, paging))


@router.get("/agents/{agent}/versions/{version}")
async def get_agent_version(caller: Caller, agent: str, version: str) -> Response:
    row = await authoring.read(caller.runtime, caller.user, agent, version)
    return JsonResponse(authoring.describe_version(row) | {"definition": row.definition})


@router.post("/agents/{agent}/versions/{version}/restore")
async def restore_agent_version(caller: Caller, agent: str, version: str) -> Response:
    """Add a version with this one's text."""
    return JsonResponse(
        asdict(await authoring.restore(caller.runtime, caller.user, agent, version))
    )
