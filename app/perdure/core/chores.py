"""Work that repeats for as long as a runtime runs, and what must be closed when it stops."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from contextvars import Context

logger = logging.getLogger("perdure")

RETRY_SECONDS = 0.5


class Chores:
    def __init__(self) -> None:
        self.closing = AsyncExitStack()  # Closed after the chores have stopped.
        self._tasks: list[asyncio.Task[None]] = []

    def every(self, seconds: float, chore: Callable[[], Awaitable[object]]) -> None:
        """Repeat `chore`, with this pause after each time."""

        async def repeat() -> None:
            while True:
                try:
                    await chore()
                except Exception as error:
                    logger.warning("%s failed: %s", chore.__qualname__, error)
                    await asyncio.sleep(RETRY_SECONDS)
                await asyncio.sleep(seconds)

        self._tasks.append(asyncio.create_task(repeat(), context=Context()))

    def poll(
        self, look: Callable[[], Awaitable[float]], nudged: asyncio.Event, rest: float = 0
    ) -> None:
        """Call `look` again after the seconds that it returns, or as soon as `nudged` is set.

        The nudges that come within `rest` seconds of a look are served together.
        """

        async def look_and_wait() -> None:
            nudged.clear()
            pause = await look()
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await asyncio.sleep(rest)
                    await nudged.wait()

        look_and_wait.__qualname__ = look.__qualname__
        self.every(0, look_and_wait)

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
