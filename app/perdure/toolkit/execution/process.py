"""Supervising one process tree: its output, its deadline and its end."""

import asyncio
import contextlib
import os
import signal
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from pathlib import Path

import psutil

from perdure.core.errors import ToolError
from perdure.core.settings import MIB
from perdure.toolkit.execution.job import KILLED, TIMED_OUT, Job, JobResult

FLOOD_BYTES = 64 * MIB  # Past this, reading and discarding output is only wasted work.
DRAIN_SECONDS = 2
GAP_NOTE_BYTES = 64

# Gets the first process's id, and returns a reason when the job must be stopped.
Watchdog = Callable[[int], Awaitable[str]]


class Output:
    """The start and the end of a stream, since errors and summaries come last."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.kept = bytearray()
        self.size = 0

    def add(self, data: bytes) -> None:
        self.size += len(data)
        self.kept += data
        if (excess := len(self.kept) - self.limit) > 0:
            del self.kept[self.limit // 2 : self.limit // 2 + excess]

    def text(self) -> str:
        if self.size <= self.limit:
            return self.kept.decode(errors="replace")
        head, tail = self.kept[: self.limit // 2], self.kept[self.limit // 2 + GAP_NOTE_BYTES :]
        gap = f"\n[truncated: {self.size - len(head) - len(tail)} bytes left out]\n"
        return (head + gap.encode() + tail).decode(errors="replace")


class Supervisor(asyncio.SubprocessProtocol):
    """A protocol, because `Process.wait` also waits for background children to close the pipes."""

    def __init__(self, limit: int) -> None:
        self.streams = {1: Output(limit), 2: Output(limit)}
        self.over = asyncio.Event()
        self.drained = asyncio.Event()
        self.stopped: tuple[int, str] | None = None

    def stop(self, exit_code: int, reason: str) -> None:
        if not self.over.is_set():
            self.stopped = exit_code, reason
            self.over.set()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.streams[fd].add(data)
        if self.streams[fd].size > FLOOD_BYTES:
            self.stop(KILLED, f"it wrote more than {FLOOD_BYTES // MIB} MiB of output")

    def process_exited(self) -> None:
        self.over.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()

    def result(self, returncode: int) -> JobResult:
        stdout, stderr = self.streams[1].text(), self.streams[2].text()
        if self.stopped:
            exit_code, reason = self.stopped
            stderr = f"{stderr}\n[stopped: {reason}]".lstrip("\n")
            return JobResult(stdout, stderr, exit_code, stopped=True)
        return JobResult(stdout, stderr, returncode if returncode >= 0 else 128 - returncode)


async def supervise(
    job: Job,
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    watchdog: Watchdog | None = None,
) -> JobResult:
    loop = asyncio.get_running_loop()
    try:
        transport, supervisor = await loop.subprocess_exec(
            lambda: Supervisor(job.max_output),
            *argv,
            cwd=cwd,
            env=dict(env),
            stdin=asyncio.subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError as error:
        exit_code = 127 if isinstance(error, FileNotFoundError) else 126
        return JobResult("", f"{argv[0]}: {error.strerror}", exit_code)

    async def watch(watchdog: Watchdog) -> None:
        supervisor.stop(KILLED, await watchdog(transport.get_pid()))

    watching = asyncio.create_task(watch(watchdog)) if watchdog else None
    late = f"it timed out after {job.timeout:g} s"
    deadline = loop.call_later(job.timeout, supervisor.stop, TIMED_OUT, late)
    try:
        await supervisor.over.wait()
    finally:
        deadline.cancel()
        if watching:
            watching.cancel()
        _kill_tree(transport.get_pid(), alive=transport.get_returncode() is None)
        with contextlib.closing(transport), contextlib.suppress(TimeoutError):
            await asyncio.wait_for(supervisor.drained.wait(), DRAIN_SECONDS)
    return supervisor.result(transport.get_returncode() or 0)


def descendants(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def _kill_tree(pid: int, *, alive: bool) -> None:
    # The group holds the orphans, and the tree holds those that made a group of their own.
    tree = descendants(pid) if alive else []
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
    for process in tree:
        with contextlib.suppress(psutil.Error):
            process.kill()


@contextlib.asynccontextmanager
async def unpacked(files: Mapping[str, bytes]) -> AsyncIterator[Path]:
    """A temporary folder that holds a job's files."""
    folder = tempfile.TemporaryDirectory(prefix="perdure-job-", ignore_cleanup_errors=True)

    def write() -> None:
        for name, content in files.items():
            path = Path(folder.name, name)
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
                path.chmod(0o700)
            except OSError as error:
                raise ToolError(f"Cannot write the job's file {name}: {error.strerror}.") from None

    try:
        await asyncio.to_thread(write)
        yield Path(folder.name)
    finally:
        await asyncio.to_thread(folder.cleanup)
