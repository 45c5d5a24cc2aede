"""Asking a model again, once its provider's own retries and its role's fallbacks are used up."""

import asyncio
import random
import time

from perdure.core.model import ModelDown
from perdure.run import events
from perdure.run.context import Parked
from perdure.run.run import Run

FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 30
LONGEST_WATCHED_WAIT_SECONDS = 60  # A person is not kept for longer, whatever the provider asks.


class Outage:
    """How one model call has fared so far."""

    def __init__(self, run: Run) -> None:
        self._run, self._tries = run, 0
        self._deadline: float | None = None

    def wait_after(self, error: ModelDown, *, in_mid_answer: bool) -> float | None:
        """Seconds until the next try, or None to give up."""
        settings, now = self._run.settings, time.monotonic()
        backoff = min(FIRST_WAIT_SECONDS * 2 ** min(self._tries, 10), LONGEST_WAIT_SECONDS)
        wait = max(error.retry_after or 0, backoff * random.uniform(0.5, 1))
        self._deadline = self._deadline or now + settings.model_outage_seconds
        self._tries += 1
        counted = (in_mid_answer or error.overloaded) and self._tries <= settings.model_retries
        if counted and wait <= LONGEST_WATCHED_WAIT_SECONDS:
            return wait
        patient = self._run.row.background and settings.model_retries
        return wait if patient and now + wait < self._deadline else None

    async def sit_out(self, error: ModelDown, seconds: float) -> None:
        run = self._run
        about = {"message": run.secrets.masked(error.message), "waitSeconds": round(seconds, 1)}
        run.record.emit(events.custom("retry", about))
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            if run.replica.draining:  # Another replica can wait as well as this one.
                await run.record.commit()
                raise Parked
            await asyncio.sleep(min(left, 1))
