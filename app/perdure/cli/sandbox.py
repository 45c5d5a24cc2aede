"""`perdure sandbox`."""

import asyncio
import os
import signal
from pathlib import Path

import typer

from perdure.core.errors import ConfigError
from perdure.project.settings import load_settings
from perdure.toolkit.execution import workspaces_folder
from perdure.toolkit.execution.bubblewrap import check_unseen
from perdure.toolkit.execution.service import Sandbox


def serve_sandbox(root: Path, host: str, port: int) -> None:
    url = f"http://{host}:{port}"
    # The settings want a URL beside the token, and the sandbox needs nobody to tell it its own.
    os.environ["SANDBOX_URL"] = url
    settings = load_settings(root)
    assert settings.sandbox_auth_token
    workspaces = workspaces_folder(settings, root)
    check_unseen(root, workspaces)
    token = settings.sandbox_auth_token.get_secret_value()
    asyncio.run(_serve(Sandbox(token, workspaces, settings.sandbox_limits), host, port, url))


async def _serve(sandbox: Sandbox, host: str, port: int, url: str) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    try:
        runner = await sandbox.start(host, port)
    except OSError as error:
        raise ConfigError(f"The sandbox cannot listen at {url}: {error.strerror}.") from None
    typer.echo(f"The sandbox is ready at {url}")
    await stop.wait()
    await runner.cleanup()
