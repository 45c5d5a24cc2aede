"""Starting what is measured: the scripted model, Perdure and the peers, each with one worker."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.first_release import check_out
from benchmarks.load import Target
from tests.support import OUTSIDE_ENV, ROOT, Postgres, Server, free_port
from tests.support.system import wait_for_port

HERE = Path(__file__).parent
PEERS = ("pydantic_ai", "pydantic_ai_dbos", "agno", "langgraph")
RELEASES = ("perdure", "0.1.0")
RELAY = "relay"


@contextmanager
def model_server() -> Iterator[str]:
    """Yields its URL."""
    command = [sys.executable, HERE / "model_server.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


@contextmanager
def perdure_server(model_url: str, database_url: str, name: str = "perdure") -> Iterator[Server]:
    """Not yet started. It has API keys on, a rate that lets one user be many, and the defaults."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(HERE / "project", Path(scratch, "project"))
        provider = {"api": "openai-chat", "base_url": model_url, "model": "gpt-4o-mini"}
        server = Server(
            folder,
            env={} if name == "perdure" else {"PYTHONPATH": str(check_out(Path(scratch, name)))},
            database_url=database_url,
            auth="keys",
            max_runs_per_minute=10**6,
            providers={"scripted": provider},
        )
        try:
            yield server
        finally:
            server.close()


@contextmanager
def contestant(name: str, model_url: str, postgres: Postgres) -> Iterator[Target]:
    start = _perdure if name in RELEASES else _peer
    with start(name, model_url, postgres.create_database()) as (url, key, pid):
        yield Target(urlsplit(url), key, {"server": pid, "postgres": postgres.process.pid})


@contextmanager
def _perdure(name: str, model_url: str, database_url: str) -> Iterator[tuple[str, str, int]]:
    with perdure_server(model_url, database_url, name) as server:
        key = server.start().key("bench")
        yield f"{server.url}/api/agents/bench/ag-ui", key, server.process.pid


@contextmanager
def _peer(name: str, model_url: str, database_url: str) -> Iterator[tuple[str, str, int]]:
    port = free_port()
    command = [
        sys.executable if name == RELAY else install_peer(name),
        "-m",
        "uvicorn",
        f"{name}_server:app",
        "--port",
        str(port),
    ]
    command += ["--loop", "uvloop", "--http", "httptools", "--log-level", "warning"]
    env = {**os.environ, "MODEL_URL": model_url, "DATABASE_URL": database_url}

    with subprocess.Popen(command, cwd=HERE / "peers", env=env, stdout=sys.stderr) as process:
        try:
            wait_for_port(port, process)
            yield f"http://127.0.0.1:{port}/agui", "unused", process.pid
        finally:
            process.kill()


def install_peer(name: str) -> Path:
    """Returns the Python of the peer's own environment, which is made once."""
    pins, folder = HERE / "peers" / f"requirements-{name}.txt", ROOT / "build" / "peers" / name
    python, installed = folder / "bin" / "python", folder / "installed.txt"
    if not installed.exists() or installed.read_text() != pins.read_text():
        print(f"Installing {name}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        install = [python, "-m", "pip", "install", "--quiet", "--requirement", pins]
        subprocess.run(install, check=True, env=OUTSIDE_ENV)
        shutil.copy(pins, installed)
    return python
