"""Keeping the values of people's vault secrets out of the skills learned from them."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from perdure.core.chores import Chores
from perdure.core.identity import User
from perdure.core.values import now_ms
from perdure.features.skills import store
from perdure.features.skills.store import SkillRow, SkillSummary
from perdure.features.vault.masking import Masker, SecretMasks
from perdure.store.database import Database

R = TypeVar("R", bound=SkillSummary)

SWEEP_SECONDS = 3600


class SkillMasks:
    def __init__(self, database: Database, masks: SecretMasks) -> None:
        self._database, self._masks = database, masks
        self._swept_through = 0

    async def shown(self, tenant: str, rows: Sequence[R]) -> list[R]:
        """Each learned one without its author's secrets."""
        maskers = await self._masks.of_each(tenant, (row.author for row in rows if row.agent))
        return [_masked(row, maskers[row.author]) if row.agent else row for row in rows]

    async def mask_stored(self, author: User) -> None:
        """Rewrite the versions that were stored before a secret that they hold."""
        database, redaction, after = self._database, await self._masks.redaction(author), 0
        while redaction and (page := await database.read(store.learned_from, author, after)):
            for row in await asyncio.to_thread(_changed, page, redaction.masked):
                await database.write(store.redact, row)
            after = page[-1].key

    async def sweep(self) -> None:
        """For what an earlier release stored, and for a secret whose saving a crash cut short."""
        began = now_ms()
        for author in await self._database.read(store.authors_with_secrets, self._swept_through):
            await self.mask_stored(author)
        self._swept_through = began - SWEEP_SECONDS * 1000  # Replicas' clocks may differ.


def _masked(row: R, masked: Masker) -> R:
    texts = {"description": masked(row.description)}
    if isinstance(row, SkillRow):
        texts["instructions"] = masked(row.instructions)
    return replace(row, **texts)  # type: ignore[arg-type]


def _changed(rows: Sequence[SkillRow], masked: Masker) -> list[SkillRow]:
    return [new for row in rows if (new := _masked(row, masked)) != row]


def keep_masking(chores: Chores, secrets: SecretMasks, skills: SkillMasks) -> None:
    secrets.when_saved(skills.mask_stored)
    chores.every(SWEEP_SECONDS, skills.sweep)
