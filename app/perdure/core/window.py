"""One beat for all the text that is streaming: it is read once in each window, then committed."""

import asyncio
from collections.abc import Callable
from weakref import WeakKeyDictionary

WINDOW_SECONDS = 0.1
READING_SECONDS = 0.002  # Enough for the loop to poll the sockets, however long it then reads.


class Window:
    def __init__(self) -> None:
        self._held: list[asyncio.Transport] = []
        self._waiting: set[Callable[[], object]] = set()
        self._ends_at, self._is_set = 0.0, False

    def hold(self, transport: asyncio.Transport) -> None:
        """What arrives on it wakes nobody until the window ends."""
        if transport.is_reading():
            transport.pause_reading()
            self._held.append(transport)
            self._set()

    def at_end(self, callback: Callable[[], object]) -> None:
        """Once, when what was held has been read."""
        self._waiting.add(callback)
        self._set()

    def _set(self) -> None:
        if not self._is_set:
            loop, self._is_set = asyncio.get_running_loop(), True
            follows_last = loop.time() < self._ends_at + WINDOW_SECONDS
            self._ends_at = (self._ends_at if follows_last else loop.time()) + WINDOW_SECONDS
            loop.call_at(self._ends_at, self._end)

    def _end(self) -> None:
        held, self._held, self._is_set = self._held, [], False
        for transport in held:
            if not transport.is_closing():
                transport.resume_reading()
        loop = asyncio.get_running_loop()
        # In line behind the tasks that the reading wakes.
        loop.call_later(READING_SECONDS if held else 0, loop.call_soon, self._call_waiting)

    def _call_waiting(self) -> None:
        waiting, self._waiting = self._waiting, set()
        for callback in waiting:
            callback()


_windows = WeakKeyDictionary[asyncio.AbstractEventLoop, Window]()


def current() -> Window:
    loop = asyncio.get_running_loop()
    return _windows.get(loop) or _windows.setdefault(loop, Window())
