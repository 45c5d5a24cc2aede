"""The HTTP client under the SDK. It tells a refusal from a loss, and holds a server to limits."""

from collections.abc import AsyncIterator, Callable
from typing import Any

import httpx2
from mcp.client.oauth import Challenge

from perdure.core.settings import Settings
from perdure.features.mcp.target import Target
from perdure.net.client import MAX_REDIRECTS, AllowedHosts, HostRefused, OutboundClient


class Failed(httpx2.RequestError):
    """Its message completes "The MCP server 'x' …"."""


class Refused(Failed):
    """The request was not acted on."""


class SessionUnknown(Refused):
    """The server has restarted, or has let the session expire."""


class Challenged(Refused):
    def __init__(self, message: str, challenge: Challenge) -> None:
        super().__init__(message)
        self.params = challenge.params


class NotStreamable(Refused):
    """What a server of the older SSE transport answers to a first POST."""


class McpHttpClient(OutboundClient):
    def __init__(self, target: Target, settings: Settings) -> None:
        self._adopted, self._max_bytes = bool(target.allowed_hosts), settings.max_request_bytes
        self._challenge: Challenge | None = None  # From the last answer, if that was to discovery.
        super().__init__(
            AllowedHosts(target.allowed_hosts, "allowed-hosts") if self._adopted else None,
            headers={**dict(target.headers), "accept-encoding": "identity"},
            timeout=httpx2.Timeout(None, connect=settings.mcp_timeout_seconds),
        )

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        send = self._send_within_list if self._adopted else super().send
        response = await send(request, **options)
        if request.method == "POST":
            response.stream = _Limited(response.stream, self._max_bytes)
            challenge, self._challenge = self._challenge, None
            # Older servers refuse this first question in many ways; the SDK then asks the old way.
            if request.headers.get("mcp-method") == "server/discover":
                self._challenge = Challenge.from_response(response, str(request.url))
            elif challenge and response.status_code == 400:  # It knows only the new way.
                await response.aclose()
                raise Challenged("refused the request's credentials", challenge)
            elif response.is_error:
                await _raise_for_status(request, response)
        return response

    async def _send_within_list(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        for _ in range(MAX_REDIRECTS + 1):
            try:
                response = await super().send(request, **options)
            except HostRefused as error:
                raise Refused(f"is out of reach: {error}") from None
            if response.headers.get("content-encoding", "identity") != "identity":
                await response.aclose()  # Unpacked, it could be any size.
                raise Failed("sent a compressed answer, which it was asked not to")
            if not response.has_redirect_location:
                return response
            await response.aclose()
            url = request.url.join(response.headers["location"])
            request = httpx2.Request(
                request.method,
                url,
                headers={**request.headers, "host": url.netloc.decode()},
                content=request.content,
                extensions=request.extensions,
            )
        raise Refused(f"redirects more than {MAX_REDIRECTS} times")


class SseHttpClient(McpHttpClient):
    """The SDK's SSE transport only logs a POST that fails, and would leave its caller waiting."""

    def __init__(
        self, target: Target, settings: Settings, broken: Callable[[Exception], None]
    ) -> None:
        super().__init__(target, settings)
        self._broken = broken

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        try:
            response = await super().send(request, **options)
            if response.is_error:
                await _raise_for_status(request, response)
                raise Refused(f"answered HTTP {response.status_code}")
        except httpx2.RequestError as error:
            self._broken(error)
            raise
        return response


async def _raise_for_status(request: httpx2.Request, response: httpx2.Response) -> None:
    status = response.status_code
    try:
        explained = b'"jsonrpc"' in await response.aread()
    finally:
        await response.aclose()
    answer = f"answered HTTP {status} {httpx2.codes.get_reason_phrase(status)}".rstrip()
    if challenge := Challenge.from_response(response, str(request.url)):
        raise Challenged(answer, challenge)
    # The specification says 404, and servers built from the TypeScript examples say 400.
    if status in (400, 404) and "mcp-session-id" in request.headers:
        raise SessionUnknown(answer)
    if status in (400, 404, 405) and not explained:
        raise NotStreamable(answer)
    if status == 403 or not explained:
        raise Refused(answer) if status < 500 else Failed(answer)


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: Any, limit: int) -> None:
        self._stream, self._limit = stream, limit

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > self._limit:
                raise Failed(f"sent an answer of over {self._limit} bytes")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
