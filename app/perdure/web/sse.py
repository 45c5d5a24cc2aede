"""Server-sent events, framed with LF alone, as AG-UI's client needs them."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from perdure.runs.following import Stopping
from perdure.runs.streams import Batches

HEADERS = {"Cache-Control": "no-cache, no-transform", "X-Accel-Buffering": "no"}
BODY = "http.response.body"


async def disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


class EventStream(Response):
    media_type = "text/event-stream"

    def __init__(
        self,
        batches: Batches,
        ping_seconds: float,
        on_disconnect: Callable[[], Awaitable[object]] | None = None,
    ) -> None:
        self.status_code, self.background = 200, None
        self.init_headers(HEADERS)
        self.batches, self._ping_seconds = batches, ping_seconds
        self._on_disconnect = on_disconnect
        self._sent_at = time.monotonic()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        try:
            async with asyncio.timeout(None) as connected, aclosing(self.batches) as batches:
                watcher = asyncio.create_task(self._watch(receive, send, connected))
                try:
                    async for batch in batches:
                        frames = "".join(
                            f"id: {seq}\ndata: {body}\n\n" if seq else f"data: {body}\n\n"
                            for seq, _, body in batch
                        )
                        self._sent_at = time.monotonic()
                        await send({"type": BODY, "body": frames.encode(), "more_body": True})
                finally:
                    watcher.cancel()
        except Stopping:
            return  # This cuts the connection. A client takes a clean close for a success.
        except OSError:  # The watcher's TimeoutError, or a server's way of saying the same.
            if self._on_disconnect:
                await self._on_disconnect()
            return
        await send({"type": BODY, "body": b""})
        if self.background:
            await self.background()

    async def _watch(self, receive: Receive, send: Send, connected: asyncio.Timeout) -> None:
        while True:
            try:
                async with asyncio.timeout(self._sent_at + self._ping_seconds - time.monotonic()):
                    await disconnection(receive)
            except TimeoutError:
                if time.monotonic() - self._sent_at >= self._ping_seconds:
                    self._sent_at = time.monotonic()
                    await send({"type": BODY, "body": b": ping\n\n", "more_body": True})
            else:
                return connected.reschedule(0)
