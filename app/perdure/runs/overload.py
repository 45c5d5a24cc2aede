"""Refusing new runs quickly, so that those already admitted keep their pace. It makes no query."""

import math
import time
from collections import OrderedDict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import sqlalchemy as sa

from perdure.core.calling import current_run_id
from perdure.core.errors import RateLimited, Unavailable
from perdure.core.settings import Settings
from perdure.runs.submission import Submission

if TYPE_CHECKING:
    from perdure.runs.runtime import Runtime

MINUTE = 60 * 10**9


class Rate:
    """Each caller has a minute's allowance, which may be spent at once and refills evenly."""

    def __init__(self, per_minute: int) -> None:
        self._cost = MINUTE // per_minute
        self._full_at: OrderedDict[Hashable, int] = OrderedDict()  # The least recent first.

    def __len__(self) -> int:
        return len(self._full_at)

    def take(self, caller: Hashable, now: int) -> float:
        """0, or how many seconds the caller must wait. `now` is in nanoseconds."""
        while self._full_at and next(iter(self._full_at.values())) <= now:
            self._full_at.popitem(last=False)
        full_at = max(self._full_at.get(caller, now), now) + self._cost
        if full_at > now + MINUTE:
            return (full_at - now - MINUTE) / 10**9
        self._full_at[caller] = full_at
        self._full_at.move_to_end(caller)
        return 0


class Door:
    def __init__(self, runtime: "Runtime") -> None:
        self._runtime, self._settings = runtime, runtime.settings
        self._rate = Rate(runtime.settings.max_runs_per_minute)
        self._entering = 0  # Let in, and not yet among the workers.

    @contextmanager
    def passing(self, submission: Submission) -> Iterator[None]:
        # A script paces itself, and what a run starts is part of work that was admitted.
        if submission.limited and self._runtime.durable and not current_run_id.get():
            refusal = self._too_many(submission) or self._too_fast(submission)
            if refusal and not self._reattaches(submission):
                raise refusal
        place = int(not submission.background)
        self._entering += place
        try:
            yield
        finally:
            self._entering -= place

    def _too_many(self, submission: Submission) -> Unavailable | None:
        limit = self._settings.max_concurrent_runs
        if submission.background or len(self._runtime.dispatcher.workers) + self._entering < limit:
            return None
        message = f"This server is at its limit of {limit:,} runs at once. Try again."
        return Unavailable(message, code="overloaded")

    def _too_fast(self, submission: Submission) -> RateLimited | None:
        user = submission.user
        if not (wait := self._rate.take((user.tenant, user.id), time.monotonic_ns())):
            return None
        limit = self._settings.max_runs_per_minute
        return RateLimited(f"One person may start {limit:,} runs a minute.", math.ceil(wait))

    def _reattaches(self, submission: Submission) -> bool:
        rows = (worker.row for worker in self._runtime.dispatcher.workers.values())
        return any(r.id == submission.run_id and r.tenant == submission.user.tenant for r in rows)


def check_queue(db: sa.Connection, settings: Settings, submission: Submission) -> None:
    """In the transaction that would queue this run."""
