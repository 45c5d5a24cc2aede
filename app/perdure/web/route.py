"""The way into every route: the runtime, then the caller, then the body, and errors as problems."""

from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Protocol
from urllib.parse import unquote

from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from perdure.access.monitor import AccessMonitor, Session
from perdure.cluster.runtime import Runtime
from perdure.core.errors import PerdureError
from perdure.core.identity import LOCAL_USER, User
from perdure.core.parts import Parts
from perdure.web.bodies import LimitedRequest
from perdure.web.callers import Caller, identify
from perdure.web.filters import declared_filters, refuse_unknown_filters
from perdure.web.problems import invalid, problem
from perdure.web.sessions import until_signed_out
from perdure.web.sse import EventStream

CALLER, SERVER, ESCAPED = "perdure.caller", "perdure.server", "perdure.escaped"


class HasParts(Protocol):
    async def parts(self) -> Parts: ...


async def guarded(
    request: Request,
    server: HasParts,
    handle: Callable[[Caller], Awaitable[Response]],
    user: User | None = None,
) -> Response:
    try:
        parts = await server.parts()
        runtime = parts.get(Runtime)  # TRANSITIONAL
        request = LimitedRequest(request, runtime.settings)
        if (credential := await identify(runtime, request, user)) is None:
            return await handle(Caller(runtime, LOCAL_USER, request, None))
        monitor = runtime.service(AccessMonitor)
        with monitor.watching(Session(credential)) as session:
            response = await handle(Caller(runtime, credential.user, request, session))
        if isinstance(response, EventStream):
            response.batches = until_signed_out(monitor, session, response.batches)
        return response
    except PerdureError as error:
        return problem(error)
    except RequestValidationError as error:
        return problem(invalid(error.errors()))
    except ClientDisconnect:
        return Response(status_code=400)


class GuardedRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler, filters = super().get_route_handler(), declared_filters(self)

        async def handle(caller: Caller) -> Response:
            refuse_unknown_filters(caller.request, filters)
            caller.request.scope[CALLER] = caller
            if self.body_field and await caller.request.body():
                await caller.request.json()  # FastAPI would hide why it cannot be read.
            return await handler(caller.request)

        async def enter(request: Request) -> Response:
            scope = request.scope
            if scope.get(ESCAPED):
                scope["path_params"] = {k: unquote(v) for k, v in scope["path_params"].items()}
            if self.body_field:  # `curl -d` calls JSON a form.
                MutableHeaders(scope=scope)["content-type"] = "application/json"
            return await guarded(request, scope[SERVER], handle)

        return enter
