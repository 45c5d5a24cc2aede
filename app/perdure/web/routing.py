"""What the routers share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from perdure.core.values import Json
from perdure.store.paging import Page, Paging
from perdure.web.callers import Caller as Caller
from perdure.web.problems import JsonResponse
from perdure.web.route import SERVER, GuardedRoute

T = TypeVar("T")
R = TypeVar("R")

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


def listing_of(page: Page[R], item: Callable[[R], T]) -> Listing[T]:
    return Listing(items=[item(row) for row in page.rows], next_cursor=page.next_cursor)


# The default of a field that is left out of the JSON while it is None.
OMITTED: Any = Field(default=None, exclude_if=lambda value: value is None)


async def _paging(cursor: str | None = None, limit: int = Query(50, ge=1, le=500)) -> Paging:
    return Paging(cursor, limit)


Version = Annotated[str, Field(coerce_numbers_to_str=True)]
MetadataFilter = Annotated[
    tuple[Annotated[str, Field(pattern=r":")], ...],
    Query(max_length=8, description="Each is `name:value`, and all must hold."),
]
Paged = Annotated[Paging, Depends(_paging)]


if TYPE_CHECKING:
    Given = Annotated[T, "A part of the runtime, as a route's parameter: `Given[Database]`."]
else:

    class Given:
        def __class_getitem__(cls, kind):
            async def part(request: Request):
                return (await request.scope[SERVER].parts()).get(kind)

            return Annotated[kind, Depends(part)]
