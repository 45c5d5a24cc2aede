"""0.1.0, taken from this repository's history."""

import subprocess
from pathlib import Path

from tests.support import ROOT

COMMIT = "d526f0b"


def check_out(folder: Path) -> Path:
    """Returns what to put first on PYTHONPATH."""
    archive = subprocess.check_output(["git", "archive", COMMIT, "app", "migrations"], cwd=ROOT)
    folder.mkdir()
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    (folder / "migrations").rename(folder / "app/perdure/migrations")
    return folder / "app"
