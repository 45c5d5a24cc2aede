"""Keeping the values of a person's secrets out of what an agent learns from them."""

import re
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from perdure.core.identity import User
from perdure.core.masking import Mask
from perdure.core.secrets import SHORTEST
from perdure.features.vault import store
from perdure.features.vault.sealing import Sealer
from perdure.features.vault.store import SecretRow
from perdure.run.facts import Facts
from perdure.store.database import Database

Masker = Callable[[str], str]


@dataclass(frozen=True, slots=True)
class Redaction:
    """For rewriting what was stored before a secret that it holds."""

    masked: Masker
    # When the newest secret was saved. None if one cannot be opened, and is yet to be looked for.
    through: int | None


class SecretMasks:
    """They cover all of a person's secrets, whichever agents those are assigned to."""

    def __init__(self, database: Database, sealer: Sealer) -> None:
        self._database, self._sealer = database, sealer
        self._listeners: list[Callable[[User], Awaitable[object]]] = []

    async def of(self, tenant: str, owners: Collection[str]) -> Masker:
        return _masker(await self._opened(await self._rows(tenant, owners)))

    async def of_each(self, tenant: str, owners: Iterable[str]) -> dict[str, Masker]:
        return {owner: await self.of(tenant, [owner]) for owner in set(owners)}

    async def of_run(self, run: Facts) -> Masker:
        """Also for the secrets that others lend to it."""
        own = await self.of(run.user.tenant, [run.user.id])
        return lambda text: own(run.secrets.masked(text))

    async def redaction(self, owner: User) -> Redaction | None:
        """None for a person with no secret that can be opened."""
        rows = await self._rows(owner.tenant, [owner.id])
        if not (secrets := await self._opened(rows)):
            return None
        # A short value can be an ordinary word, and rewriting is for good. Reading masks it too.
        masked = _masker([secret for secret in secrets if len(secret[1].strip()) >= SHORTEST])
        newest = max(row.updated_at for row in rows)
        return Redaction(masked, newest if len(secrets) == len(rows) else None)

    def when_saved(self, listener: Callable[[User], Awaitable[object]]) -> None:
        """It is called with the owner of a new value, before their request is answered."""
        self._listeners.append(listener)

    async def announce_saved(self, owner: User) -> None:
        for listener in self._listeners:
            await listener(owner)

    async def _rows(self, tenant: str, owners: Collection[str]) -> list[SecretRow]:
        if not (owners and self._sealer.has_key):
            return []
        return await self._database.read(store.of_owners, tenant, owners)

    async def _opened(self, rows: Iterable[SecretRow]) -> list[tuple[str, str]]:
        return [
            (row.name, value) for row in rows if (value := await self._sealer.open(row)) is not None
        ]


def _masker(secrets: Sequence[tuple[str, str]]) -> Masker:
    """It leaves its own markers alone, since a text is masked on its way in and on its way out."""
    if not secrets:
        return str
    mask, names = Mask(secrets), "|".join(re.escape(name) for name, _ in secrets)
    marker = re.compile(rf"(\[secret (?:{names})])")
    return lambda text: "".join(
        piece if index % 2 else mask.text(piece) for index, piece in enumerate(marker.split(text))
    )
