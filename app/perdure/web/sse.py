"""Server-sent events, framed with LF alone, as AG-UI's client needs them."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack, aclosing

from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from perdure.cluster.following import Stopping
from perdure.core.errors import PerdureError, Unavailable
from perdure.core.values import Json, dumps
from perdure.store.log import Entry
from perdure.web.connection import CHUNK, STALLED_PINGS, Connection
from perdure.web.pieces import Deleted, Sendable
from perdure.web.problems import problem

HEADERS = {"Cache-Control": "no-cache, no-transform", "X-Accel-Buffering": "no"}
BODY = "http.response.body"

Outgoing = AsyncGenerator[Sequence[Sendable], None]
OnDisconnect = Callable[[], Awaitable[object]]


async def disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


def data_frames(items: Iterable[Json | str]) -> list[Entry]:
    """For a protocol other than the log's. Text is sent as it is."""
    return [Entry(0, "", each if isinstance(each, str) else dumps(each)) for each in items]


class EventStream(Response):
    media_type = "text/event-stream"

    def __init__(
        self, batches: Outgoing, ping_seconds: float, on_disconnect: OnDisconnect | None = None
    ) -> None:
        self.status_code, self.background = 200, None
        self.init_headers(HEADERS)
        self._batches, self._ping_seconds = batches, ping_seconds
        self._on_disconnect = on_disconnect

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        writer = _Writer(receive, send, self._ping_seconds)
        try:
            async with asyncio.timeout(None) as connected, aclosing(self._batches) as batches:
                watcher = asyncio.create_task(writer.watch(connected))
                try:
                    async for batch in batches:
                        await writer.write(batch)
                finally:
                    watcher.cancel()
        except (Stopping, Deleted, Unavailable):
            return  # This cuts the connection. A client takes a clean close for a success.
        except OSError:  # The watcher's TimeoutError, or a server's way of saying the same.
            if self._on_disconnect:
                await self._on_disconnect()
            return
        if await writer.send_or_drop({"type": BODY, "body": b""}) and self.background:
            await self.background()


class FollowerStream(EventStream):
    """For a request that started no run. It takes one of `max_followers` places, or is refused."""

    def __init__(
        self,
        place: AbstractContextManager[None],
        batches: Outgoing,
        ping_seconds: float,
        on_disconnect: OnDisconnect | None = None,
    ) -> None:
        super().__init__(batches, ping_seconds, on_disconnect)
        self._place = place

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with ExitStack() as stack:
            try:
                stack.enter_context(self._place)
            except PerdureError as refusal:
                in_its_form = getattr(scope.get("route"), "refusal", problem)
                await in_its_form(refusal)(scope, receive, send)
            else:
                await super().__call__(scope, receive, send)


class _Writer:
    """Sends frames at the client's pace, pings between them, and drops a client that has none."""

    def __init__(self, receive: Receive, send: Send, ping_seconds: float) -> None:
        self._receive, self._send, self._ping_seconds = receive, send, ping_seconds
        self._connection = Connection(receive)
        self._connection.limit_unsent()
        self._sent_at = time.monotonic()
        self._pings_waited: int | None = None  # By the write that is under way.
        self._between_frames = asyncio.Lock()  # A ping inside a frame would spoil it.

    async def write(self, batch: Sequence[Sendable]) -> None:
        frames = ""
        for seq, _, body in batch:
            if isinstance(body, str) and len(body) <= CHUNK:
                frames += f"id: {seq}\ndata: {body}\n\n" if seq else f"data: {body}\n\n"
                continue
            async with self._between_frames:
                frames += f"id: {seq}\ndata: " if seq else "data: "
                await self._write(frames.encode())
                if isinstance(body, str):
                    for start in range(0, len(body), CHUNK):
                        await self._write(body[start : start + CHUNK].encode())
                else:
                    async for piece in body:
                        for start in range(0, len(piece), CHUNK):
                            await self._write(piece[start : start + CHUNK])
                await self._write(b"\n\n")
            frames = ""
        if frames:
            await self._write(frames.encode())

    async def _write(self, data: bytes) -> None:
        self._sent_at, self._pings_waited = time.monotonic(), 0
        await self._send({"type": BODY, "body": data, "more_body": True})
        self._pings_waited = None

    async def send_or_drop(self, message: Message) -> bool:
        try:
            async with asyncio.timeout(STALLED_PINGS * self._ping_seconds):
                await self._send(message)
        except OSError:
            self._connection.reset()
            return False
        return True

    async def watch(self, connected: asyncio.Timeout) -> None:
        """Ends `connected` when the client has left or has been dropped."""
        while not await self._leaves_before_ping() and await self._ping():
            pass
        connected.reschedule(0)

    async def _leaves_before_ping(self) -> bool:
        while (due_in := self._sent_at + self._ping_seconds - time.monotonic()) > 0:
            try:
                async with asyncio.timeout(due_in):
                    await disconnection(self._receive)
            except TimeoutError:
                continue
            return True
        return False

    async def _ping(self) -> bool:
        """False if the client was dropped."""
        self._sent_at = time.monotonic()
        if self._pings_waited is not None:
            self._pings_waited += 1
            if self._pings_waited >= STALLED_PINGS:
                self._connection.reset()
                return False
        elif not self._between_frames.locked():
            async with self._between_frames:
                ping = {"type": BODY, "body": b": ping\n\n", "more_body": True}
                return await self.send_or_drop(ping)
        return True
