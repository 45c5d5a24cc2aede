"""One seed's round: customers, a few lives of a server that each end in a fault, and a verdict."""

import asyncio
import random
import signal
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.proof.customer import FARTHEST_JUMP_SECONDS, Customer
from benchmarks.proof.replica import Replica
from benchmarks.proof.stage import Stage, stage, until_done_or_still
from benchmarks.proof.work import draw

LEASE_SECONDS = 2
QUIET_ANSWERS = 12
LOST_ANSWERS = 0.15


@dataclass
class Result:
    faults: Counter[str] = field(default_factory=Counter)
    points: Counter[str] = field(default_factory=Counter)
    seen: Counter[str] = field(default_factory=Counter)
    broken: list[tuple[str, str]] = field(default_factory=list)
    log: str = ""


@dataclass
class Round:
    seed: int
    model_url: str
    postgres_url: str | None
    customers: int = 80
    lives: int = 7
    bug: str | None = None
    patience_seconds: float = 30  # After the last fault, for any work to get on.
    grace_seconds: float = 30  # Then, for what trails it.

    async def play(self) -> Result:
        self._result, self._alive = Result(), list[Replica]()
        self._chance = random.Random(self.seed)
        async with stage(self.model_url, lease_seconds=LEASE_SECONDS) as self._stage:
            customers = [self._customer(self._stage, n) for n in range(self.customers)]
            visits = [asyncio.create_task(customer.visit()) for customer in customers]
            try:
                await self._live_and_die()
                await until_done_or_still(
                    dict(zip(customers, visits, strict=True)), self.patience_seconds
                )
                await self._judge(customers, visits)
            finally:
                for visit in visits:
                    visit.cancel()
                await self._kill_all()
            self._result.log = (self._stage.folder / "log").read_text()
        return self._result

    def _customer(self, on: Stage, number: int) -> Customer:
        chance = random.Random(f"{self.seed}/{number}")

        def loses_answer() -> bool:
            if lost := chance.random() < LOST_ANSWERS:
                self._result.faults["lost answer to a client"] += 1
            return lost

        return on.customer(draw(str(number), chance), loses_answer)

    async def _live_and_die(self) -> None:
        frozen: Replica | None = None
        for life in range(self.lives + 1):
            record = self._stage.folder / f"faults-{life}"
            record.touch()
            ending = self._chance.choice(["crash", "stale"] if self.postgres_url else ["crash"])
            # The last has no faults, and a clock that is past every time that the others set.
            last = {"clock_offset": 2 * FARTHEST_JUMP_SECONDS}
            options = (
                last if life == self.lives else {"plan": (f"{self.seed}/{life}", ending, record)}
            )
            url = self.postgres_url or f"sqlite:///{self._stage.folder / 'perdure.db'}"
            replica = await self._stage.replica(url, bug=self.bug, **options).start()
            self._alive.append(replica)
            self._stage.urls.append(replica.url)
            if self.postgres_url and life:
                await asyncio.sleep(1.5 * LEASE_SECONDS)
            if frozen:
                frozen.send(signal.SIGCONT)
                frozen.send(signal.SIGUSR1)
                self._stage.urls.append(frozen.url)
                frozen = None
            if life == self.lives:
                return
            await self._until_quiet(replica, record)
            self._result.seen["kills" if ending == "crash" else "freezes"] += 1
            if ending == "stale":
                self._stage.urls.remove(replica.url)
                self._stage.past.had_stale_replica = True
                (frozen := replica).send(signal.SIGSTOP)
            else:
                await self._kill_all()
            for line in filter(None, record.read_text().splitlines()):
                kind, point = line.split("\t")
                self._result.faults[kind] += 1
                self._result.points[point] += 1

    async def _kill_all(self) -> None:
        self._stage.urls.clear()
        await asyncio.gather(*(replica.end() for replica in self._alive))
        self._alive.clear()

    async def _judge(self, customers: list[Customer], visits: list[asyncio.Task[None]]) -> None:
        result, seconds = self._result, self.grace_seconds
        verdicts = map(self._stage.verdict, customers, visits, [seconds] * len(visits))
        for history, broken in await asyncio.gather(*verdicts):
            result.broken += broken
            result.seen.update(history.counts)

    async def _until_quiet(self, replica: Replica, record: Path) -> None:
        """Until all that can reach its point has. Answers count, since a busy machine stalls."""
        size, quiet = 0, -QUIET_ANSWERS
        while quiet < QUIET_ANSWERS:
            await asyncio.sleep(0.05)
            async with self._stage.session.get(f"{replica.url}/readyz"):
                now = record.stat().st_size
            size, quiet = now, quiet + 1 if now == size else 0
