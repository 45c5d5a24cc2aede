"""What pages from other origins may read."""

from collections.abc import Sequence
from functools import partial

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send


class Cors:
    """Only an origin that is listed by name may use the visitor's cookies.

    Starlette's middleware alone would grant that to `*` as well.
    """

    def __init__(self, app: ASGIApp, origins: Sequence[str]) -> None:
        allowing = partial(
            CORSMiddleware,
            app,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Retry-After", "Mcp-Session-Id", "X-Should-Retry"],
        )
        self._named = set(origins) - {"*"}
        self._for_named = allowing(self._named, allow_credentials=True)
        self._for_others = allowing(set(origins) & {"*"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        named = scope["type"] == "http" and Headers(scope=scope).get("origin") in self._named
        await (self._for_named if named else self._for_others)(scope, receive, send)
