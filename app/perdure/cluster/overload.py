"""Refusing or delaying new runs, so that those already admitted keep their pace."""

import asyncio
import math
import time
from collections import Counter, OrderedDict
from collections.abc import AsyncIterator, Hashable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager

import sqlalchemy as sa

from perdure.core.calling import current_run_id
from perdure.core.errors import PerdureError, RateLimited, Unavailable
from perdure.core.settings import Settings
from perdure.run.submission import Submission
from perdure.run.worker import Worker
from perdure.store import queued

MINUTE = 60 * 10**9
ADMITTED_AT_ONCE = 500  # More than the connections that a database gives to all replicas.
QUEUE_RETRY_SECONDS = 2
INBOX_RETRY_SECONDS = 5

Person = tuple[str, str]  # A tenant, and a user's id in it.


class TooManyRuns(RateLimited):
    code = "too_many_runs"


class QueueFull(RateLimited):
    code = "queue_full"


class Rate:
    """Each caller has a minute's allowance, which may be spent at once and refills evenly."""

    def __init__(self, per_minute: int) -> None:
        self._cost = MINUTE // per_minute
        self._full_at: OrderedDict[Hashable, int] = OrderedDict()  # The least recent first.

    def __len__(self) -> int:
        return len(self._full_at)

    def take(self, caller: Hashable, now: int, reserve: bool = False) -> float:
        """0, or how many seconds the caller must wait. `now` is in nanoseconds.

        One who must wait is charged only with `reserve`, and then need not ask again.
        """
        while self._full_at and next(iter(self._full_at.values())) <= now:
            self._full_at.popitem(last=False)
        full_at = max(self._full_at.get(caller, now), now) + self._cost
        wait = max(full_at - now - MINUTE, 0) / 10**9
        if reserve or not wait:
            self._full_at[caller] = full_at
            self._full_at.move_to_end(caller)
        return wait

    def give_back(self, caller: Hashable) -> None:
        if caller in self._full_at:
            self._full_at[caller] -= self._cost


class LoadShedder:
    """Keeps this process's limits on runs. It makes no query."""

    def __init__(self, settings: Settings, workers: Mapping[int, Worker]) -> None:
        self._settings, self._workers = settings, workers
        self._rate = Rate(settings.max_runs_per_minute)
        self._entering: list[Person] = []  # Let in, and not yet among the workers.
        limit = settings.max_concurrent_runs
        self._tenant_share = max(limit - max(limit // 10, 1), 1)
        self._user_share = max(min(limit * 3 // 4, self._tenant_share - 1), 1)

    @asynccontextmanager
    async def admitting(self, submission: Submission) -> AsyncIterator[None]:
        person, wait = (submission.user.tenant, submission.user.id), 0.0
        if current_run_id.get():  # Part of work that was admitted, which a refusal would spoil.
            wait = self._rate.take(person, time.monotonic_ns(), reserve=True)
        elif refusal := self._too_many(submission, person) or self._too_fast(person):
            if not self._reattaches(submission):
                raise refusal
            yield
            return
        try:
            if wait:
                await asyncio.sleep(wait)
        except asyncio.CancelledError:
            self._rate.give_back(person)
            raise
        try:
            with self._holding_a_place(submission, person):
                yield
        except PerdureError:  # Not when its caller merely left: that run may well be stored.
            self._rate.give_back(person)
            raise

    @contextmanager
    def _holding_a_place(self, submission: Submission, person: Person) -> Iterator[None]:
        if not submission.background:
            self._entering.append(person)
        try:
            yield
        finally:
            if not submission.background:
                self._entering.remove(person)

    def _too_many(self, submission: Submission, person: Person) -> PerdureError | None:
        limit, workers = self._settings.max_concurrent_runs, self._workers
        in_use = len(workers) + len(self._entering)
        if submission.background or in_use < self._user_share:
            return None
        if self._settings.sign_in_is_on(submission.user):
            by_person = Counter((w.row.tenant, w.row.owner) for w in workers.values())
            by_person.update(self._entering)
            # Delegates and takeovers can take someone past their share, but not at others' cost.
            by_tenant: Counter[str] = Counter()
            for (tenant, _), count in by_person.items():
                by_tenant[tenant] += min(count, self._user_share)
            in_use = sum(min(count, self._tenant_share) for count in by_tenant.values())
            if by_person[person] >= self._user_share:
                return TooManyRuns(f"One person may have {self._user_share:,} runs at once.", 1)
            if by_tenant[submission.user.tenant] >= self._tenant_share:
                return TooManyRuns(f"One tenant may have {self._tenant_share:,} runs at once.", 1)
        if in_use < limit:
            return None
        message = f"This server is at its limit of {limit:,} runs at once. Try again."
        return Unavailable(message, code="overloaded")

    def _too_fast(self, person: Person) -> RateLimited | None:
        if not (wait := self._rate.take(person, time.monotonic_ns())):
            return None
        limit = self._settings.max_runs_per_minute
        return RateLimited(f"One person may start {limit:,} runs a minute.", math.ceil(wait))

    def _reattaches(self, submission: Submission) -> bool:
        rows = (worker.row for worker in self._workers.values())
        return any(r.id == submission.run_id and r.tenant == submission.user.tenant for r in rows)


def check_queue(
    db: sa.Connection, settings: Settings, submission: Submission, thread_key: int
) -> None:
    """In the transaction that would queue this run."""
    if submission.inbox and queued.inbox_is_full(db, thread_key, settings.max_inbox_messages):
        message = f"{settings.max_inbox_messages:,} messages wait in this thread's inbox already."
        raise RateLimited(message, INBOX_RETRY_SECONDS)
    if submission.parent or (submission.resume and not submission.messages):
        return  # A delegate or an answer only continues work that was admitted.
    user, limit = submission.user, settings.max_queued_runs
    share = max(limit * 3 // 4, 1)
    if queued.most_waiting(db, user.tenant) + ADMITTED_AT_ONCE < share:
        return
    if queued.is_full(db, user.tenant, limit, ADMITTED_AT_ONCE):
        message = f"One tenant may have {limit:,} runs waiting to start."
        raise QueueFull(message, QUEUE_RETRY_SECONDS)
    if settings.sign_in_is_on(user) and queued.is_full(
        db, user.tenant, share, ADMITTED_AT_ONCE, user.id
    ):
        message = f"One person may have {share:,} runs waiting to start."
        raise QueueFull(message, QUEUE_RETRY_SECONDS)
