"""Keeping a runtime open for as long as its host needs it."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from contextvars import Context
from pathlib import Path
from types import FrameType

from perdure import assembly
from perdure.cluster.runtime import Runtime
from perdure.core.host import Host
from perdure.core.parts import Parts
from perdure.project.root import find_root
from perdure.web.feature import Feature

Opener = Callable[[], AbstractAsyncContextManager[Runtime]]


class OpenRuntime:
    """Holds a runtime in a task of its own, which any request can start and its loop ends."""

    def __init__(self, opener: Opener) -> None:
        self._opener = opener
        self._task: asyncio.Task[None] | None = None
        self._opened: asyncio.Future[Runtime]

    @property
    def loop(self) -> asyncio.AbstractEventLoop | None:
        return self._task.get_loop() if self._task and not self._task.done() else None

    async def runtime(self) -> Runtime:
        if self.loop is None:
            self._opened, self._closing = asyncio.Future(), asyncio.Event()
            self._task = asyncio.create_task(self._keep(), context=Context())
        if self._opened.done():
            return self._opened.result()
        return await asyncio.shield(self._opened)

    async def parts(self) -> Parts:
        return (await self.runtime()).parts

    async def _keep(self) -> None:
        try:
            async with self._opener() as runtime:
                self._opened.set_result(runtime)
                await self._closing.wait()
        except Exception as error:
            if self._opened.done():
                raise
            self._opened.set_exception(error)

    async def aclose(self) -> None:
        if self._task and self.loop:
            self._closing.set()
            await self._task


class Server(OpenRuntime):
    """The durable runtime. A process has one at a time, and Python calls go through it."""

    current: "Server | None" = None

    def __init__(
        self,
        features: Iterable[Feature],
        directory: str | Path | None = None,
        host: Host | None = None,
    ) -> None:
        self.loaded = assembly.load(find_root(Path(directory) if directory else None), features)
        self.host = host = host or Host()
        if not host.terminal_folder:  # A terminal has no providers, yet can run the other agents.
            for agent in self.loaded.project.agents.values():
                host.check(agent)
        super().__init__(lambda: assembly.durable_runtime(self.loaded, host))
        self._users = 0
        self._draining: asyncio.Task[None] | None = None
        Server.current = self

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        """An app and each router in it may enter this. The last to leave stops the runtime."""
        Server.current, runtime = self, await self.runtime()
        self._users += 1
        try:
            with self._draining_on_signals(runtime):
                yield
        finally:
            self._users -= 1
            if not self._users:
                await self.aclose()
                Server.current = None if Server.current is self else Server.current

    @contextmanager
    def _draining_on_signals(self, runtime: Runtime) -> Iterator[None]:
        """An ASGI server waits for open streams before it tells its app that it is stopping."""
        loop = asyncio.get_running_loop()
        in_charge = self._users == 1 and threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGTERM, signal.SIGINT) if in_charge else ()
        theirs = {int(n): handler for n in numbers if callable(handler := signal.getsignal(n))}

        def drain() -> None:
            if not runtime.draining:
                self._draining = loop.create_task(runtime.drain())

        def handle(number: int, frame: FrameType | None) -> None:
            loop.call_soon_threadsafe(drain)
            theirs[number](number, frame)

        for number in theirs:
            signal.signal(number, handle)
        try:
            yield
        finally:
            for number, handler in theirs.items():
                signal.signal(number, handler)
