"""Perdure inside an app of the user's own."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import APIRouter, Request, Response

from perdure import process
from perdure.faces.agui.exchange import Exchange
from perdure.faces.agui.routes import RUN_AGENT_INPUT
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
    @router.post("", responses=EVENT_STREAM, openapi_extra=RUN_AGENT_INPUT)
    async def stream_run(request: Request) -> Response:
        if isinstance(agent, Agent):
            return await agent.respond(request)
        return await guarded(
            request,
            process.server(),
            lambda caller, parts: parts.get(Exchange).answer(caller, agent, None),
        )

    return router
