"""A job in the sandbox: no network, a private filesystem, and limits."""

import asyncio
import contextlib
import shutil
import sys
from functools import partial
from pathlib import Path

import psutil

from perdure.core.errors import ConfigError
from perdure.core.settings import MIB, SandboxLimits
from perdure.toolkit.execution.job import WORKSPACE_MOUNT, Job, JobResult
from perdure.toolkit.execution.process import descendants, supervise, unpacked

SAMPLE_SECONDS = 0.1
NOBODY = "65534"
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
VISIBLE = (*SYSTEM, sys.base_prefix, sys.prefix)


async def run_sandboxed(job: Job, limits: SandboxLimits) -> JobResult:
    async with unpacked(job.files) as files:
        argv = _command(job, files, limits)
        # Bubblewrap gets no variable of ours, since the job can read those of its process 1.
        return await supervise(job, argv, Path("/"), {}, partial(_watch_totals, limits))


async def check_confinement(limits: SandboxLimits) -> None:
    """Find out at startup, and not at the first job, that this host cannot confine one."""
    result = await run_sandboxed(Job(["true"]), limits)
    if result.exit_code:
        raise ConfigError(
            f"Bubblewrap cannot run a job here: {result.stderr.strip()}\n"
            "It needs unprivileged user namespaces. In a container, use the `security_opt` "
            "entries of the sandbox in docker-compose.yml."
        )


def check_unseen(*private: Path) -> None:
    for folder in private:
        for visible in VISIBLE:
            if folder.is_relative_to(Path(visible).resolve()):
                raise ConfigError(
                    f"{folder} is inside {visible}, which every job can read. "
                    "Keep the project and `workspace_dir` elsewhere."
                )


def _command(job: Job, files: Path, limits: SandboxLimits) -> list[str]:
    if not (bwrap := shutil.which("bwrap")):
        raise ConfigError("The sandbox needs Linux and bubblewrap: apt-get install bubblewrap")
    file_bytes = str(limits.file_mib * MIB)
    env = {
        "LANG": "C.UTF-8",
        **job.env,
        "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
        "HOME": "/tmp",
        "JOB_FILES": "/job",
    }
    argv = [bwrap, "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]
    argv += ["--uid", NOBODY, "--gid", NOBODY, "--hostname", "sandbox", "--die-with-parent"]
    argv += ["--proc", "/proc", "--dev", "/dev"]
    for scratch in ("/tmp", "/dev/shm"):
        argv += ["--size", file_bytes, "--tmpfs", scratch]
    for path in VISIBLE:
        argv += ["--ro-bind-try", path, path]
    argv += ["--bind", str(files), "/job"]
    if job.workspace:
        argv += ["--bind", str(job.workspace), WORKSPACE_MOUNT]
    argv += ["--chdir", WORKSPACE_MOUNT if job.workspace else "/job"]
    argv += ["--remount-ro", "/dev", "--remount-ro", "/"]
    for name, value in env.items():
        argv += ["--setenv", name, value]
    # Set inside the job's user namespace, the limit on processes counts this job alone.
    argv += ["--", "/usr/bin/prlimit", f"--nproc={limits.processes}", "--core=0"]
    argv += [f"--data={limits.memory_mib * MIB}", f"--fsize={file_bytes}"]
    return [*argv, "--", *job.argv]


async def _watch_totals(limits: SandboxLimits, pid: int) -> str:
    """The kernel limits each process's memory but not their sum, and lets root fork freely."""
    while True:
        await asyncio.sleep(SAMPLE_SECONDS)
        processes, memory = await asyncio.to_thread(_totals, pid)
        if processes > limits.processes:
            return f"it ran more than {limits.processes} processes"
        if memory > limits.memory_mib * MIB:
            return f"it used more than {limits.memory_mib} MiB of memory"


def _totals(pid: int) -> tuple[int, int]:
    processes, memory = descendants(pid), 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            memory += process.memory_info().rss
    return len(processes), memory
