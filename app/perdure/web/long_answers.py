"""Answers that are too long to leave with the server until their client reads them."""

import asyncio
from dataclasses import dataclass

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from perdure.core.settings import Settings
from perdure.web.connection import CHUNK, STALLED_PINGS, Connection

MOST_HELD_BYTES = 128 << 20
CROWDED_SECONDS = 1.0  # With more than that held, how long a client may take nothing.


@dataclass(slots=True, eq=False)
class _Transfer:
    size: int
    deadline: asyncio.Timeout
    moved_at: float


class LongAnswers:
    """Sends them at each client's pace, and drops a client that has none."""

    def __init__(self, settings: Settings) -> None:
        self._stalled_seconds = STALLED_PINGS * settings.ping_seconds
        self._transfers = set[_Transfer]()
        self._held_bytes = 0

    def paced(self, response: Response) -> Response:
        is_long = len(getattr(response, "body", b"")) > CHUNK  # A stream has no body.
        return _Paced(response, self) if is_long else response

    async def send(self, body: bytes | memoryview, send: Send) -> None:
        """Raises TimeoutError if the client is to be dropped."""
        loop = asyncio.get_running_loop()
        async with asyncio.timeout(None) as deadline:
            self._transfers.add(transfer := _Transfer(len(body), deadline, loop.time()))
            self._held_bytes += transfer.size
            self._make_room()
            try:
                for start in range(0, len(body) + CHUNK, CHUNK):  # The last is empty.
                    transfer.moved_at = loop.time()
                    deadline.reschedule(transfer.moved_at + self._patience())
                    piece = bytes(body[start : start + CHUNK])
                    await send(
                        {"type": "http.response.body", "body": piece, "more_body": bool(piece)}
                    )
            finally:
                self._transfers.remove(transfer)
                self._held_bytes -= transfer.size

    def _patience(self) -> float:
        crowded = self._held_bytes > MOST_HELD_BYTES
        return min(CROWDED_SECONDS, self._stalled_seconds) if crowded else self._stalled_seconds

    def _make_room(self) -> None:
        for transfer in self._transfers if self._held_bytes > MOST_HELD_BYTES else ():
            if not transfer.deadline.expired():
                transfer.deadline.reschedule(transfer.moved_at + self._patience())


class _Paced(Response):
    def __init__(self, whole: Response, answers: LongAnswers) -> None:
        self.status_code, self.raw_headers = whole.status_code, whole.raw_headers
        self.body, self.background, self._answers = whole.body, whole.background, answers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = Connection(receive)
        connection.limit_unsent()
        start = {"status": self.status_code, "headers": self.raw_headers}
        await send({"type": "http.response.start", **start})
        try:
            await self._answers.send(self.body, send)
        except TimeoutError:
            connection.reset()
        if self.background:
            await self.background()
