"""Replicas on Postgres and its standby, each behind its own proxy, and what can befall them."""

import asyncio
import signal
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

from benchmarks.proof.replica import Replica
from benchmarks.proof.stage import Stage
from tests.support import Postgres, wait_for
from tests.support.proxy import Proxy

REPLICAS = 3
SYNCHRONOUS = {"synchronous_standby_names": "*"}
IN_STEP = "SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'"


class Fleet:
    """Each fault takes the index of its victim, and returns once it is over."""

    def __init__(self, stage: Stage, stack: ExitStack, lease_seconds: float) -> None:
        self._stage, self._stack, self._lease = stage, stack, lease_seconds
        self._primary = stack.enter_context(Postgres(**SYNCHRONOUS))
        self._add_standby()
        self.url = self._primary.create_database()
        self._proxies = [stack.enter_context(Proxy(self.url)) for _ in range(REPLICAS)]
        self.replicas: dict[int, Replica] = {}

    def _add_standby(self) -> None:
        self._standby = self._stack.enter_context(Postgres(standby_of=self._primary, **SYNCHRONOUS))
        wait_for(lambda: self._primary.sql(IN_STEP))

    async def start(self, index: int) -> None:
        self.replicas[index] = await self._stage.replica(self._proxies[index].url).start()
        self._stage.urls.append(self.replicas[index].url)

    async def _replace(self, index: int, number: signal.Signals) -> None:
        await self.replicas[index].end(number)
        self._stage.urls.remove(self.replicas[index].url)
        await self.start(index)

    async def kill(self, index: int) -> None:
        await self._replace(index, signal.SIGKILL)

    async def deploy(self, index: int) -> None:
        await self._replace(index, signal.SIGTERM)

    async def freeze(self, index: int) -> None:
        self.replicas[index].send(signal.SIGSTOP)
        await asyncio.sleep(1.5 * self._lease)
        self.replicas[index].send(signal.SIGCONT)

    async def silence(self, index: int) -> None:
        """Its open connections go silent, and new ones work."""
        self._proxies[index].silence()

    async def partition(self, index: int) -> None:
        """Nothing gets through for a while. Then what was sent meanwhile arrives."""
        proxy = self._proxies[index]
        proxy.black_hole()
        await asyncio.sleep(1.5 * self._lease)
        proxy.restore()
        await asyncio.to_thread(proxy.deliver_late)

    async def packet_loss(self, index: int) -> None:
        self._proxies[index].loss = 0.3
        await asyncio.sleep(1.5 * self._lease)
        self._proxies[index].loss = 0

    async def postgres_restart(self, index: int) -> None:
        await asyncio.to_thread(self._primary.stop, crash=True)
        await asyncio.to_thread(self._primary.start)

    async def promotion(self, index: int) -> None:
        def promote() -> None:
            wait_for(lambda: self._primary.sql(IN_STEP))
            self._primary.stop(crash=True)
            self._primary = self._standby
            self._primary.sql("SELECT pg_promote()")
            for proxy in self._proxies:
                proxy.target_port = self._primary.port
            self._add_standby()

        await asyncio.to_thread(promote)


WEIGHTS = {
    Fleet.kill: 8,
    Fleet.deploy: 2,
    Fleet.freeze: 3,
    Fleet.silence: 2,
    Fleet.partition: 2,
    Fleet.packet_loss: 2,
    Fleet.postgres_restart: 1,
    Fleet.promotion: 0.6,
}


@asynccontextmanager
async def fleet(stage: Stage, lease_seconds: float) -> AsyncIterator[Fleet]:
    with ExitStack() as stack:
        made = await asyncio.to_thread(Fleet, stage, stack, lease_seconds)
        try:
            yield made
        finally:
            await asyncio.gather(*(replica.end() for replica in made.replicas.values()))
