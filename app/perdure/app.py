"""The whole service as one ASGI app, and an agent as a router for an app of the user's own."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from fastapi import APIRouter, FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from perdure import hosting
from perdure.cluster.runtime import Host
from perdure.console import routes as ui
from perdure.core.errors import PerdureError
from perdure.core.identity import AuthorizationPolicy, User
from perdure.faces.agui import exchange as agui
from perdure.faces.rest import (
    agents,
    approvals,
    health,
    needs,
    people,
    render,
    runs,
    threads,
    unknown_outcomes,
)
from perdure.features.automations import routes as automations
from perdure.features.connections import routes as connections
from perdure.features.context_files import routes as context_files
from perdure.features.memories import routes as memories
from perdure.features.sharing import routes as sharing
from perdure.features.skills import routes as skills
from perdure.features.stats import routes as stats
from perdure.features.stored_agents import routes as stored_agents
from perdure.features.tasks import routes as tasks
from perdure.features.telemetry import routes as operations
from perdure.features.vault import routes as vault
from perdure.sdk import Agent
from perdure.web.openapi import Documented
from perdure.web.problems import problem
from perdure.web.route import ESCAPED, SERVER, guarded
from perdure.web.routing import EVENT_STREAM

ROUTERS = [
    agents.router,
    runs.router,
    threads.router,
    vault.router,
    context_files.router,
    approvals.router,
    unknown_outcomes.router,
    stored_agents.router,
    sharing.router,
    people.router,
    skills.router,
    memories.router,
    connections.router,
    tasks.router,
    needs.router,
    automations.router,
    stats.router,
    render.router,
    ui.router,
    health.router,
    operations.metrics_router,
    operations.card_router,
]


def create_app(
    directory: str | Path | None = None,
    *,
    authenticate: Callable[[Request], Awaitable[User | None] | User | None] | None = None,
    context_providers: Mapping[str, Callable[..., Any]] | None = None,
    authorization_policies: Mapping[str, AuthorizationPolicy] | None = None,
) -> FastAPI:
    """The service for the project in `directory`, by default the nearest one from here up."""
    host = Host(context_providers or {}, authorization_policies or {}, authenticate)
    return app_for(hosting.Server(directory, host))


def app_for(server: hosting.Server, debug: bool = False) -> FastAPI:
    app = Documented(
        title="Perdure",
        version=version("perdure"),
        lifespan=lambda _: server.lifespan(),
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys([PerdureError, HTTPException, Exception], _as_problem),
    )
    for router in [*ROUTERS, agents.debug_router] if debug else ROUTERS:
        app.include_router(router)
    app.state.dev = debug
    app.add_middleware(Entrance, server=server)
    if origins := server.loaded.settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Retry-After"],
        )
    return app


class Entrance:
    """Tells routes their server, and keeps a slash inside an id from splitting the path."""

    def __init__(self, app: ASGIApp, server: hosting.Server) -> None:
        self._app, self._server = app, server

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope[SERVER] = self._server
        if b"%2f" in (raw := scope.get("raw_path") or b"").lower():
            parts = (unquote(part).replace("%", "%25") for part in raw.split(b"/"))
            scope |= {"path": "/".join(part.replace("/", "%2F") for part in parts), ESCAPED: True}  # type: ignore[operator]
        await self._app(scope, receive, send)


async def _as_problem(request: Request, error: Exception) -> Response:
    if isinstance(error, PerdureError):
        return problem(error)
    if not isinstance(error, HTTPException):
        return problem(PerdureError("The request failed. The server's log has the details."))
    refusal = PerdureError(error.detail, code=HTTPStatus(error.status_code).name.lower())
    refusal.status = error.status_code
    return problem(refusal, error.headers)


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    """For a host app: runs are picked up as it starts, and handed over as it stops."""
    async with hosting.server().lifespan():
        yield


def ag_ui_router(agent: str | Agent[Any]) -> APIRouter:
    """One POST route, at the prefix under which it is included, that streams this agent."""
    router = APIRouter(lifespan=lifespan)

    @router.post("/", include_in_schema=False)
    @router.post("", responses=EVENT_STREAM, openapi_extra=agents.RUN_AGENT_INPUT)
    async def stream_run(request: Request) -> Response:
        if isinstance(agent, Agent):
            return await agent.respond(request)
        return await guarded(request, lambda caller: agui.answer(caller, agent, None))

    return router
