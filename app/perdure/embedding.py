"""Perdure inside an app of the user's own."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import APIRouter, Request, Response

from perdure import process
from perdure.faces.agui import exchange as agui
from perdure.faces.rest import agents
from perdure.sdk import Agent
from perdure.web.route import guarded
from perdure.web.routing import EVENT_STREAM


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    """For a host app: runs are picked up as it starts, and handed over as it stops."""
    async with process.server().lifespan():
        yield


def ag_ui_router(agent: str | Agent[Any]) -> APIRouter:
    """One POST route, at the prefix under which it is included, that streams this agent."""
    router = APIRouter(lifespan=lifespan)

    @router.post("/", include_in_schema=False)
    @router.post("", responses=EVENT_STREAM, openapi_extra=agents.RUN_AGENT_INPUT)
    async def stream_run(request: Request) -> Response:
        if isinstance(agent, Agent):
            return await agent.respond(request)
        return await guarded(
            request, process.server(), lambda caller: agui.answer(caller, agent, None)
        )

    return router
