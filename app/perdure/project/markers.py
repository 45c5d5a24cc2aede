"""What makes a folder a project. It imports only `os`, which no project's file can hide."""

import os

MARKERS = ("perdure.toml", "agents", ".agents")


def is_project(folder: str | os.PathLike[str]) -> bool:
    return any(os.path.exists(os.path.join(folder, marker)) for marker in MARKERS)
