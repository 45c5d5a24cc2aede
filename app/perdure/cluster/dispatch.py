"""Which runs this replica drives: starting them, sweeping up strays, and handing them over."""

import asyncio
import contextlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from perdure.cluster import claiming
from perdure.cluster.feeding import Feeder
from perdure.cluster.routing import Routing
from perdure.core.chores import Chores
from perdure.core.errors import Unavailable
from perdure.core.settings import Settings
from perdure.core.values import new_id
from perdure.run.equipping import Equipper
from perdure.run.journal import Journal
from perdure.run.start import Start
from perdure.run.submission import Submission
from perdure.run.worker import Worker
from perdure.store import ownership, queued
from perdure.store.database import Database, Postgres
from perdure.store.queued import RunOutline
from perdure.store.rows import RunRow

logger = logging.getLogger("perdure")

SWEEP_SECONDS, REST_SECONDS = 0.5, 0.05


class Queue(Protocol):
    async def enqueue(self, runs: Sequence[RunOutline]) -> None:
        """Have some replica call `Dispatcher.drive` for each. Repeating it is harmless."""


class Dispatcher:
    def __init__(
        self,
        database: Database,
        journal: Journal,
        equipper: Equipper,
        routing: Routing,
        settings: Settings,
    ) -> None:
        self._database, self._journal, self._equipper = database, journal, equipper
        self.executor = database.session_name if isinstance(database, Postgres) else new_id()
        self.workers: dict[int, Worker] = {}
        self._locals: dict[tuple[str, str, str], Mapping[str, Any]] = {}  # By tenant, owner, id.
        self.queue: Queue | None = None  # Without one, this replica takes every run itself.
        self.draining = False
        self.waits_changed = asyncio.Event()
        self.kept_for_waits: dict[str, Mapping[str, Any]] = {}  # Runs' objects, by the wait's id.
        self._routing, self._places = routing, settings.background_concurrency
        self._taking: dict[int, asyncio.Task[None]] = {}
        self._nudged = asyncio.Event()
        self._strays: set[tuple[int, int]] = set()
        self._feeder = Feeder(database, self._offer, self.nudge)
        self._has_queued = False
        self._changed_threads: set[int] = set()  # On these, another run may be first by now.
        self._last_checked_thread = 0

    @contextlib.contextmanager
    def keeping(self, submission: Submission) -> Iterator[None]:
        """Have a run's objects ready before it exists, since a sweep may start it."""
        name = submission.user.tenant, submission.user.id, submission.run_id
        earlier = self._locals.get(name)  # A repeated request's run may still be queued.
        if submission.local:
            self._locals[name] = submission.local
        try:
            yield
        except BaseException:
            if self._locals.get(name) is submission.local:
                del self._locals[name]
                if earlier:
                    self._locals[name] = earlier
            raise

    def pop_local(self, run: RunRow) -> Mapping[str, Any]:
        return self._locals.pop((run.tenant, run.owner, run.id), {})

    def start(self, start: Start) -> Worker:
        row = start.run
        worker = self.workers.get(row.key)
        if worker is None or worker.row.epoch < row.epoch:
            local = self.pop_local(row)
            if start.wait:
                local = self.kept_for_waits.pop(start.wait.id, local)
            worker = self.workers[row.key] = Worker(self._equipper, self._journal, start, local)
            worker.task.add_done_callback(lambda _: self._forget(row))
        return worker

    def _forget(self, row: RunRow) -> None:
        if (worker := self.workers.get(row.key)) and worker.row is row:
            del self.workers[row.key]
            if worker.bears_on_waits:
                self.waits_changed.set()
        if self._has_queued:
            self.nudge(row.thread_key)

    def nudge(self, thread_key: int | None = None) -> None:
        """Sweep now: a run may be waiting. Name the thread on which one has left the line."""
        if thread_key is not None:
            self._changed_threads.add(thread_key)
        self._has_queued = True
        self._nudged.set()

    def cancel(self, key: int) -> None:
        if worker := self.workers.get(key):
            worker.cancel()

    async def _take(self, key: int, epoch: int) -> Worker | None:
        """Raises NoPlace."""
        if self.draining:
            return None
        places = self._places if self.queue else None
        try:
            start = await self._database.write(claiming.claim, key, epoch, self.executor, places)
        except (claiming.NoPlace, Unavailable):
            raise
        except Exception:  # After enough of these, a claim reads nothing and the run fails.
            logger.exception("A run could not be started.")
            await self._database.write(ownership.count_crash, key, epoch)
            return None
        return self.start(start) if start and not self.draining else None

    async def _take_when_placed(self, key: int, epoch: int) -> Worker | None:
        while not self.draining:
            try:
                return await self._take(key, epoch)
            except claiming.NoPlace:
                while not self.draining and await self._all_places_are_taken():
                    await asyncio.sleep(SWEEP_SECONDS)
        return None

    async def _all_places_are_taken(self) -> bool:
        return await self._database.read(queued.places_taken) >= self._places

    def _take_aside(self, run: RunOutline) -> None:
        """Beside the sweep, which a claim that waits for a lock would hold up."""

        async def take() -> None:
            try:
                with contextlib.suppress(Unavailable):  # A later sweep tries again.
                    await self._take_when_placed(run.key, run.epoch)
            finally:
                del self._taking[run.key]

        self._taking[run.key] = asyncio.create_task(take())

    async def drive(self, key: int, epoch: int, hold: bool) -> None:
        """Take a run from the queue. With `hold`, keep its place there until it stops."""
        worker = None
        try:
            if not (self._database.shared and await self._routing.pass_on(key, epoch, hold)):
                worker = await self._take_when_placed(key, epoch)
        finally:
            if worker is None:
                await self._database.write_retrying(ownership.release_one, key, epoch)
        if worker and hold:
            await asyncio.wait([worker.task])

    def keep_sweeping(self, chores: Chores) -> None:
        chores.poll(self._sweep, self._nudged, REST_SECONDS)

    async def _sweep(self) -> float:
        await self._unblock_runs()
        database, unseen = self._database, dict(self.workers)
        rows = await database.read(ownership.needing_attention, self.executor)
        strays, self._strays = self._strays, set()
        takeovers = []
        for row in rows:
            if not row.first:
                continue
            unseen.pop(row.key, None)
            if row.key in self.workers and row.executor is not None:
                if row.cancelling:
                    self.cancel(row.key)
            elif self.draining or row.key in self._taking:
                continue
            elif row.executor is None and not row.cancelling:
                takeovers.append(row)
            elif row.executor is None or row.status == "queued" or (row.key, row.epoch) in strays:
                self._take_aside(row)
            else:  # Its starter may be about to start it. If not, the next sweep does.
                self._strays.add((row.key, row.epoch))
        for worker in unseen.values():  # An empty commit tells whether the run is still ours.
            self._journal.schedule(worker.log, urgent=True)
        if not self.draining:
            self._feeder.feed(takeovers)
        if blocked := [row for row in rows if not row.first]:
            await database.write(queued.mark_blocked, [row.key for row in blocked])
            for row in blocked:  # The run ahead of it may have ended meanwhile.
                self.nudge(row.thread_key)
        return SWEEP_SECONDS

    async def _unblock_runs(self) -> None:
        """On threads known to have changed, and on a few others in turn, for what a crash lost."""
        database, changed = self._database, self._changed_threads
        self._changed_threads = set()
        threads = await database.read(queued.blocked_threads, self._last_checked_thread)
        self._last_checked_thread = threads[-1] if threads else 0
        self._has_queued = bool(threads or self._changed_threads)
        if threads and (
            first := await database.read(queued.no_longer_blocked, {*changed, *threads})
        ):
            await database.write(queued.unblock, first)

    async def _offer(self, unowned: Sequence[RunOutline]) -> None:
        if self.queue:
            await self.queue.enqueue(unowned)
        else:
            for run in unowned:
                await self._take(run.key, run.epoch)
        await self._database.write(ownership.mark_enqueued, unowned)

    async def drain(self, grace_seconds: float) -> None:
        """Let steps finish for a while, then stop whatever is left."""
        self.draining = self._routing.stopping = True
        self._feeder.stop()
        for taking in self._taking.values():
            taking.cancel()
        if self.workers:
            await asyncio.wait([w.task for w in self.workers.values()], timeout=grace_seconds)
        left = list(self.workers.values())
        for worker in left:
            worker.log.fence()
        if left:
            await asyncio.wait([worker.task for worker in left], timeout=1)
        await self._journal.flush(seconds=1)  # The calls that were stopped are paid for.
