"""A filter that a route does not know is refused, since ignoring it would widen the answer."""

from collections.abc import Sequence

from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query
from fastapi.routing import APIRoute
from starlette.requests import Request

from perdure.web.problems import invalid

PAGING = {"cursor", "limit"}  # Every list takes these, even one that always fits in a page.


def declared_filters(route: APIRoute) -> list[str]:
    names = {p.alias for p in get_flat_params(route.dependant) if isinstance(p.field_info, Query)}
    return sorted(names | PAGING if route.name.startswith("list_") else names)


def refuse_unknown_filters(request: Request, known: Sequence[str]) -> None:
    if known and (unknown := [name for name in request.query_params if name not in known]):
        message = f"There is no such parameter. This route takes {', '.join(known)}."
        raise invalid([{"loc": ["query", name], "msg": message} for name in unknown])
