"""Keeping secrets out of memories."""

import asyncio
import re
from collections.abc import Sequence

import sqlalchemy as sa

from perdure.core.chores import Chores
from perdure.core.errors import InvalidRequest, NotFound, TooLarge
from perdure.core.host import Environ
from perdure.core.identity import User
from perdure.core.secrets import secret_settings, secret_values, without_secrets
from perdure.core.settings import Settings
from perdure.features.memories import store
from perdure.features.memories.instructions import InstructionsOpener
from perdure.features.memories.store import MemoryRow
from perdure.features.vault.masking import Masker, SecretMasks
from perdure.store.database import Database

MAX_TEXT = 2000
MARKER = re.compile(r"\[secret [\w.-]{1,100}]")
SWEEP_SECONDS = 3600


class SecretScreen:
    def __init__(
        self,
        settings: Settings,
        environ: Environ,
        database: Database,
        masks: SecretMasks,
        instructions: InstructionsOpener,
    ) -> None:
        self._database, self._masks, self._instructions = database, masks, instructions
        self._servers_secrets = [*secret_values(environ), *secret_settings(settings)]

    def checked(self, text: str, masked: Masker) -> str:
        """A secret of the vault is masked. Any other is refused, since its extent is a guess."""
        if not (text := text.strip()):
            raise InvalidRequest("text: must not be empty.")
        if len(text) > MAX_TEXT:
            raise TooLarge(f"text: the limit is {MAX_TEXT:,} characters.")
        text = masked(text)
        rest = MARKER.sub("[secret]", text)
        if without_secrets(rest, self._servers_secrets) != rest:
            message = "text: this looks like a secret, and is not remembered."
            raise InvalidRequest(f"{message} Secrets go in the vault.", code="looks_like_secret")
        return text

    async def texts(self, tenant: str, memories: Sequence[MemoryRow]) -> dict[str, str]:
        """By id, each without its owner's secrets."""
        maskers = await self._masks.of_each(tenant, (row.owner for row in memories))
        return {row.id: maskers[row.owner](row.text) for row in memories}

    async def mask_stored(self, owner: User) -> None:
        """Rewrite those of a person's memories that were stored before a secret that they hold."""
        database, redaction, after = self._database, await self._masks.redaction(owner), 0
        while redaction and (page := await database.read(store.of_owner, owner, after)):
            for memory in await asyncio.to_thread(_holding_secrets, page, redaction.masked):
                await database.write(self._rewrite, owner, memory, redaction.masked)
            if redaction.through is not None:
                await database.write(store.mark_masked, page, redaction.through)
            after = page[-1].key

    async def sweep(self) -> None:
        """For what an earlier release stored, and for a secret whose saving a crash cut short."""
        for owner in await self._database.read(store.owners_to_mask):
            await self.mask_stored(owner)

    def _rewrite(self, db: sa.Connection, owner: User, seen: MemoryRow, masked: Masker) -> None:
        instructions = self._instructions.open(db, owner, seen.agent, lock=True)
        try:
            memory = store.get(db, store.Reach(owner, seen.agent), seen.id)
        except NotFound:
            return
        if (text := masked(memory.text)) != memory.text:
            instructions.redact(memory, text)


def _holding_secrets(memories: Sequence[MemoryRow], masked: Masker) -> list[MemoryRow]:
    return [memory for memory in memories if masked(memory.text) != memory.text]


def keep_masking(chores: Chores, masks: SecretMasks, screen: SecretScreen) -> None:
    masks.when_saved(screen.mask_stored)
    chores.every(SWEEP_SECONDS, screen.sweep)
