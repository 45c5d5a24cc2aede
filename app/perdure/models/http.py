"""The connection pool for model calls, with their retries and idle timeout."""

import asyncio
import contextlib
import json
import math
import random
import ssl
import time
import urllib.request
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime

import aiohttp
from yarl import URL

from perdure.core import window
from perdure.models.endpoint import Signer
from perdure.models.failures import Failure
from perdure.models.formats.reader import Reader
from perdure.models.sse import MAX_EVENT_BYTES, EventSplitter
from perdure.models.trust import Trust

FIRST_BACKOFF_SECONDS = 0.5
MAX_WAIT_SECONDS = 60  # A provider that asks for longer is down, as far as a run is concerned.
CONNECT_SECONDS = 10
DRAIN_SECONDS = 0.25  # How long a finished answer may take to end its body and free the connection.
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class ModelClient:
    def __init__(self, retries: int, idle_seconds: float, trust: Trust | None = None) -> None:
        self._retries, self._idle_seconds = retries, idle_seconds
        self._trust = trust or Trust()
        self._session: aiohttp.ClientSession | None = None
        self._proxies: dict[URL, str | None] = {}

    async def aclose(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()

    async def post(
        self,
        url: URL,
        headers: Mapping[str, str],
        body: bytes,
        new_reader: Callable[[], Reader],
        sign: Signer | None = None,
    ) -> None:
        """Feed one complete answer to a reader, or raise the last attempt's Failure."""
        retries, redialled = 0, False
        while True:
            reader = new_reader()
            signed = await sign(str(url), headers, body) if sign else headers  # Good for minutes.
            try:
                return await self._attempt(url, signed, body, reader)
            except Failure as failure:
                if reader.reply.started or not failure.passing:
                    raise
                if isinstance(failure, _Dropped) and not redialled:
                    redialled = True
                    continue
                wait = failure.retry_after
                if wait is None:
                    wait = FIRST_BACKOFF_SECONDS * 2 ** min(retries, 5) * random.uniform(0.5, 1)
                if retries >= self._retries or wait > MAX_WAIT_SECONDS:
                    raise
            retries += 1
            await asyncio.sleep(wait)

    async def _attempt(
        self, url: URL, headers: Mapping[str, str], body: bytes, reader: Reader
    ) -> None:
        response, tls = None, self.tls_for(url)
        try:
            async with asyncio.timeout(None) as timeout:
                with contextlib.closing(_Watchdog(timeout, self._idle_seconds)) as watchdog:
                    # A redirect would carry the key to wherever it points.
                    response = await self._pool().post(
                        url,
                        data=body,
                        headers=headers,
                        proxy=self._proxy(url),
                        allow_redirects=False,
                        ssl=tls,
                    )
                    async with response:
                        await _read(response, reader, watchdog)
        except (aiohttp.ClientError, OSError) as error:
            if not reader.complete:
                raise self._broken(error, url, answered=response is not None) from None
            reader.finish()
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            if response is None:
                raise Failure("the key or the base URL cannot be sent over HTTP", 0) from None
            raise Failure(f"its answer is not in the expected format ({error})", 0) from error
        finally:
            reader.add_usage()

    def tls_for(self, url: URL) -> ssl.SSLContext | bool:
        return self._trust.context if url.scheme == "https" else True

    def _broken(self, error: Exception, url: URL, *, answered: bool) -> Failure:
        server = url.host_port_subcomponent
        if isinstance(error, aiohttp.ConnectionTimeoutError):
            return Failure(f"could not connect to {server} in time")
        if isinstance(error, TimeoutError):
            return Failure(f"{server} sent nothing for {self._idle_seconds:g} seconds")
        if isinstance(error, aiohttp.ClientHttpProxyError | aiohttp.ClientProxyConnectionError):
            return Failure(f"the proxy did not connect to {server}")
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            why = getattr(error.certificate_error, "verify_message", "not valid")
            advice = "For a private authority, name its certificate's file in SSL_CERT_FILE"
            return Failure(f"the certificate of {server} is not trusted ({why}). {advice}")
        if isinstance(error, aiohttp.ClientConnectorError):
            return Failure(f"could not connect to {server}: {error.os_error}")
        if answered:
            return Failure(f"the connection to {server} broke before the answer was complete")
        return _Dropped(f"{server} closed the connection without an HTTP answer")

    def _pool(self) -> aiohttp.ClientSession:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=30),
                timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
                cookie_jar=aiohttp.DummyCookieJar(),
                headers={"Content-Type": "application/json", "User-Agent": "perdure"},
            )
        return self._session

    def _proxy(self, url: URL) -> str | None:
        """aiohttp's `trust_env` would do this in two threads for every request."""
        if url not in self._proxies:
            proxies = urllib.request.getproxies()
            proxy = proxies.get(url.scheme) or proxies.get("all")
            if url.host in LOOPBACK or urllib.request.proxy_bypass(f"{url.host}:{url.port}"):
                proxy = None
            self._proxies[url] = f"http://{proxy}" if proxy and "://" not in proxy else proxy
        return self._proxies[url]


