"""Replicas of 0.1.0, with work under way when they stop."""

import asyncio
import os
import random
import subprocess
import sys
from datetime import UTC, datetime

from benchmarks.first_release import check_out
from benchmarks.proof.customer import Customer
from benchmarks.proof.stage import Stage
from benchmarks.proof.work import draw
from tests.support import ROOT, free_port
from tests.support.servers import as_variables
from tests.support.system import wait_for_port

KINDS = ("chat", "writes", "approvals", "approvals", "parallel", "delegates", "task", "automation")
CUSTOMERS = 60
SERVE = """
import sys, uvicorn, perdure

assert not hasattr(perdure, "signal"), "This is not 0.1.0."

def authenticate(request):
    name, tenant = request.headers["x-user"].split("@")
    return perdure.User(name, tenant, name == "root")

app = perdure.create_app(".", authenticate=authenticate)
uvicorn.run(app, port=int(sys.argv[1]), log_level="warning", timeout_graceful_shutdown=2)
"""


async def leave_work_open(
    stage: Stage, database_url: str, chance: random.Random
) -> dict[Customer, asyncio.Task[None]]:
    """As the changelog says, they stop before the new ones start: one in good order, one killed."""
    known = ("model", "providers", "lease_seconds", "vault_key")
    settings = {name: stage.settings[name] for name in known} | {"database_url": database_url}
    settings |= {"background_concurrency": 4, "shutdown_grace_seconds": 0.2}
    paths = f"{check_out(stage.folder.with_name('0.1.0'))}:{ROOT}"
    env = os.environ | as_variables(settings) | stage.environment | {"PYTHONPATH": paths}
    durable, aside = stage.folder / "tools/refunds.py", stage.folder / "refunds.later"
    durable.rename(aside)
    processes = []
    try:
        for _ in range(2):
            command = [sys.executable, "-c", SERVE, str(port := free_port())]
            with (stage.folder / "log").open("a") as log:
                processes.append(subprocess.Popen(command, cwd=stage.folder, env=env, stderr=log))
            await asyncio.to_thread(wait_for_port, port, processes[-1])
            stage.urls.append(f"http://127.0.0.1:{port}")
        visits = {}
        for number in range(CUSTOMERS):
            customer = stage.customer(draw(f"old{number}", chance, 60, KINDS))
            customer.is_away, customer.ids = True, {}  # 0.1.0 takes none.
            visits[customer] = asyncio.create_task(customer.visit())
            await asyncio.sleep(0.15)
        await _say_what_is_open(list(visits))
        processes[0].terminate()
        processes[1].kill()
        await asyncio.to_thread(processes[0].wait)
    finally:
        for process in processes:
            process.kill()
            process.wait()
    stage.urls.clear()
    stage.past.upgraded_at = datetime.now(UTC)
    aside.rename(durable)
    for customer in visits:
        customer.is_away = False
    return visits


async def _say_what_is_open(customers: list[Customer]) -> None:
    async def count(path: str) -> int:
        return sum(map(len, await asyncio.gather(*(c.client.items(path) for c in customers))))

    paths = ("/approvals", "/runs?status=queued", "/runs?status=running")
    approvals, queued, running = [await count(path) for path in paths]
    assert approvals and running, "The upgrade would prove nothing."
    print(
        f"0.1.0 stops with {approvals} approvals open, {queued} runs queued and {running} running"
    )
