"""Programs, ports, the environment and waiting."""

import hashlib
import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest
from filelock import FileLock

ROOT = Path(__file__).parents[2]
TIMEOUT = float(os.environ.get("TEST_TIMEOUT", 60))  # Only a failing test waits this long.
OUTSIDE_ENV = dict(os.environ)

_PRIVATE = re.compile(
    r"(PERDURE|OPENAI|ANTHROPIC|GEMINI|GOOGLE|OLLAMA|SANDBOX|DBOS|OTEL)_.*|PG[A-Z]+"
    r"|.*_(API_KEY|PROXY)|CLOUD_ML_REGION",
    re.IGNORECASE,
)
_PACKAGES = {
    "bwrap": "bubblewrap",
    "nginx": "nginx-light",
    "node": "nodejs npm",
    "npm": "nodejs npm",
    "postgres": "postgresql",
}


def scrubbed(environment):
    return {name: value for name, value in environment.items() if not _PRIVATE.fullmatch(name)}


def find_program(program):
    # Debian keeps servers off an ordinary user's PATH.
    postgres = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [*os.get_exec_path(), "/usr/sbin", *map(str, postgres)]
    return shutil.which(program, path=os.pathsep.join(folders))


def need(program):
    """Return the program's path, or skip the test and say how to get it."""
    if path := find_program(program):
        return path
    package = _PACKAGES.get(program, program)
    pytest.skip(f"{program} is missing. On Debian or Ubuntu: sudo apt-get install {package}")


@cache
def npm_installed(package_file):
    """Install its dependencies once for this user, and return the folder."""
    version = hashlib.sha256(package_file.read_bytes()).hexdigest()[:12]
    caches = OUTSIDE_ENV.get("XDG_CACHE_HOME") or os.path.join(OUTSIDE_ENV["HOME"], ".cache")
    folder = Path(caches, "perdure-tests", f"npm-{version}")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "installed").exists():
            shutil.copy(package_file, folder)
            command = [need("npm"), "install", "--no-audit", "--no-fund", "--ignore-scripts"]
            subprocess.run(command, cwd=folder, env=OUTSIDE_ENV, check=True)
            (folder / "installed").touch()
    return folder


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def run(*command, cwd=None, env=None, timeout=2 * TIMEOUT):
    """Run a program that must succeed, and return what it printed."""
    done = subprocess.run(
        command, cwd=cwd, env=env, capture_output=True, text=True, timeout=timeout
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wait_for(condition, timeout=TIMEOUT):
    """Call `condition` until it gives something true, and return that."""
    __tracebackhide__ = True
    deadline, pause = time.monotonic() + timeout, 0.01
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Still {value!r} after {timeout} s.")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value


def wait_for_port(port, process):
    """Return once this process listens there."""

    def listening():
        assert process.poll() is None, f"{process.args[0]} exited; see its output."
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    wait_for(listening)


def has_feature(name):
    return (ROOT / "app/perdure/features" / name / "feature.py").exists()
