"""Commit, then send. One task writes what every run has done, and then wakes their readers."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Collection, Mapping
from typing import Any

from perdure.core import window
from perdure.core.errors import Unavailable
from perdure.core.events import (
    ENDINGS,
    Delta,
    Event,
    EventType,
    is_delta,
)
from perdure.core.values import dumps, now_ms
from perdure.store import group_commit
from perdure.store.database import Database, Postgres
from perdure.store.ledger import ModelCall
from perdure.store.log import Batch, Entry, OwnedRun
from perdure.store.rows import RunRow

logger = logging.getLogger("perdure")

TAIL_EVENTS = 64  # A reader that is further behind reads the database.
MERGED_PIECES = 2000
STUCK_TIMEOUTS = 1.5  # Replacing a silent connection takes one, and a little more.
# Something urgent follows each of these, or a model that is slow enough to hide the wait.
UNHURRIED = frozenset({EventType.RUN_STARTED, EventType.STEP_STARTED, EventType.CUSTOM})


class Fenced(BaseException):
    """The run is no longer this replica's. Not an Exception, so that no handler swallows it."""


def thread_topic(thread_key: int) -> int:
    """What is announced, among the keys of runs, when a run begins on this thread."""
    return -thread_key


class RunLog:
    """One run's side of the journal. Nothing here blocks but `commit`."""

    def __init__(self, journal: "Journal", run: RunRow, last_seq: int) -> None:
        self.batch = Batch(run.key, run.thread_key, run.epoch)
        self.key, self.subscriber = run.key, journal.database.subscriber
        self.tail: deque[Entry] = deque(maxlen=TAIL_EVENTS)  # The latest committed events.
        self.committed_seq = last_seq
        self.has_inbox = False
        self.fenced = False
        self.on_cancel: Callable[[], object] = lambda: None
        self.on_fence: Callable[[], object] = lambda: None
        self._journal, self._seq = journal, last_seq
        self._growing: tuple[Delta, list[str]] | None = None
        self._waiters: list[asyncio.Future[None]] = []

    def emit(self, event: Event) -> None:
        if not is_delta(event):
            self._seal()
            self._append({**event, "timestamp": now_ms()})
            self._journal.schedule(self, urgent=event["type"] not in UNHURRIED)
            return
        if self._growing:
            first, pieces = self._growing
            first["delta"] = event["delta"]  # So that the rest is compared. Sealing replaces it.
            if first == event and len(pieces) < MERGED_PIECES:
                pieces.append(event["delta"])
                return
            self._seal()
        self._growing = event.copy(), [event["delta"]]
        self._journal.schedule(self, urgent=False)

    @property
    def last_seq(self) -> int:
        """Of the events so far, committed or not."""
        return self._seq + bool(self._growing)

    def _seal(self) -> None:
        if self._growing:
            event, pieces = self._growing
            self._growing = None
            self._append({**event, "delta": "".join(pieces)})

    def enter(self, call: ModelCall) -> None:
        self._journal.enter(call)

    def _append(self, event: Mapping[str, Any]) -> None:
        self._seq += 1
        self.batch.events.append(Entry(self._seq, event["type"], dumps(event)))

    async def commit(self) -> None:
        """Return once all so far is durable and the run is known to be ours. Raises Fenced."""
        while not self.fenced:
            asked = time.monotonic()
            waiter = asyncio.get_running_loop().create_future()
            self._waiters.append(waiter)
            self._journal.schedule(self, urgent=True)
            await waiter
            # After a freeze, the answer may be older than the lease that it vouches for.
            if not self.fenced and time.monotonic() - asked < self._journal.fresh_seconds:
                return
            if not self.fenced and self.ended:
                return
        raise Fenced

    @property
    def ended(self) -> bool:
        return bool(self.tail) and self.tail[-1].type in ENDINGS

    def fence(self) -> None:
        if not self.fenced:
            self.fenced = True
            self.on_fence()
            _wake(self._waiters)  # A successor on this replica may take its place among the due.

    def take(self) -> tuple[Batch, list[asyncio.Future[None]]]:
        self._seal()
        taken = self.batch, self._waiters
        self.batch, self._waiters = Batch(self.key, taken[0].thread_key, taken[0].epoch), []
        return taken

    def settle(self, batch: Batch, run: OwnedRun | None) -> None:
        if run is None:
            self.fence()
            return
        if batch.events:
            self.tail.extend(batch.events)
            self.committed_seq = batch.events[-1].seq
        self.has_inbox = run.has_inbox
        if run.cancelling:
            self.on_cancel()


