"""Where a project starts."""

from pathlib import Path

from perdure.core.errors import ConfigError

MARKERS = ("perdure.toml", "agents", ".agents")


def find_root(directory: Path | None = None) -> Path:
    """The given folder, else the nearest one upward that looks like a project, else this one."""
    if directory is not None:
        if not directory.is_dir():
            raise ConfigError(f"{directory} is not a folder. `perdure init` makes a new project.")
        return directory.resolve()
    here = Path.cwd()
    return next(filter(is_project, (here, *here.parents)), here)


def is_project(folder: Path) -> bool:
    return any((folder / marker).exists() for marker in MARKERS)
