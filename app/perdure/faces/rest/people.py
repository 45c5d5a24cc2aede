"""The caller, their preferences, and the tenant's suspensions and audit log."""

from typing import Annotated

from fastapi import Path, Response
from pydantic import Field

from perdure.access import suspensions
from perdure.features.preferences import overlays
from perdure.features.preferences import store as preferences
from perdure.features.preferences.store import Scope
from perdure.run.submission import check_id
from perdure.store import audit
from perdure.web.problems import JsonResponse
from perdure.web.routing import Body, Caller, Paged, api, listed

router = api("people")

Names = Annotated[list[Annotated[str, Field(min_length=1, max_length=256)]], Field(max_length=1000)]
ToolName = Annotated[str, Path(max_length=256)]


class SwitchedOff(Body):
    tools: Names = Field([])
    categories: Names = Field([])


class Overlay(Body):
    instructions: str


@router.get("/me")
async def get_me(caller: Caller) -> Response:
    user, auth = caller.user, caller.runtime.settings.auth
    about = {"id": user.id, "tenant": user.tenant, "admin": user.admin}
    return JsonResponse(about | {"auth": auth, "dev": caller.request.app.state.dev})


@router.get("/me/disabled-tools")
async def get_disabled_tools(caller: Caller) -> Response:
    return JsonResponse(await caller.runtime.database.read(preferences.switched_off, caller.user))


@router.put("/me/disabled-tools")
async def set_disabled_tools(caller: Caller, body: SwitchedOff) -> Response:
    """Switch these off for the caller's own runs, of every agent, and all others back on."""
    database = caller.runtime.database
    await database.write(preferences.switch_off, caller.user, body.tools, body.categories)
    return JsonResponse(body.model_dump())


@router.put("/me/disabled-tools/{tool}", status_code=204)
async def disable_tool(caller: Caller, tool: ToolName) -> Response:
    """Switch one off, and leave the others as they are."""
    await caller.runtime.database.write(preferences.switch_tool, caller.user, tool, on=False)
    return Response(status_code=204)


@router.delete("/me/disabled-tools/{tool}", status_code=204)
async def enable_tool(caller: Caller, tool: ToolName) -> Response:
    await caller.runtime.database.write(preferences.switch_tool, caller.user, tool, on=True)
    return Response(status_code=204)


@router.get("/agents/{agent}/overlays/{scope}")
async def get_overlay(caller: Caller, agent: str, scope: Scope) -> Response:
    text = await overlays.read(caller.runtime, caller.user, agent, scope)
    return JsonResponse({"instructions": text})


@router.put("/agents/{agent}/overlays/{scope}")
async def set_overlay(caller: Caller, agent: str, scope: Scope, body: Overlay) -> Response:
    """Instructions that follow the agent's own, for the caller or for the whole tenant."""
    await overlays.write(caller.runtime, caller.user, agent, scope, body.instructions)
    return JsonResponse(body.model_dump())


@router.delete("/agents/{agent}/overlays/{scope}", status_code=204)
async def delete_overlay(caller: Caller, agent: str, scope: Scope) -> Response:
    await overlays.write(caller.runtime, caller.user, agent, scope, "")
    return Response(status_code=204)


@router.get("/suspensions")
async def list_suspensions(caller: Caller, paging: Paged) -> Response:
    """For an admin, newest first."""
    page = await caller.runtime.database.read(suspensions.listing, caller.user, paging)
    return listed(page, suspensions.describe)


@router.put("/users/{user}/suspension")
async def suspend_user(caller: Caller, user: str) -> Response:
    """Refuse this person's requests, and stop all that runs for them. For an admin."""
    check_id("user", user, caller.runtime.settings)
    row = await caller.runtime.database.write(suspensions.suspend, caller.user, user)
    return JsonResponse(suspensions.describe(row))


@router.delete("/users/{user}/suspension", status_code=204)
async def lift_suspension(caller: Caller, user: str) -> Response:
    await caller.runtime.database.write(suspensions.lift, caller.user, user)
    return Response(status_code=204)


@router.get("/audit")
async def list_audit_entries(
    caller: Caller,
    paging: Paged,
    user: str | None = None,
    action: str | None = None,
    target: str | None = None,
) -> Response:
    """For an admin, newest first."""
    page = await caller.runtime.database.read(
        audit.listing, caller.user, paging, actor=user, action=action, target=target
    )
    return listed(page, audit.describe)
