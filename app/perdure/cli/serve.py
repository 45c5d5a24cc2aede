"""`perdure serve` and `perdure dev`."""

import gc
import logging
import os
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from perdure.cli import logs
from perdure.cli.project import enter, prepare_for_workers
from perdure.core.errors import ConfigError, PerdureError
from perdure.core.settings import Settings
from perdure.core.values import Json
from perdure.project.settings import load_settings

logger = logging.getLogger("perdure")

ROOT, DEBUG = "_PERDURE_ROOT", "_PERDURE_DEBUG"  # How a worker process learns what to serve.
GC_ALLOCATIONS = 20_000
DEV_STALL_SECONDS = 1
WATCHED = ["*.py", "*.md", "*.markdown", "perdure.toml", "mcp.json", "config.json", ".env"]
KEEP_ALIVE_SECONDS = 75  # Longer than a load balancer's, which would otherwise reuse a closed one.


def serve(root: Path, host: str, port: int, workers: int = 1, dev: bool = False) -> None:
    from perdure.web.callers import is_loopback

    settings = load_settings(root)
    if settings.auth == "none" and not is_loopback(host):
        raise ConfigError(
            f'With auth = "none" only localhost is served. To listen on {host}, set auth = "keys".'
        )
    url = settings.database_url.get_secret_value() if settings.database_url else ""
    if workers > 1 and not url.startswith("postgres"):
        raise ConfigError(
            "SQLite serves one process. For more workers, set database_url to Postgres."
        )
    os.environ |= {ROOT: str(root), DEBUG: "1" if dev else ""}
    prepare_for_workers()
    uvicorn.run(
        f"{__name__}:worker_app",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        root_path=settings.root_path.rstrip("/"),
        **(_reloading(root, settings) if dev else {}),
        log_config=logs.config(settings.log_format == "json"),
        access_log=dev,
        lifespan="on",
        ws="none",
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=round(settings.shutdown_grace_seconds) + 2,
    )


def _reloading(root: Path, settings: Settings) -> Json:
    """A file that an agent writes must not restart the server under it."""
    from perdure.store.database import data_folder
    from perdure.toolkit.execution import workspaces_folder

    workspaces = workspaces_folder(settings, root)
    ignored = [data_folder(root), workspaces, root / ".venv"]
    workspaces.mkdir(parents=True, exist_ok=True)  # Uvicorn ignores only folders that exist.
    watched = [root, *((root / path).resolve() for _, paths in settings.paths for path in paths)]
    return {
        "reload": True,
        "reload_dirs": [str(path) for path in watched if path.is_dir()],
        "reload_includes": WATCHED,
        "reload_excludes": [str(path) for path in ignored if path.is_dir()],
    }


def worker_app() -> ASGIApp:
    """The service, which reports a failure to start in one line."""
    gc.set_threshold(GC_ALLOCATIONS)  # Before the imports, which leave little to collect.
    from perdure import hosting
    from perdure.app import FEATURES, app_for
    from perdure.cluster.loop_watch import LoopWatch

    app: ASGIApp

    async def entry(scope: Scope, receive: Receive, send: Send) -> None:
        nonlocal app
        if scope["type"] == "lifespan":
            try:
                server = hosting.Server(FEATURES, enter(Path(os.environ[ROOT])))
                app = app_for(server, debug=bool(os.environ[DEBUG]))
                runtime = await server.runtime()
                if os.environ[DEBUG]:
                    runtime.parts.get(LoopWatch).warn_after_seconds = DEV_STALL_SECONDS
                if not (project := runtime.project).agents:
                    logger.warning("%s has no agents. `perdure init` makes one.", project.root)
                gc.freeze()  # What is loaded by now stays, and need not be scanned again.
            except PerdureError as error:
                await receive()
                await send({"type": "lifespan.startup.failed", "message": error.message})
                return
        await app(scope, receive, send)

    return entry
