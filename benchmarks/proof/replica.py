"""A real server in a process of its own, forked from one that has loaded the package."""

import asyncio
import gc
import multiprocessing
import os
import signal
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from benchmarks.proof.work import budget_of
from tests.support import free_port
from tests.support.servers import as_variables

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["benchmarks.proof.preloaded"])


@dataclass
class Replica:
    folder: Path
    settings: dict[str, Any]
    environment: dict[str, str]
    plan: tuple[str, str, Path] | None = None  # Those of an `injection.Plan`.
    bug: str | None = None
    clock_offset: float = 0
    port: int = field(default_factory=free_port)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    async def start(self) -> "Replica":
        process = FORKS.Process(target=_serve, args=[replace(self)], daemon=True)
        await asyncio.to_thread(process.start)
        self._process = process
        while process.is_alive():
            with suppress(OSError):
                (await asyncio.open_connection("127.0.0.1", self.port))[1].close()
                return self
            await asyncio.sleep(0.05)
        raise RuntimeError(f"A replica did not start:\n{(self.folder / 'log').read_text()[-3000:]}")

    def send(self, number: signal.Signals) -> None:
        if self._process.is_alive() and self._process.pid:
            os.kill(self._process.pid, number)

    async def end(self, number: signal.Signals = signal.SIGKILL) -> None:
        self.send(number)
        while self._process.is_alive():
            await asyncio.sleep(0.02)


def _serve(replica: Replica) -> None:
    import uvicorn

    from benchmarks.proof import bugs, injection
    from perdure import Budget, User, create_app
    from perdure.run import equipping, start

    log = os.open(replica.folder / "log", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.dup2(log, 2)
    os.environ |= as_variables(replica.settings) | replica.environment
    gc.freeze()
    clock = injection.Clock(replica.clock_offset)
    if replica.plan or replica.clock_offset:  # Or many runs would be failed, and prove little.
        equipping.MAX_CRASHES = start.HOPELESS_CRASHES = 100
    if replica.bug:
        bugs.BUGS[replica.bug].plant()

    async def authenticate(request: Any) -> User:
        name, tenant = request.headers["x-user"].split("@")
        injection.tenant.set(tenant)
        return User(name, tenant, name == "root", ["manager"] if name == "meg" else [])

    async def budget(user: User) -> Budget | None:
        return None if (usd := budget_of(user.tenant)) is None else Budget(monthly_usd=usd)

    class Server(uvicorn.Server):
        async def startup(self, sockets: Any = None) -> None:
            await super().startup(sockets)
            if replica.plan:
                on_postgres = replica.settings["database_url"].startswith("postgres")
                injection.Injector(injection.Plan(*replica.plan), clock, on_postgres).arm()

    app = create_app(replica.folder, authenticate=authenticate, budgets=budget)
    options = {"log_level": "warning", "ws": "none", "timeout_graceful_shutdown": 10}
    Server(uvicorn.Config(app, port=replica.port, timeout_keep_alive=75, **options)).run()
