"""Who may use an agent or reach a thread, and which version a thread runs."""

from typing import Literal

from fastapi import Response

from perdure.features.sharing import sharing
from perdure.web.problems import JsonResponse
from perdure.web.routing import Body, Caller, Version, api

router = api("sharing")


class AgentGrant(Body):
    level: Literal["use", "edit"]


class ThreadGrant(Body):
    level: Literal["view", "contribute"]


class Pin(Body):
    version: Version


@router.get("/agents/{agent}/access")
async def list_agent_access(caller: Caller, agent: str) -> Response:
    items = await sharing.listing(caller.runtime, caller.user, "agent", agent)
    return JsonResponse({"items": items, "nextCursor": None})


@router.put("/agents/{agent}/access/{user}")
async def share_agent(caller: Caller, agent: str, user: str, body: AgentGrant) -> Response:
    await sharing.share(caller.runtime, caller.user, "agent", agent, user, body.level)
    return JsonResponse({"user": user, "level": body.level})


@router.delete("/agents/{agent}/access/{user}", status_code=204)
async def revoke_agent(caller: Caller, agent: str, user: str) -> Response:
    """The person's unfinished runs of the agent are cancelled."""
    await sharing.share(caller.runtime, caller.user, "agent", agent, user, None)
    return Response(status_code=204)


@router.get("/threads/{thread}/access")
async def list_thread_access(caller: Caller, thread: str) -> Response:
    items = await sharing.listing(caller.runtime, caller.user, "thread", thread)
    return JsonResponse({"items": items, "nextCursor": None})


@router.put("/threads/{thread}/access/{user}")
async def share_thread(caller: Caller, thread: str, user: str, body: ThreadGrant) -> Response:
    await sharing.share(caller.runtime, caller.user, "thread", thread, user, body.level)
    return JsonResponse({"user": user, "level": body.level})


@router.delete("/threads/{thread}/access/{user}", status_code=204)
async def revoke_thread(caller: Caller, thread: str, user: str) -> Response:
    """The person's unfinished runs on the thread are cancelled."""
    await sharing.share(caller.runtime, caller.user, "thread", thread, user, None)
    return Response(status_code=204)


@router.put("/threads/{thread}/pin")
async def pin_thread(caller: Caller, thread: str, body: Pin) -> Response:
    """Run this version of the thread's stored agent, in place of the latest."""
    await sharing.pin(caller.runtime, caller.user, thread, body.version)
    return JsonResponse({"version": body.version})


@router.delete("/threads/{thread}/pin", status_code=204)
async def unpin_thread(caller: Caller, thread: str) -> Response:
    await sharing.pin(caller.runtime, caller.user, thread, None)
    return Response(status_code=204)