def _wake(waiters: list[asyncio.Future[None]]) -> None:
    for waiter in waiters:
        if not waiter.done():
            waiter.set_result(None)


class Journal:
    def __init__(
        self, database: Database, fresh_seconds: float, announce: Callable[[Collection[int]], None]
    ) -> None:
        """`announce` is told the keys of the runs whose logs have grown."""
        self.fresh_seconds = fresh_seconds
        self.logs: dict[int, RunLog] = {}
        self.database, self._announce = database, announce
        self._due: dict[int, RunLog] = {}
        self._lingering: dict[int, RunLog] = {}  # Until the window ends, whoever else hurries.
        self._calls: dict[int, dict[str, ModelCall]] = {}  # By their runs' keys.
        self._urgent = self._all_calls_due = False
        self._writer: asyncio.Task[None] | None = None
        self._writing_since: float | None = None

    @property
    def waited_seconds(self) -> float:
        """For how long the commit that is under way has been waited for."""
        since = self._writing_since
        return 0 if since is None else time.monotonic() - since

    @property
    def stuck(self) -> bool:
        """Whether connections that fail hold it up. Load or a slow Postgres is no such case."""
        database, since = self.database, self._writing_since
        if since is None or not isinstance(database, Postgres):
            return False
        overdue = time.monotonic() > since + STUCK_TIMEOUTS * database.timeout_seconds
        return overdue and database.sessions.failed_at > since

    def open(self, run: RunRow, last_seq: int = 0) -> RunLog:
        if earlier := self.logs.get(run.key):
            earlier.fence()
        self.logs[run.key] = RunLog(self, run, last_seq)
        self._announce([thread_topic(run.thread_key)])
        return self.logs[run.key]

    def close(self, run_log: RunLog) -> None:
        run_log.fenced = True
        if self.logs.get(run_log.key) is run_log:
            del self.logs[run_log.key]
        self._announce([run_log.key])

    def schedule(self, run_log: RunLog, urgent: bool) -> None:
        if run_log.fenced:
            return
        if urgent:
            self._lingering.pop(run_log.key, None)
            self._due[run_log.key] = run_log
            self._hurry()
        elif self._due.get(run_log.key) is not run_log:
            self._lingering[run_log.key] = run_log
            self._linger()

    def enter(self, call: ModelCall) -> None:
        """Put it in the ledger with its run's next commit, or else as the window ends."""
        self._calls.setdefault(call.run_key, {})[call.id] = call
        self._linger()

    async def flush(self, seconds: float) -> None:
        """Write what is due, unless that takes longer than this."""
        self._stop_lingering()
        if self._writer:
            await asyncio.wait([self._writer], timeout=seconds)

    def _linger(self) -> None:
        window.current().at_end(self._stop_lingering)

    def _stop_lingering(self) -> None:
        self._due, self._lingering = self._lingering | self._due, {}
        if self._due or self._calls:
            self._all_calls_due = True
            self._hurry()

    def _hurry(self) -> None:
        self._urgent = True
        if self._writer is None:
            self._writer = asyncio.create_task(self._write_while_due())

    async def _write_while_due(self) -> None:
        try:
            while self._urgent:
                due, self._due, self._urgent = self._due, {}, False
                taken = [(run_log, *run_log.take()) for run_log in due.values()]
                self._writing_since = time.monotonic()
                payers = [*(self._calls if self._all_calls_due else due)]
                self._all_calls_due = False
                calls = [call for key in payers for call in self._calls.pop(key, {}).values()]
                batches = [batch for one, batch, _ in taken if not one.fenced]
                owned = await self._write(batches, calls)
                for run_log, batch, waiters in taken:
                    run_log.settle(batch, owned.get(run_log.key))
                    _wake(waiters)
                self._announce(due.keys())
        finally:
            self._writer = self._writing_since = None

    async def _write(self, batches: list[Batch], calls: list[ModelCall]) -> dict[int, OwnedRun]:
        if not (batches or calls):
            return {}
        try:
            return await group_commit.commit(self.database, batches, calls)
        except Unavailable:  # The database was closed.
            return {}
        except Exception:
            if len(batches) + len(calls) == 1:
                what = "A run's step could not be stored, so the run was stopped."
                logger.exception(what if batches else "A model call could not be recorded.")
                return {}
        # One bad write must not stop the others.
        for call in calls:
            await self._write([], [call])
        return {key: run for one in batches for key, run in (await self._write([one], [])).items()}
