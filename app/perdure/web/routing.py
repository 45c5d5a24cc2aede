"""What the routers share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Generic, TypeVar

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from perdure.cluster.runs import Submitted
from perdure.core.values import Json
from perdure.run import events
from perdure.store.paging import Page, Paging
from perdure.web import callers
from perdure.web.problems import JsonResponse
from perdure.web.route import CALLER, SERVER, GuardedRoute
from perdure.web.streams import Streams

T = TypeVar("T")

EVENT_STREAM: dict[int | str, Json] = {
    200: {"description": "AG-UI events.", "content": {"text/event-stream": {}}}
}


def api(tag: str) -> APIRouter:
    """Routes that need a caller, and whose errors are problem documents."""
    return APIRouter(
        prefix="/api", tags=[tag], route_class=GuardedRoute, default_response_class=JsonResponse
    )


class Body(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="forbid")


class Resource(BaseModel):
    """A JSON answer. A route names its own as its return type, which puts it in OpenAPI."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        populate_by_name=True,
        json_schema_serialization_defaults_required=True,
    )


class Listing(Resource, Generic[T]):
    items: list[T]
    next_cursor: str | None = None


async def _caller(request: Request) -> callers.Caller:
    caller: callers.Caller = request.scope[CALLER]
    return caller


async def _paging(cursor: str | None = None, limit: int = Query(50, ge=1, le=500)) -> Paging:
    return Paging(cursor, limit)


Caller = Annotated[callers.Caller, Depends(_caller)]
Version = Annotated[str, Field(coerce_numbers_to_str=True)]
Paged = Annotated[Paging, Depends(_paging)]


if TYPE_CHECKING:
    Given = Annotated[T, "A part of the runtime, as a route's parameter: `Given[Database]`."]
else:

    class Given:
        def __class_getitem__(cls, kind):
            async def part(request: Request):
                return (await request.scope[SERVER].parts()).get(kind)

            return Annotated[kind, Depends(part)]


def listed(page: Page[T], describe: Callable[[T], Json]) -> JsonResponse:  # TRANSITIONAL
    return JsonResponse({"items": [describe(r) for r in page.rows], "nextCursor": page.next_cursor})


def accepted(run: Submitted) -> JsonResponse:
    return JsonResponse({"runId": run.id, "threadId": run.thread_id}, 202)


def base_url(request: Request) -> str:
    """The service's own, wherever it is mounted."""
    host = request.headers.get("host", "localhost")
    return f"{request.scope['scheme']}://{host}{request.scope.get('root_path', '')}"


def streams(caller: callers.Caller, thread_key: int, thread_id: str) -> Streams:
    url = events.thread_url(base_url(caller.request), thread_id)
    return Streams(caller.runtime, thread_key, url)
