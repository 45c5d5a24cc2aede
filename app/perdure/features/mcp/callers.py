"""Whose call a question belongs to, over stdio or SSE, where a server does not say.

One connection can serve many people, so in any doubt the question goes to nobody.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from perdure.core.identity import User
from perdure.features.mcp.remote_tool import Listener

STRAY_SECONDS = 60  # How long a server may go on with a call that was cancelled.


class Callers:
    def __init__(self) -> None:
        self._calling: set[Listener] = set()
        self._waiting: list[Listener] = []
        self._left: dict[User, float] = {}

    @contextmanager
    def calling(self, listener: Listener) -> Iterator[None]:
        self._calling.add(listener)
        try:
            yield
        except asyncio.CancelledError:
            self._left = {user: end for user, end in self._left.items() if end > monotonic()}
            self._left[listener.user] = monotonic() + STRAY_SECONDS
            raise
        finally:
            self._calling.discard(listener)

    @contextmanager
    def waiting(self, listener: Listener) -> Iterator[None]:
        """A call that waits for an answer is not the one that asks next."""
        self._waiting.append(listener)
        try:
            yield
        finally:
            self._waiting.remove(listener)

    def only_one(self) -> Listener | None:
        running = self._calling.difference(self._waiting) or self._calling
        if len(running) != 1:
            return None
        (listener,) = running
        strays = {user for user, end in self._left.items() if end > monotonic()}
        return None if strays - {listener.user} else listener

    def warn_all(self, text: str) -> None:
        for listener in self._calling.difference(self._waiting):
            listener.warn(text)
