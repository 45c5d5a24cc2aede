"""Commands that work on a project's database, whether or not a server is using it."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa

from perdure.cli.project import choose
from perdure.core.errors import ConfigError
from perdure.core.settings import Settings
from perdure.project.markers import is_project
from perdure.project.settings import load_settings
from perdure.store.database import DATA_FOLDER
from perdure.store.schema import open_database

T = TypeVar("T")


def storing_project(directory: Path | None) -> tuple[Path, Settings]:
    """A project that has a database, or whose database may be made."""
    root = choose(directory)
    settings = load_settings(root)
    if not (settings.database_url or is_project(root) or (root / DATA_FOLDER).is_dir()):
        raise ConfigError(f"There is no project in {root}. Run this in one, or set database_url.")
    return root, settings


def in_database(directory: Path | None, query: Callable[[sa.Connection], T]) -> T:
    """Opening it brings it to the current format."""
    root, settings = storing_project(directory)

    async def transact() -> T:
        async with open_database(root, settings) as database:
            return await database.write(query)

    return asyncio.run(transact())
