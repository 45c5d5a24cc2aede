"""Faults at chosen commits and effects, inside a real replica.

To crash at a point, whatever reached it stops there for good, and the process is later killed. No
effect begins until its commit is acknowledged, so one kill finds many runs each at its own point.
A stale replica is the same, but is frozen until its runs have been taken over, and then goes on.
"""

import asyncio
import random
import signal
import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from benchmarks.proof import effects
from benchmarks.proof.customer import FARTHEST_JUMP_SECONDS
from perdure.run.journal import Journal, RunLog, _wake
from perdure.run.worker import Worker
from perdure.store import last_commits
from perdure.store.database import Database, Postgres
from perdure.store.log import Batch

UNDISTURBED = ("beat", "note")  # Heartbeats and sign-ins, which would take most of the faults.
MOST_POINTS = 8  # Between two faults of one tenant or one chore.
HANG_UP = "SELECT pg_terminate_backend(pg_backend_pid())"

tenant = ContextVar[str | None]("tenant", default=None)
_loses_ack = ContextVar[list[bool] | None]("loses_ack", default=None)


@dataclass(frozen=True)
class Plan:
    seed: str
    ending: str  # `crash` or `stale`.
    record: Path  # It gets a line for each point, which names its fault if it has one.


class Clock:
    def __init__(self, offset: float) -> None:
        self.offset, real = offset, time.time_ns
        time.time_ns = lambda: real() + round(self.offset * 1e9)
        time.time = lambda: time.time_ns() / 1e9


class Injector:
    """Each tenant's points are counted apart, so that a seed picks the same ones each time."""

    def __init__(self, plan: Plan, clock: Clock, on_postgres: bool) -> None:
        self._plan, self._clock, self._on_postgres = plan, clock, on_postgres
        self._chances: dict[str, random.Random] = {}
        self._points_left: dict[str, int] = {}
        self._woken = asyncio.Event()
        self._held: dict[RunLog, list[Callable[[], object]]] = {}
        self._journal_loses_ack = False
        self._tenants: dict[int, str] = {}  # By the key of a run.

    def _fault(self, whose: str, point: str) -> str | None:
        """At this point: `before`, `after`, `lost acknowledgement` or none."""
        if self._woken.is_set():
            return None
        chance = self._chances.setdefault(whose, random.Random(f"{self._plan.seed}/{whose}"))
        left = self._points_left.get(whose) or chance.randint(1, MOST_POINTS)
        self._points_left[whose] = left - 1
        if left > 1:
            self._note("")
            return None
        kinds = ["before", "after"] * 3 + ["clock jump"]
        kinds += ["lost acknowledgement"] * 3 * (self._on_postgres and point != "effect")
        kind = name = chance.choice(kinds)
        if kind == "clock jump":
            self._clock.offset = chance.uniform(-1, 1) * FARTHEST_JUMP_SECONDS
        elif kind != "lost acknowledgement":
            what = "an effect" if point == "effect" else "a commit"
            name = f"{self._plan.ending} {kind} {what}"
        self._note(f"{name}\t{point}")
        return None if kind == "clock jump" else kind

    def _note(self, line: str) -> None:
        with self._plan.record.open("a") as record:
            record.write(f"{line}\n")

    async def _around(self, fault: str | None, deed: Callable[[], Awaitable[Any]]) -> Any:
        if fault == "before":
            await self._stand_still()
        token = _loses_ack.set([fault == "lost acknowledgement"])
        try:
            result = await deed()
        finally:
            _loses_ack.reset(token)
        if fault == "after":
            await self._stand_still()
        return result

    async def _stand_still(self) -> None:
        await self._woken.wait()

    def _wake_up(self) -> None:
        self._woken.set()
        held, self._held = self._held, {}
        for log, delayed in held.items():
            for step in delayed:
                step()
            log._journal.schedule(log, urgent=True)

    def arm(self) -> None:
        asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, self._wake_up)
        self._at_effects()
        self._at_transactions()
        self._at_the_journal()

    def _at_effects(self) -> None:
        async def around_effect(effect: Callable[[], None]) -> None:
            async def deed() -> None:
                effect()

            await self._around(self._fault(tenant.get() or "", "effect"), deed)

        effects.around_effect = around_effect

    def _at_transactions(self) -> None:
        def disturbed(write: Callable[..., Any]) -> Callable[..., Any]:
            async def method(database: Database, query: Any, /, *args: Any, **keys: Any) -> Any:
                name = getattr(query, "__qualname__", "a query")
                fault = None if name in UNDISTURBED else self._fault(tenant.get() or name, name)
                return await self._around(fault, lambda: write(database, query, *args, **keys))

            return method

        def commit_statement(*args: Any, real: Any = last_commits.commit_statement) -> str:
            loses = _loses_ack.get()
            return f"{real(*args)}; {HANG_UP}" if loses and loses.pop() else real(*args)

        Database.write = disturbed(Database.write)
        Database.write_retrying = disturbed(Database.write_retrying)
        last_commits.commit_statement = commit_statement

    def _at_the_journal(self) -> None:
        def take(log: RunLog, real: Any = RunLog.take) -> Any:
            nothing = Batch(log.key, log.batch.thread_key, log.batch.epoch), []
            if log in self._held:
                return nothing
            has_news = log.last_seq > log.committed_seq or log.batch.checkpoint or log.batch.actions
            whose = self._tenants.get(log.key)
            fault = self._fault(whose, "journal") if whose and has_news else None
            self._journal_loses_ack |= fault == "lost acknowledgement"
            if fault == "before":
                self._held[log] = []
                # The ledger's rows go with the commit.
                for call in log._journal._calls.pop(log.key, {}).values():
                    log._journal.enter(call)
                return nothing
            batch, waiters = real(log)
            if fault == "after":
                self._held[log] = [lambda: _wake(waiters)]
                return batch, []
            return batch, waiters

        def settle(log: RunLog, batch: Batch, run: Any, real: Any = RunLog.settle) -> None:
            if log not in self._held:
                real(log, batch, run)
            elif batch.events or batch.checkpoint:
                self._held[log].insert(0, lambda: real(log, batch, run))

        def enter(journal: Journal, call: Any, real: Any = Journal.enter) -> None:
            if (log := journal.logs.get(call.run_key)) in self._held:
                self._held[log].append(lambda: real(journal, call))
            else:
                real(journal, call)

        async def write_journal(
            database: Postgres, query: Any, transaction: bool, real: Any = Postgres.write_journal
        ) -> Any:
            loses, self._journal_loses_ack = [self._journal_loses_ack], False
            _loses_ack.set(loses if transaction else None)

            def lossy(db: sa.Connection) -> Any:
                result = query(db)
                if not transaction and loses and loses.pop():
                    db.exec_driver_sql(HANG_UP)
                return result

            return await real(database, lossy, transaction)

        async def work(worker: Worker, start: Any, real: Any = Worker._work) -> None:
            tenant.set(worker.row.tenant)
            self._tenants[worker.row.key] = worker.row.tenant
            await real(worker, start)

        RunLog.take, RunLog.settle, Worker._work = take, settle, work
        Journal.enter, Postgres.write_journal = enter, write_journal
