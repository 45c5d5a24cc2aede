"""Errors as MCP's clients read them."""

from starlette.responses import Response

from perdure.core.errors import PerdureError
from perdure.core.values import Json
from perdure.web import jsonrpc
from perdure.web.jsonrpc import RequestId
from perdure.web.problems import JsonResponse, headers_of
from perdure.web.route import GuardedRoute


def failure(error: PerdureError, request_id: RequestId | None) -> Json:
    about = {"code": error.code, "status": error.status, **error.details}
    return jsonrpc.failure(request_id, jsonrpc.code_of(error, request_id), error.message, about)


def refusal(error: PerdureError, request_id: RequestId | None = None) -> Response:
    status = 400 if error.status == 422 else error.status
    if status in (400, 404) and request_id is not None:
        status = 200  # A client takes those two for the loss of its session.
    return JsonResponse(failure(error, request_id), status, headers_of(error))


class McpRoute(GuardedRoute):
    refusal = staticmethod(refusal)
