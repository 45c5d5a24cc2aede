"""The project of a command that runs its code."""

from pathlib import Path

from perdure.project.root import find_root
from perdure.project.settings import export_dotenv


def enter(directory: Path | None = None) -> Path:
    """Its root, with its `.env` in this process's environment."""
    export_dotenv(root := find_root(directory))
    return root
