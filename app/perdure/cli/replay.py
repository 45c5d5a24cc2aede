"""`perdure export` and `perdure replay`."""

import asyncio
from pathlib import Path

import typer

from perdure import process
from perdure.cli.project import choose, enter
from perdure.cli.storage import in_database
from perdure.core.errors import PerdureError
from perdure.core.identity import User
from perdure.project.settings import load_environ, load_settings
from perdure.replay.player import replay
from perdure.replay.recording import known_secrets, record
from perdure.store import runs


def export_run(run_id: str, tenant: str) -> None:
    root, operator = choose(), User("", tenant, admin=True)
    recording = in_database(root, lambda db: record(db, runs.get(db, operator, run_id)))
    typer.echo(recording.dump(known_secrets(load_settings(root), load_environ(root))), nl=False)


def replay_files(files: list[Path], real_tools: bool) -> int:
    loaded, status = process.load(enter()), 0
    for file in files:
        try:
            changes = asyncio.run(replay(loaded, file, real_tools))
        except PerdureError as error:
            typer.echo(f"FAILED {file}\n{error.message}")
            status = 1
        else:
            typer.echo(f"CHANGED {file}\n{changes}" if changes else f"ok {file}")
            status |= bool(changes)
    return status
