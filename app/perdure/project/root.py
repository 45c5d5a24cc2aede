"""Where a project starts."""

import stat
from pathlib import Path

from perdure.core.errors import ConfigError
from perdure.project.markers import is_project


def find_root(directory: Path | None = None) -> Path:
    """The given folder, else the nearest one upward that looks like a project, else this one."""
    if directory is not None:
        if not directory.is_dir():
            raise ConfigError(f"{directory} is not a folder. `perdure init` makes a new project.")
        return directory.resolve()
    here = Path.cwd()
    for folder in (here, *here.parents):
        if folder.stat().st_mode & stat.S_IWOTH:  # Anyone could have put a project's code there.
            break
        if is_project(folder):
            return folder
    return here
