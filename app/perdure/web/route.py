"""The way into every route: the caller, then the body, and errors as problems."""

from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Protocol
from urllib.parse import unquote

from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from perdure.access.monitor import AccessMonitor, Session
from perdure.core.errors import PerdureError
from perdure.core.identity import LOCAL_USER, User
from perdure.core.parts import Parts
from perdure.core.settings import Settings
from perdure.run.submission import incoming_traceparent
from perdure.web.addresses import Addresses
from perdure.web.bodies import LimitedRequest
from perdure.web.callers import CALLER, Caller, Identified, SignIn
from perdure.web.filters import declared_filters, refuse_unknown_filters
from perdure.web.long_answers import LongAnswers
from perdure.web.problems import invalid, problem

SERVER, ESCAPED = "perdure.server", "perdure.escaped"


class HasParts(Protocol):
    async def parts(self) -> Parts: ...


async def guarded(
    request: Request,
    server: HasParts,
    handle: Callable[[Caller, Parts], Awaitable[Response]],
    user: User | None = None,
    refusal: Callable[[PerdureError], Response] = problem,
) -> Response:
    incoming_traceparent.set(request.headers.get("traceparent"))
    try:
        parts = await server.parts()
        request = LimitedRequest(request, parts.get(Settings))
        if (credential := await parts.get(SignIn).identify(request, user)) is None:
            response = await handle(Identified(LOCAL_USER, request, None), parts)
        else:
            with parts.get(AccessMonitor).watching(Session(credential)) as session:
                caller = Identified(credential.user, request, session)
                response = await handle(caller, parts)
        return parts.get(LongAnswers).paced(response)
    except PerdureError as error:
        return refusal(error)
    except RequestValidationError as error:
        return refusal(invalid(error.errors()))
    except ClientDisconnect:
        return Response(status_code=400)


class GuardedRoute(APIRoute):
    @staticmethod
    def refusal(error: PerdureError) -> Response:
        """A face's own routes give errors in the form of its protocol."""
        return problem(error)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler, filters = super().get_route_handler(), declared_filters(self)

        async def handle(caller: Caller, parts: Parts) -> Response:
            parts.get(Addresses).note(caller.user, caller.request)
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
            return await guarded(request, scope[SERVER], handle, refusal=self.refusal)

        return enter
