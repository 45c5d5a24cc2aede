"""Errors as A2A's clients read them."""

from starlette.responses import Response

from perdure.core.errors import InvalidRequest, PerdureError
from perdure.core.values import Json
from perdure.web import jsonrpc
from perdure.web.jsonrpc import RequestId
from perdure.web.problems import JsonResponse, headers_of
from perdure.web.route import GuardedRoute

CODES = {
    "task_not_found": -32001,
    "task_not_cancelable": -32002,
    "push_notification_not_supported": -32003,
    "unsupported_operation": -32004,
    "version_not_supported": -32009,
    "method_not_found": jsonrpc.METHOD_NOT_FOUND,
}
SAID_BY_HTTP = (401, 403, 413, 429, 500, 503)


def unsupported(message: str) -> PerdureError:
    return InvalidRequest(message, code="unsupported_operation")


def failure(error: PerdureError, request_id: RequestId | None) -> Json:
    name = "task_not_found" if error.code == "run_not_found" else error.code
    texts = {key: value for key, value in error.details.items() if isinstance(value, str)}
    about = {
        "@type": "type.googleapis.com/google.rpc.ErrorInfo",
        "reason": name.upper(),
        "domain": "a2a-protocol.org" if name in CODES else "perdure",
        "metadata": {"code": error.code, "status": str(error.status), **texts},
    }
    code = CODES.get(name) or jsonrpc.code_of(error, request_id)
    return jsonrpc.failure(request_id, code, error.message, [about])


def refusal(error: PerdureError, request_id: RequestId | None = None) -> Response:
    by_http = error.status in SAID_BY_HTTP or error.code == "agent_not_found"
    status = error.status if by_http else 200
    return JsonResponse(failure(error, request_id), status, headers_of(error))


class A2aRoute(GuardedRoute):
    refusal = staticmethod(refusal)
