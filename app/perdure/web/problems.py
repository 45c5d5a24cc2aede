"""Errors as RFC 9457 problem documents."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from starlette.responses import JSONResponse, Response

from perdure.core.errors import BudgetExceeded, InvalidRequest, PerdureError, RateLimited
from perdure.core.values import dumps

LISTED_FIELDS = 5
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class JsonResponse(JSONResponse):
    def render(self, content: object) -> bytes:
        return dumps(content).encode()


def problem(error: PerdureError, headers: Mapping[str, str] | None = None) -> Response:
    body = {
        "type": "about:blank",
        "title": HTTPStatus(error.status).phrase,
        "status": error.status,
        "code": error.code,
        "detail": error.message,
        **error.details,
    }
    headers = {**headers_of(error), **(headers or {})}
    return JsonResponse(body, error.status, headers, "application/problem+json")


def headers_of(error: PerdureError) -> dict[str, str]:
    if isinstance(error, RateLimited | BudgetExceeded):
        return {"Retry-After": str(error.retry_after)}
    return HEADERS.get(error.status, {})


def invalid(errors: Sequence[Mapping[str, Any]], prefix: Sequence[str] = ()) -> InvalidRequest:
    """Pydantic's errors by field, without the values, which may be secret or huge."""
    fields = []
    for error in errors[:LISTED_FIELDS]:
        path = [*prefix, *map(str, error["loc"])]
        if len(path) > 1 and path[0] in ("body", "query", "path", "header"):
            del path[0]
        message = error["msg"].removeprefix("Value error, ")
        fields.append({"field": ".".join(path)[:200] or "body", "message": message[:300]})
    refusal = InvalidRequest("; ".join(f"{f['field']}: {f['message']}" for f in fields))
    refusal.details = {"errors": fields}
    return refusal
