"""A thread that notices when the event loop stands still, and logs the code that holds it."""

import asyncio
import logging
import sys
import threading
import time
import traceback
from contextlib import suppress

from perdure.core.chores import Chores
from perdure.core.settings import Settings
from perdure.run.context import Call

logger = logging.getLogger("perdure")

BLOCKED_LEASES = 3
LOOK_SECONDS = 0.25
FRAMES_SHOWN = 12


class LoopWatch:
    def __init__(self, settings: Settings, chores: Chores) -> None:
        self._blocked_after_seconds = BLOCKED_LEASES * settings.lease_seconds
        self.warn_after_seconds = self._blocked_after_seconds
        self._loop, self._loop_thread = asyncio.get_running_loop(), threading.get_ident()
        self._asked_at: float | None = None  # When the call that the loop has yet to run was made.
        self._stop = threading.Event()
        chores.closing.callback(self._stop.set)
        threading.Thread(target=self._watch, name="perdure-loop-watch", daemon=True).start()

    @property
    def blocked(self) -> bool:
        return self._still_seconds() > self._blocked_after_seconds

    def blocking_call(self) -> Call | None:
        """The tool call on whose behalf the loop is held, if its stack shows one."""
        innermost = sys._current_frames().get(self._loop_thread)
        frames = [frame for frame, _ in traceback.walk_stack(innermost)] if innermost else []
        values = (value for frame in reversed(frames) for value in list(frame.f_locals.values()))
        return next((value for value in values if type(value) is Call), None)

    def _still_seconds(self) -> float:
        asked_at = self._asked_at
        return 0 if asked_at is None else time.monotonic() - asked_at

    def _watch(self) -> None:
        warned = False
        while not self._stop.wait(LOOK_SECONDS):
            if self._asked_at is None:
                self._asked_at, warned = time.monotonic(), False
                with suppress(RuntimeError):  # The loop was closed.
                    self._loop.call_soon_threadsafe(self._answer)
            elif not warned and (seconds := self._still_seconds()) > self.warn_after_seconds:
                warned = True
                self._warn(seconds)

    def _answer(self) -> None:
        self._asked_at = None

    def _warn(self, seconds: float) -> None:
        if frame := sys._current_frames().get(self._loop_thread):
            logger.warning(
                "The event loop has stood still for %.0f s, and every run here with it. Code in "
                "`async def` must not block: await it, or use a plain `def`, which gets a thread. "
                "The loop is at:\n%s",
                seconds,
                "".join(traceback.format_stack(frame, FRAMES_SHOWN)).rstrip(),
            )
