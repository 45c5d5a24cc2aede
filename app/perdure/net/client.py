"""The one HTTP client for requests to hosts that are neither a model's provider nor our own."""

import asyncio
import ssl
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import httpx2
from yarl import URL

from perdure.core.errors import ToolError
from perdure.net.hosts import vetted_addresses

MAX_REDIRECTS = 5
LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=20)


@dataclass(frozen=True, slots=True)
class AllowedHosts:
    """Where a URL that a model or a customer chose may lead. See `vetted_addresses`."""

    entries: Sequence[str]
    setting: str  # The name of the list, for a refusal.


class HostRefused(httpx2.RequestError):
    """Nothing was sent. Its message says why, for the person who chose the URL."""


class OutboundClient(httpx2.AsyncClient):
    """It follows no redirect by itself, and each request that its caller makes is vetted anew.

    `allowed=None` is for the operator's own URLs. They may be private, and use the proxies of the
    environment. The others use none, since a proxy would look the host up again.
    """

    def __init__(
        self,
        allowed: AllowedHosts | None,
        *,
        timeout: httpx2.Timeout | float,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(
            headers={"user-agent": "Perdure", **(headers or {})},
            verify=_tls(),
            timeout=timeout,
            limits=LIMITS,
            transport=_VettingTransport(allowed) if allowed else None,
        )


async def read_at_most(response: httpx2.Response, limit: int) -> tuple[bytes, bool]:
    """The start of a streamed body, unpacked, and whether there was more."""
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > limit:
            return bytes(body[:limit]), True
    return bytes(body), False


@cache
def _tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


class _VettingTransport(httpx2.AsyncBaseTransport):
    """Connects to the addresses that were checked, since a second look-up could give others."""

    def __init__(self, allowed: AllowedHosts) -> None:
        self._allowed = allowed
        # A pool knows a connection by its address, but its certificate was checked for one name.
        self._pools: dict[str, httpx2.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        url, allowed = request.url, self._allowed
        try:
            *others, last = await vetted_addresses(URL(str(url)), allowed.entries, allowed.setting)
        except ToolError as error:
            raise HostRefused(str(error)) from None
        host = url.raw_host.decode()
        if (pool := self._pools.get(host)) is None:
            pool = self._pools[host] = httpx2.AsyncHTTPTransport(verify=_tls(), limits=LIMITS)

        def to(address: str) -> httpx2.Request:
            return httpx2.Request(
                request.method,
                url.copy_with(host=address),
                headers=request.headers,
                stream=request.stream,
                extensions={**request.extensions, "sni_hostname": host},
            )

        for address in others:
            with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                return await pool.handle_async_request(to(address))
        return await pool.handle_async_request(to(last))

    async def aclose(self) -> None:
        await asyncio.gather(*(pool.aclose() for pool in self._pools.values()))
