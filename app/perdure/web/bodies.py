"""Reading a request's body within the limits."""

from typing import Any

from starlette.requests import Request

from perdure.core.errors import InvalidRequest, TooLarge
from perdure.core.settings import Settings
from perdure.core.values import parse_untrusted


class LimitedRequest(Request):
    def __init__(self, request: Request, settings: Settings) -> None:
        super().__init__(request.scope, request.receive)
        self._stream, self._settings = request.stream, settings  # The route may have read it.

    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            limit, received = self._settings.max_request_bytes, bytearray()
            too_large = TooLarge(f"The body is over the limit of {limit:,} bytes.")
            if int(self.headers.get("content-length", 0)) > limit:
                raise too_large
            async for chunk in self._stream():
                received += chunk
                if len(received) > limit:
                    raise too_large
            self._body = bytes(received)
        return self._body

    async def json(self) -> Any:
        if not hasattr(self, "_json"):
            try:
                self._json = parse_untrusted(await self.body(), self._settings.max_nesting)
            except ValueError as error:
                raise InvalidRequest(f"body: {error}", code="invalid_json") from None
        return self._json
