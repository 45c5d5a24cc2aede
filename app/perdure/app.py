"""The whole service as one ASGI app: its features and its faces."""

from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from perdure import hosting
from perdure.console import routes as console
from perdure.core.errors import PerdureError
from perdure.core.host import Dependencies, FindBudget, Host
from perdure.core.identity import AuthorizationPolicy, User
from perdure.faces.agui import routes as agui
from perdure.faces.rest import (
    agents,
    approvals,
    branches,
    health,
    needs,
    people,
    render,
    runs,
    threads,
    unknown_outcomes,
    waits,
)
from perdure.web.addresses import PUBLIC_URL, came_over_tls
from perdure.web.cors import Cors
from perdure.web.feature import Feature
from perdure.web.openapi import Documented
from perdure.web.problems import problem
from perdure.web.route import ESCAPED, SERVER, GuardedRoute

# Folders of `features/`. Their order means nothing.
FEATURE_FOLDERS = [
    "authorization",
    "automations",
    "budgets",
    "builtins",
    "connections",
    "context_files",
    "delegates",
    "evals",
    "feedback",
    "forks",
    "history",
    "limits",
    "mcp",
    "memories",
    "permissions",
    "personal_data",
    "preferences",
    "provider_tools",
    "retention",
    "scion",
    "search",
    "shaping",
    "sharing",
    "skills",
    "stats",
    "stored_agents",
    "structured",
    "suspensions",
    "tasks",
    "telemetry",
    "usage",
    "vault",
    "webhooks",
]
# Folders of `faces/` that can be switched off as features are.
OPTIONAL_FACES = ["a2a", "ai_sdk", "mcp", "openai"]
FEATURES: list[Feature] = [
    *(import_module(f"perdure.features.{folder}.feature").FEATURE for folder in FEATURE_FOLDERS),
    *(import_module(f"perdure.faces.{folder}.routes").FEATURE for folder in OPTIONAL_FACES),
]
FACES = [
    agui.router,
    agents.router,
    runs.router,
    threads.router,
    branches.router,
    approvals.router,
    unknown_outcomes.router,
    waits.router,
    people.router,
    render.router,
    health.router,
    console.router,
]


def create_app(
    directory: str | Path | None = None,
    *,
    authenticate: Callable[[Request], Awaitable[User | None] | User | None] | None = None,
    context_providers: Mapping[str, Callable[..., Any]] | None = None,
    authorization_policies: Mapping[str, AuthorizationPolicy] | None = None,
    dependencies: Dependencies | None = None,
    budgets: FindBudget | None = None,
) -> FastAPI:
    """The service for the project in `directory`, by default the nearest one from here up."""
    host = Host(
        context_providers or {}, authorization_policies or {}, authenticate, dependencies, budgets
    )
    return app_for(hosting.Server(FEATURES, directory, host))


def app_for(server: hosting.Server, debug: bool = False) -> FastAPI:
    app = Documented(
        title="Perdure",
        version=version("perdure"),
        lifespan=lambda _: server.lifespan(),
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys([PerdureError, HTTPException, Exception], _as_problem),
    )
    features = server.loaded.features
    of_features = [router for each in features.enabled for router in each.routers]
    for router in [
        *FACES,
        needs.router_for(features),
        *of_features,
        *([agents.debug_router] if debug else []),
    ]:
        app.include_router(router)
    app.state.dev = debug
    app.add_middleware(RouteScope, server=server)
    if origins := server.loaded.settings.cors_origins:
        app.add_middleware(Cors, origins=origins)
    return app


class RouteScope:
    """Tells routes their server, and keeps a slash inside an id from splitting the path."""

    def __init__(self, app: ASGIApp, server: hosting.Server) -> None:
        self._app, self._server = app, server
        self._public_url = (server.loaded.settings.public_url or "").rstrip("/")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope[SERVER], scope[PUBLIC_URL] = self._server, self._public_url
        if scope["type"] == "http" and came_over_tls(scope):
            scope["scheme"] = "https"
        if b"%2f" in (raw := scope.get("raw_path") or b"").lower():
            parts = (unquote(part).replace("%", "%25") for part in raw.split(b"/"))
            scope |= {"path": "/".join(part.replace("/", "%2F") for part in parts), ESCAPED: True}  # type: ignore[operator]
        await self._app(scope, receive, send)


async def _as_problem(request: Request, error: Exception) -> Response:
    if isinstance(error, PerdureError):
        return problem(error)
    if not isinstance(error, HTTPException):
        route = request.scope.get("route")
        failure = PerdureError("The request failed. The server's log has the details.")
        return route.refusal(failure) if isinstance(route, GuardedRoute) else problem(failure)
    refusal = PerdureError(error.detail, code=HTTPStatus(error.status_code).name.lower())
    refusal.status = error.status_code
    return problem(refusal, error.headers)
