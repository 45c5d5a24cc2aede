"""What surrounds the replicas: the project, the customers, and a receiver of webhooks."""

import asyncio
import random
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import aiohttp
from aiohttp import web

from benchmarks.proof import checker, effects
from benchmarks.proof.client import Client
from benchmarks.proof.customer import Customer
from benchmarks.proof.replica import Replica
from benchmarks.proof.work import Json, Work
from tests.support.receiver import SECRET_ENV

PROJECT = Path(__file__).with_name("project")
SILENCE_SECONDS = 20  # A client gives a frozen replica up after this.


@dataclass
class Stage:
    folder: Path
    settings: dict[str, Any]
    session: aiohttp.ClientSession
    urls: list[str] = field(default_factory=list)
    heard: defaultdict[str, list[Json]] = field(default_factory=lambda: defaultdict(list))
    past: checker.Past = field(default_factory=checker.Past)
    effect_seconds: float = 0

    @property
    def environment(self) -> dict[str, str]:
        ledger, seconds = str(self.folder / "ledger"), str(self.effect_seconds)
        return SECRET_ENV | {effects.LEDGER: ledger, effects.SECONDS: seconds}

    def replica(self, database_url: str, **options: Any) -> Replica:
        settings = self.settings | {"database_url": database_url}
        return Replica(self.folder, settings, self.environment, **options)

    def customer(self, work: Work, loses_answer: Callable[[], bool] = lambda: False) -> Customer:
        chance = random.Random(work.tenant)
        client = Client(self.session, self.urls, work.tenant, chance, loses_answer)
        return Customer(work, client, self.folder / "ledger")

    async def verdict(
        self, customer: Customer, visit: asyncio.Task[None], seconds: float
    ) -> tuple[checker.History, Sequence[tuple[str, str]]]:
        """What trails a run, such as its webhook, gets this long to arrive."""
        error = visit.exception() if visit.done() else None
        visit.cancel()
        deadline, client = time.monotonic() + seconds, customer.client
        while time.monotonic() < deadline and await client.items(
            "/webhooks/deliveries?status=pending"
        ):
            await asyncio.sleep(0.3)
        while True:
            history = await checker.history_of(
                customer, self.heard[customer.work.tenant], self.past
            )
            if not (broken := checker.judge(history)) or time.monotonic() > deadline:
                return history, broken + [
                    ("no request refused", f"{customer.work.tenant}: {error!r}")
                ] * bool(error)
            await asyncio.sleep(1)


async def until_done_or_still(
    visits: Mapping[Customer, asyncio.Task[None]], seconds: float
) -> None:
    """Work is lost once nobody has seen an event for this long. A busy machine only delays it."""
    seen = -1
    while seen < (now := sum(len(log) for each in visits for log in each.streamed.values())):
        seen = now
        if not (await asyncio.wait(visits.values(), timeout=seconds))[1]:
            return


@asynccontextmanager
async def stage(model_url: str, **settings: Any) -> AsyncIterator[Stage]:
    async def hear(request: web.BaseRequest) -> web.Response:
        with suppress(ConnectionError):
            event = await request.json() | {"id": request.headers["webhook-id"]}
            made.heard[event["data"]["tenant"]].append(event)
        return web.Response(status=204)

    runner = web.ServerRunner(web.Server(hear), shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    prices = {"prices": {"input": 1000, "output": 0}, "max_output_tokens": 100}
    settings |= {
        "model": "scripted/test",
        "providers": {"scripted": {"api": "openai-chat", "base_url": model_url, **prices}},
        "webhooks": [
            {"url": f"http://127.0.0.1:{runner.addresses[0][1]}/", "secret_env": "HOOK_SECRET"}
        ],
        "background_concurrency": 200,
        "vault_key": "nothing-is-kept-in-this-vault",
    }
    timeout = aiohttp.ClientTimeout(total=None, sock_connect=2, sock_read=SILENCE_SECONDS)
    connector = aiohttp.TCPConnector(limit=0)
    try:
        with tempfile.TemporaryDirectory(prefix="perdure-proof-") as scratch:
            folder = shutil.copytree(PROJECT, Path(scratch, "project"))
            (folder / "ledger").touch()
            async with aiohttp.ClientSession(timeout=timeout, connector=connector) as session:
                made = Stage(folder, settings, session)
                yield made
    finally:
        await runner.cleanup()
