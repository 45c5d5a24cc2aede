"""A job on this machine under bubblewrap. It keeps the network and the machine's programs, writes
only to its own folders, and sees neither the server's process nor its secrets."""

import asyncio
import functools
import logging
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import replace
from enum import IntEnum
from pathlib import Path

from perdure.core.errors import ToolError
from perdure.core.values import new_id
from perdure.toolkit.execution.job import Job, JobResult
from perdure.toolkit.execution.local import environment
from perdure.toolkit.execution.process import supervise, unpacked
from perdure.toolkit.execution.server_files import (
    ServerFiles,
    is_virtualenv,
    named_as_secrets,
    python_folders,
    workspaces_folder,
)

log = logging.getLogger("perdure")

PROBE_SECONDS = 30
APART = ("--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL")
MACHINE = ("--die-with-parent", "--ro-bind", "/", "/")
KERNEL = ("--proc", "/proc", "--dev", "/dev")
# These hold the sockets of Docker, systemd and Postgres, which a read-only mount leaves usable.
SCRATCH = ("/tmp", "/var/tmp", "/run")
CACHES = {"TMPDIR": "/tmp", "XDG_CACHE_HOME": "/tmp/.cache", "npm_config_cache": "/tmp/.npm"}
EXEC = ("/bin/sh", "-c", 'exec "$@"', "sh")  # For the shell's code when a program is missing.


class Access(IntEnum):
    """Where a path is given two, the later one holds."""

    SHOWN = 1
    SCRATCH = 2
    WRITABLE = 3
    LOCKED = 4
    HIDDEN = 5


@functools.cache
def working_bubblewrap() -> str | None:
    """Its path. A trial that hangs proves nothing, so it raises and is made again next time."""
    problem = "it is not installed"
    if bwrap := shutil.which("bwrap"):
        argv = [bwrap, *APART, *MACHINE, *KERNEL, "--", *EXEC, "true"]
        try:
            trial = subprocess.run(argv, capture_output=True, timeout=PROBE_SECONDS, check=False)
        except (subprocess.TimeoutExpired, OSError):
            raise ToolError("Bubblewrap did not answer, so nothing was run.") from None
        if trial.returncode == 0:
            return bwrap
        problem = trial.stderr.decode(errors="replace").strip()
    log.warning("Scripts and commands run unconfined, as bubblewrap does not work: %s", problem)
    return None


async def run_confined(
    bwrap: str, job: Job, server: ServerFiles, terminal_folder: Path | None
) -> JobResult:
    definitions = await asyncio.to_thread(_definitions_in, job.workspace, server)
    async with unpacked(job.files) as files:
        env = environment(job, files) | CACHES
        programs = [os.path.realpath(folder) for folder in env["PATH"].split(os.pathsep)]
        env["PATH"] = os.pathsep.join(programs)
        view = await asyncio.to_thread(_view, job, files, server, terminal_folder, programs)
        argv = [bwrap, *APART, *MACHINE, *_mounts(view), *KERNEL]
        argv += ["--chdir", str(job.workspace or files), "--", *EXEC, *job.argv]
        try:
            result = await supervise(job, argv, Path("/"), env)
        finally:
            notes = _set_aside_new(definitions)
    return replace(result, stderr="\n".join(filter(None, [result.stderr, *notes])))


def _view(
    job: Job, files: Path, server: ServerFiles, terminal_folder: Path | None, programs: list[str]
) -> dict[Path, Access]:
    """What differs from the machine's read-only files, by real path."""
    view: dict[Path, Access] = {}

    def give(access: Access, *paths: str | Path) -> list[Path]:
        found = [Path(os.path.realpath(path)) for path in paths if os.path.exists(path)]
        view.update({real: max(access, view.get(real, access)) for real in found})
        return found

    workspaces = workspaces_folder(server.settings, server.root)
    folders = {server.root, terminal_folder or server.root}
    scratch = give(Access.SCRATCH, *SCRATCH)
    give(Access.WRITABLE, files)
    secrets = [path for path in server.secrets() if not is_virtualenv(path)]
    fixed = give(Access.HIDDEN, workspaces, *secrets, *server.settings_with_secrets())
    named = (path for folder in folders for path in named_as_secrets(folder, workspaces))
    give(Access.HIDDEN, *(path for path in named if not is_virtualenv(path)))
    definitions = give(Access.LOCKED, *server.definitions())
    needed: list[str | Path] = [*folders, *python_folders(), *sys.path, *programs]
    needed.append("/etc/resolv.conf")
    if own := job.workspace:
        among_definitions = any(map(own.is_relative_to, definitions)) and own.parent != workspaces
        give(Access.LOCKED if among_definitions else Access.WRITABLE, own)
        fixed += give(Access.LOCKED, *(each for each in python_folders() if own in each.parents))
        # A mount cannot be renamed, so nothing above a guarded file can carry it out of its place.
        above = {f for path in [*fixed, *definitions] for f in path.parents if own in f.parents}
        give(Access.WRITABLE, *(f for f in above if _access(view, f) is Access.WRITABLE))
    for path in sorted(Path(os.path.realpath(each)) for each in needed):
        if _access(view, path) is Access.SCRATCH and path not in scratch:
            give(Access.SHOWN, path)
    # What lies in an emptied folder is out of sight already, and a mount would bring it back.
    return {
        path: access
        for path, access in view.items()
        if access < Access.LOCKED
        or _access(view, path.parent) is not Access.HIDDEN
        or path == job.workspace
    }


def _access(view: Mapping[Path, Access], path: Path) -> Access:
    return next((view[each] for each in (path, *path.parents) if each in view), Access.SHOWN)


def _mounts(view: Mapping[Path, Access]) -> list[str]:
    mounts, last = list[str](), list[str]()
    for path, access in sorted(view.items()):  # A folder comes before what it holds.
        name = str(path)
        if access is Access.SCRATCH:
            mounts += ["--tmpfs", name]
        elif access is not Access.HIDDEN:
            mounts += ["--bind" if access is Access.WRITABLE else "--ro-bind", name, name]
        elif path.is_dir():
            mounts += ["--tmpfs", name]
            last += ["--remount-ro", name]  # Once the job's own workspace has its place in it.
        else:
            mounts += ["--ro-bind", os.devnull, name]  # A device cannot be opened on this mount.
    return mounts + last


def _definitions_in(workspace: Path | None, server: ServerFiles) -> dict[Path, str | None]:
    """Where each one leads, for those that the job could make or replace."""
    places = (Path(os.path.realpath(path.parent), path.name) for path in server.definitions())
    return {path: _target(path) for path in places if workspace in path.parents}


def _target(path: Path) -> str | None:
    return os.path.realpath(path) if os.path.exists(path) else None


def _set_aside_new(definitions: Mapping[Path, str | None]) -> list[str]:
    """A mount can guard neither a link nor a name that is not there yet."""
    notes = []
    for path, before in definitions.items():
        if _target(path) not in (before, None) and not (is_virtualenv(path) and path.match(".env")):
            aside = path.rename(f"{path}.refused-{new_id()[-8:]}")
            notes.append(f"[{path.name} would change what Perdure runs, so it is now {aside.name}]")
    return notes
