"""Errors as OpenAI's clients read them."""

from typing import Any

from starlette.responses import Response

from perdure.core.errors import PerdureError, RateLimited, RunFailed
from perdure.web.problems import JsonResponse, headers_of
from perdure.web.route import GuardedRoute
from perdure.web.routing import Resource

TYPES = {
    401: "authentication_error",
    403: "permission_error",
    429: "rate_limit_error",
}


class ErrorDetail(Resource):
    message: str
    type: str
    param: str | None
    code: str
    perdure: dict[str, Any]


class OpenAiError(Resource):
    error: ErrorDetail


def error_body(error: PerdureError) -> OpenAiError:
    kind = "server_error" if error.status >= 500 else "invalid_request_error"
    is_spent = error.code == "budget_exceeded"
    detail = ErrorDetail(
        message=error.message,
        type="insufficient_quota" if is_spent else TYPES.get(error.status, kind),
        param=next((each["field"] for each in error.details.get("errors", ())), None),
        code="model_not_found" if error.code == "agent_not_found" else error.code,
        perdure=error.details,
    )
    return OpenAiError(error=detail)


def refusal(error: PerdureError, may_retry: bool = True) -> Response:
    """The SDKs send a request again after any 409, 429 or 5xx, unless a header stops them."""
    passes = isinstance(error, RateLimited) or error.status >= 500
    passes = passes and not isinstance(error, RunFailed) and error.code != "budget_exceeded"
    headers = headers_of(error) | ({} if may_retry and passes else {"X-Should-Retry": "false"})
    status = 400 if error.status == 422 else error.status
    return JsonResponse(error_body(error).model_dump(), status, headers)


class OpenAiRoute(GuardedRoute):
    refusal = staticmethod(refusal)
