"""Sealing and opening secrets, under keys that can be rotated."""

import asyncio
import logging
from typing import TYPE_CHECKING

import sqlalchemy as sa

from perdure.core.chores import Chores
from perdure.core.errors import Unavailable
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.features.vault import store as vault
from perdure.features.vault.sealed_values import Sealed
from perdure.project.catalog import Project
from perdure.store.database import DATA_FOLDER, Database, data_folder

if TYPE_CHECKING:
    from perdure.access.keyring import Keyring

logger = logging.getLogger("perdure")

KEY_FILE = "vault.key"
ROTATION_SECONDS = 60  # A replica that has not yet been restarted still seals with the old key.


class Sealer:
    def __init__(self, project: Project, settings: Settings, database: Database) -> None:
        self._root, self._database = project.root, database
        self._given = settings.vault_keys
        self._file = project.root / DATA_FOLDER / KEY_FILE
        # Without a key nothing can be stored or opened, so runs need not ask.
        self.has_key = bool(self._given) or (not database.shared and self._file.exists())
        self._keyring: Keyring | None = None
        self._lock = asyncio.Lock()
        self._reported: dict[str, int] = {}

    async def _keys(self) -> "Keyring":
        async with self._lock:
            self._keyring = self._keyring or await asyncio.to_thread(self._read_keys)
        self.has_key = True
        return self._keyring

    def _read_keys(self) -> "Keyring":
        from perdure.access.keyring import Keyring, make_key_file

        if not (self._given or self._file.exists()):
            make_key_file(data_folder(self._root) / KEY_FILE)
        made = self._file.read_text().split() if self._file.exists() else []
        return Keyring([*self._given, *made])

    async def seal(self, user: User, name: str, value: str) -> tuple[str, str]:
        if self._database.shared and not self._given:
            message = "On Postgres the vault needs vault_key set, the same on every replica."
            raise Unavailable(message, code="vault_key_missing")
        return (await self._keys()).seal(value, [user.tenant, user.id, name])

    async def open(self, row: Sealed) -> str | None:
        return (await self._keys()).open(row.key_id, row.sealed, [row.tenant, row.owner, row.name])

    async def rotate(self) -> None:
        """Move every secret to the first key, and report those that no key opens."""
        counts = await self._database.read(vault.count_by_key)
        if counts == self._reported:
            return
        ids = (await self._keys()).ids if self.has_key else []
        if lost := sum(count for key_id, count in counts.items() if key_id not in ids):
            logger.error("%d secrets cannot be opened: add their key to vault_key.", lost)
        if older := counts.keys() & ids[1:]:
            for table in vault.SEALED_TABLES:
                await self._reseal(table, older)
            logger.info(
                "Moved %d secrets to the first vault_key.", sum(map(counts.__getitem__, older))
            )
        else:
            self._reported = counts

    async def _reseal(self, table: sa.Table, key_ids: set[str]) -> None:
        after = 0
        while rows := await self._database.read(vault.sealed_with, table, key_ids, after):
            changes = [
                (row, await self.seal(User(row.owner, row.tenant), row.name, value))
                for row in rows
                if (value := await self.open(row)) is not None
            ]
            await self._database.write(vault.reseal, table, changes)
            after = rows[-1].key


def keep_rotating(chores: Chores, sealer: Sealer) -> None:
    chores.every(ROTATION_SECONDS, sealer.rotate)
