"""What this process serves: its server, or else the runtime in memory that Python calls use."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from perdure import assembly
from perdure.app import FEATURES
from perdure.assembly import Loaded
from perdure.cluster import waking
from perdure.cluster.runtime import Runtime
from perdure.cluster.waking import Waits
from perdure.core.host import Host
from perdure.core.parts import Parts
from perdure.hosting import OpenRuntime, Server
from perdure.project.root import find_root
from perdure.store.database import DATA_FOLDER, DATABASE_FILE
from perdure.store.schema import memory_database, open_database

T = TypeVar("T")

_in_memory: dict[tuple[asyncio.AbstractEventLoop, Loaded], OpenRuntime] = {}


def load(root: Path) -> Loaded:
    return assembly.load(root, FEATURES)


_load_once = cache(load)


def current_project() -> Loaded:
    return Server.current.loaded if Server.current else _load_once(find_root())


def server() -> Server:
    return Server.current or Server(FEATURES)


@asynccontextmanager
async def terminal_parts() -> AsyncIterator[Parts]:
    """For a command: it stores nothing, and its tools work in the current folder."""
    runtime = assembly.build(current_project(), memory_database(), Host(terminal_folder=Path.cwd()))
    async with runtime.running(durable=False):
        yield runtime.parts


async def with_parts(work: Callable[[Parts], Coroutine[Any, Any, T]]) -> T:
    """Do it on the event loop of this process's server, which may be another thread's."""

    async def do() -> T:
        return await work(await current_parts())

    if Server.current and (loop := Server.current.loop):
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(do(), loop))
    return await do()


async def send_signal(tenant: str, key: str, payload: object) -> bool:
    """To this process's server. Without one, to the project's database and to runs in memory."""
    if Server.current and Server.current.loop:
        return await with_parts(lambda parts: parts.get(Waits).signal(tenant, key, payload))
    loaded, first = current_project(), True
    root, settings = loaded.project.root, loaded.settings
    if is_stored := bool(settings.database_url or (root / DATA_FOLDER / DATABASE_FILE).exists()):
        async with open_database(root, settings) as database:
            first = await database.write(waking.send_signal, settings, tenant, key, payload)
    if not is_stored or (asyncio.get_running_loop(), loaded) in _in_memory:
        first &= await (await current_parts()).get(Waits).signal(tenant, key, payload)
    return first


async def current_parts() -> Parts:
    """The server's if it runs on this event loop, and otherwise one that leaves no files."""
    loop = asyncio.get_running_loop()
    if Server.current and Server.current.loop is loop:
        return await Server.current.parts()
    key = loop, current_project()

    @asynccontextmanager
    async def in_memory() -> AsyncIterator[Runtime]:
        try:
            async with assembly.build(key[1], memory_database(), Host()).running(False) as runtime:
                yield runtime
        finally:
            _in_memory.pop(key, None)

    return await _in_memory.setdefault(key, OpenRuntime(in_memory)).parts()
