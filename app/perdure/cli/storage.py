"""Commands that work on a project's database, whether or not a server is using it."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa

from perdure.project.root import find_root
from perdure.project.settings import load_settings
from perdure.store.schema import open_database

T = TypeVar("T")


def in_database(directory: Path | None, query: Callable[[sa.Connection], T]) -> T:
    """Opening it brings it to the current format."""
    root = find_root(directory)

    async def transact() -> T:
        async with open_database(root, load_settings(root)) as database:
            return await database.write(query)

    return asyncio.run(transact())
