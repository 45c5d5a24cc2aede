"""Converting in a child process, so that a file can cost no more than its caps."""

import asyncio
import base64
import json
import signal
import sys
from asyncio.subprocess import PIPE, Process
from contextlib import suppress

from perdure.core.errors import Unavailable
from perdure.features.context_files.reading.kinds import Kind
from perdure.features.context_files.reading.passages import Converted, Passage
from perdure.features.context_files.reading.sections import Unreadable

CHILD = "perdure.features.context_files.reading.child"
MAX_SECONDS = 60
MAX_MEMORY = 2**30
WATCH_SECONDS = 0.1
IDLE_SECONDS = 10
CRASHES = (-signal.SIGSEGV, -signal.SIGABRT, -signal.SIGBUS, -signal.SIGILL, -signal.SIGFPE)


class Converter:
    """One file at a time. The child starts with the first, and leaves when no more come."""

    def __init__(self) -> None:
        self._child: Process | None = None
        self._turn = asyncio.Lock()
        self._idle: asyncio.TimerHandle | None = None

    async def convert(self, kind: Kind, data: bytes) -> Converted:
        """Raises Unreadable for the file's fault, and Unavailable for any other."""
        async with self._turn:
            if self._idle:
                self._idle.cancel()
            if self._child is None or self._child.returncode is not None:
                # -P keeps a project's modules from shadowing ours. Its own session spares it ^C.
                self._child = await asyncio.create_subprocess_exec(
                    sys.executable,
                    "-P",
                    "-m",
                    CHILD,
                    stdin=PIPE,
                    stdout=PIPE,
                    start_new_session=True,
                )
            try:
                answer = await _within_memory(self._child, kind, data)
            except BaseException:
                await self.aclose()
                raise
            self._idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._dismiss)
        return _parsed(answer) if len(answer) < 2**16 else await asyncio.to_thread(_parsed, answer)

    def _dismiss(self) -> None:
        child, self._child = self._child, None
        if child and child.stdin:
            child.stdin.close()

    async def aclose(self) -> None:
        if child := self._child:
            self._dismiss()
            with suppress(ProcessLookupError):
                child.kill()
            await child.communicate()


async def _within_memory(child: Process, kind: Kind, data: bytes) -> bytes:
    """Watched from here, since not every system enforces a limit on a process's memory."""
    import psutil

    asking = asyncio.create_task(_ask(child, kind, data))
    try:
        while not (await asyncio.wait([asking], timeout=WATCH_SECONDS))[0]:
            with suppress(psutil.NoSuchProcess):
                if psutil.Process(child.pid).memory_info().rss > MAX_MEMORY:
                    raise Unreadable(f"Reading it takes over {MAX_MEMORY >> 20} MiB. Split it.")
        return asking.result()
    finally:
        asking.cancel()
        await asyncio.wait([asking])


async def _ask(child: Process, kind: Kind, data: bytes) -> bytes:
    assert child.stdin and child.stdout
    with suppress(ConnectionError, asyncio.IncompleteReadError):
        child.stdin.writelines([f"{kind} {len(data)} {MAX_SECONDS}\n".encode(), data])
        await child.stdin.drain()
        return await child.stdout.readexactly(int(await child.stdout.readuntil()))
    status = await child.wait()
    if status == -signal.SIGALRM:
        raise Unreadable(f"Reading it takes over {MAX_SECONDS} seconds. Split it.")
    if status in CRASHES:
        raise Unreadable("It is broken. Save it again.")
    raise Unavailable(f"The process that reads files ended with the status {status}.")


def _parsed(body: bytes) -> Converted:
    answer = json.loads(body)
    if "unreadable" in answer:
        raise Unreadable(answer["unreadable"])
    passages = [Passage(a, h, text, base64.b64decode(b)) for a, h, text, b in answer["passages"]]
    return Converted(**answer | {"passages": passages})
