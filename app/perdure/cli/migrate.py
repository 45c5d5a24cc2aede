"""`perdure migrate`: make all that a server needs in its database, ahead of time."""

from pathlib import Path

import perdure.app  # noqa: F401  Its features declare their tables.
from perdure.cli.storage import storing_project
from perdure.cluster.queue import make_queue_schema
from perdure.core.errors import ConfigError
from perdure.store import privileges
from perdure.store.database import Postgres
from perdure.store.schema import VERSION_TABLE, all_tables, open_database


async def migrate_project(directory: Path | None, role: str | None) -> None:
    root, settings = storing_project(directory)
    async with open_database(root, settings) as database:
        if isinstance(database, Postgres):
            await make_queue_schema(database)
            if role:
                tables = [*all_tables().tables, VERSION_TABLE]
                await database.write(privileges.allow_to_serve, role, tables)
        elif role:
            raise ConfigError("--role is for Postgres, and this project's database is SQLite.")
