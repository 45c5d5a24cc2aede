"""The way into every route: the runtime, then the caller, then the body, and errors as problems."""

from collections.abc import Awaitable, Callable, Coroutine
from typing import Any
from urllib.parse import unquote

from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from perdure import hosting
from perdure.core.errors import PerdureError
from perdure.core.identity import User
from perdure.web.bodies import LimitedRequest
from perdure.web.callers import Caller, identify
from perdure.web.problems import invalid, problem

CALLER, SERVER, ESCAPED = "perdure.caller", "perdure.server", "perdure.escaped"


async def guarded(
    request: Request, handle: Callable[[Caller], Awaitable[Response]], user: User | None = None
) -> Response:
    try:
        runtime = await (request.scope.get(SERVER) or hosting.server()).runtime()
        request = LimitedRequest(request, runtime.settings)
        return await handle(Caller(runtime, user or await identify(runtime, request), request))
    except PerdureError as error:
        return problem(error)
    except RequestValidationError as error:
        return problem(invalid(error.errors()))
    except ClientDisconnect:
        return Response(status_code=400)


class GuardedRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def handle(caller: Caller) -> Response:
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
            return await guarded(request, handle)

        return enter
