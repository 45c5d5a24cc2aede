"""What this process serves: its server, or else the runtime in memory that Python calls use."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path

from perdure import assembly
from perdure.app import FEATURES
from perdure.assembly import Loaded
from perdure.cluster.runtime import Runtime
from perdure.core.host import Host
from perdure.core.parts import Parts
from perdure.hosting import OpenRuntime, Server
from perdure.project.root import find_root
from perdure.store.schema import memory_database
from perdure.web.gateway import Gateway

_in_memory: dict[tuple[asyncio.AbstractEventLoop, Loaded], OpenRuntime] = {}


def load(root: Path) -> Loaded:
    return assembly.load(root, FEATURES)


_load_once = cache(load)


def current_project() -> Loaded:
    return Server.current.loaded if Server.current else _load_once(find_root())


def server() -> Server:
    return Server.current or Server(FEATURES)


@asynccontextmanager
async def terminal_gateway() -> AsyncIterator[Gateway]:
    """For a command: it stores nothing, and its tools work in the current folder."""
    runtime = assembly.build(current_project(), memory_database(), Host(terminal_folder=Path.cwd()))
    async with runtime.running(durable=False):
        yield runtime.parts.get(Gateway)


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
