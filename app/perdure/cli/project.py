"""The project that a command works on."""

import os
from pathlib import Path

import typer

from perdure.core.agent import AgentDefinition
from perdure.project.catalog import Project
from perdure.project.markers import is_project
from perdure.project.root import find_root
from perdure.project.settings import export_dotenv

SAFE_PATH, UNTIL_STARTED = "PYTHONSAFEPATH", "until-the-worker-has-started"
PLAIN_ASSISTANT = AgentDefinition(
    id="assistant", system="You are a helpful assistant.", skills=False
)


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


def stand_in_if_empty(project: Project) -> None:
    """Outside a project there is still someone to talk to."""
    if not is_project(project.root):
        project.agents[PLAIN_ASSISTANT.id] = PLAIN_ASSISTANT
        message = "This is a plain assistant, with no tools. `perdure init` makes a project."
        typer.echo(message, err=True)


def prepare_for_workers() -> None:
    """A spawned Python looks in the current folder first, where `signal.py` would stop it."""
    os.environ.setdefault(SAFE_PATH, UNTIL_STARTED)