class _Dropped(Failure):
    """Usually a pooled connection that the server had given up, so one more try is free."""


class _Watchdog:
    """Expires a timeout after a silence. A timer set anew for every chunk would cost far more."""

    def __init__(self, timeout: asyncio.Timeout, seconds: float) -> None:
        self.heard_at = time.monotonic()
        self._timeout, self._seconds = timeout, seconds
        self._timer = asyncio.get_running_loop().call_later(seconds, self._check)

    def _check(self) -> None:
        left = self.heard_at + self._seconds - time.monotonic()
        if left > 0:
            self._timer = asyncio.get_running_loop().call_later(left, self._check)
        else:
            self._timeout.reschedule(0)

    def close(self) -> None:
        self._timer.cancel()


async def _read(response: aiohttp.ClientResponse, reader: Reader, watchdog: _Watchdog) -> None:
    if response.status >= 300 or response.content_type in ("application/json", "text/html"):
        await _read_whole(response, reader, watchdog)
    else:
        events = EventSplitter(reader.data, reader.pass_on)
        events.feed(response.content.read_nowait())  # A hang-up would discard what waits unread.
        # Each chunk wakes only this short task, and not the run's whole stack of coroutines.
        await asyncio.create_task(_read_events(response, events, reader, watchdog))
        try:
            events.close()
        except ValueError:  # The stream stopped in the middle of an event.
            reader.complete = reader.closed
        if not response.content.is_eof():
            watchdog.close()
            with contextlib.suppress(TimeoutError, aiohttp.ClientError):
                await asyncio.wait_for(response.content.wait_eof(), DRAIN_SECONDS)
    if not reader.complete:
        raise Failure("the stream ended before the answer was complete")
    reader.finish()


async def _read_events(
    response: aiohttp.ClientResponse, events: EventSplitter, reader: Reader, watchdog: _Watchdog
) -> None:
    """Text that goes on waits for the window anyway. An answer's start, and a quick one, do not."""
    content, hold, steady_from = response.content, window.current().hold, math.inf
    while not reader.closed and (chunk := await content.readany()):
        now = watchdog.heard_at = time.monotonic()
        events.feed(chunk)
        if now < steady_from:
            if steady_from == math.inf and reader.reply.started:
                steady_from = now + window.WINDOW_SECONDS
        elif not reader.closed and response.connection and response.connection.transport:
            hold(response.connection.transport)


async def _read_whole(
    response: aiohttp.ClientResponse, reader: Reader, watchdog: _Watchdog
) -> None:
    """An error, or the answer of a server that does not stream."""
    raw = bytearray()
    while len(raw) <= MAX_EVENT_BYTES and (chunk := await response.content.readany()):
        watchdog.heard_at = time.monotonic()
        raw += chunk
    try:
        body = json.loads(raw)
    except ValueError:
        body = None
    if response.status >= 300:
        text = response.reason if response.content_type == "text/html" else None
        text = text or raw.decode(errors="replace") or response.reason
        failure = Failure.from_body(body or text, response.status)
        if (wait := _retry_after(response.headers)) is not None:
            failure.retry_after = wait
        hint = response.headers.get("x-should-retry", "").lower()
        failure.should_retry = {"true": True, "false": False}.get(hint)
        return reader.error(failure)
    if isinstance(body, dict) and body.get("error"):
        return reader.error(Failure.from_body(body))
    if isinstance(body, dict):
        reader.whole(body)
    if not reader.complete:
        raise Failure("the answer is not from a model API. Check the provider's base URL", 0)
    return None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("Retry-After", "")
    with contextlib.suppress(ValueError):
        return max(0, float(headers.get("Retry-After-Ms", "")) / 1000)
    with contextlib.suppress(ValueError):
        return max(0, float(value))
    with contextlib.suppress(ValueError):
        return max(0, parsedate_to_datetime(value).timestamp() - time.time())
    return None
