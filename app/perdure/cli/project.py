"""The project that a command works on."""

import os
from pathlib import Path

import typer

from perdure.project.markers import is_project
from perdure.project.root import find_root
from perdure.project.settings import export_dotenv

SAFE_PATH, UNTIL_STARTED = "PYTHONSAFEPATH", "until-the-worker-has-started"


def choose(directory: Path | None = None) -> Path:
    """Its root. One that had to be looked for is named, on standard error."""
    root = find_root(directory)
    if directory is None:
        aside = "" if is_project(root) else " (the current folder, since none was found)"
        typer.echo(f"Project: {root}{aside}", err=True)
    return root


def enter(directory: Path | None = None) -> Path:
    """Its root, with its `.env` in this process's environment."""
    if os.environ.get(SAFE_PATH) == UNTIL_STARTED:  # A tool's own scripts import their siblings.
        del os.environ[SAFE_PATH]
    export_dotenv(root := choose(directory))
    return root


def prepare_for_workers() -> None:
    """A spawned Python looks in the current folder first, where `signal.py` would stop it."""
    os.environ.setdefault(SAFE_PATH, UNTIL_STARTED)
