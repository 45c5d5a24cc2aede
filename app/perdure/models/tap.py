"""Reads a response body in the socket's own callback.

`await content.readany()` wakes the run's whole stack of coroutines for every token. That is about
a quarter of what a token costs between the socket and the journal.
"""

import asyncio
from collections.abc import Callable
from typing import Any

from aiohttp import StreamReader

Take = Callable[[bytes], bool]  # Returns whether it has had enough.

_taps: dict[StreamReader, tuple[Take, asyncio.Future[None]]] = {}


async def pour(content: StreamReader, take: Take) -> None:
    """Give `take` each chunk until it has had enough or the body ends. Raises what either does."""
    while chunk := content.read_nowait():
        if take(chunk):
            return
    if content.is_eof():
        return
    done: asyncio.Future[None] = asyncio.get_running_loop().create_future()
    # aiohttp has no hook for this, and its readers have no room for attributes.
    _taps[content], content.__class__ = (take, done), _Tapped
    try:
        await done  # Cancelling the task settles this at once, so nothing is taken afterwards.
    finally:
        content.__class__ = StreamReader
        del _taps[content]


class _Tapped(StreamReader):
    __slots__ = ()

    def feed_data(self, data: bytes, size: int = 0) -> bool:
        take, done = _taps[self]
        try:
            if not done.done() and take(data):
                self._settle()
        except Exception as error:
            self._settle(error)
        return False

    def feed_eof(self) -> None:
        super().feed_eof()
        self._settle()

    def set_exception(self, exc: BaseException, *cause: Any, **named: Any) -> None:
        super().set_exception(exc, *cause, **named)
        self._settle(exc)

    def _settle(self, error: BaseException | None = None) -> None:
        done = _taps[self][1]
        if done.done():
            return
        if error is None:
            done.set_result(None)
        else:
            done.set_exception(error)
