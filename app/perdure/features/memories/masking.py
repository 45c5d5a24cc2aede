"""Keeping the values of people's vault secrets out of their memories."""

import asyncio
import re
from collections.abc import Callable, Collection, Iterable, Sequence

import sqlalchemy as sa

from perdure.cluster.runtime import Runtime
from perdure.core.errors import NotFound
from perdure.core.identity import User
from perdure.core.masking import Mask
from perdure.core.secrets import SHORTEST
from perdure.features.memories import store
from perdure.features.memories.instructions import Instructions
from perdure.features.vault.secrets import Secrets
from perdure.store.tables import Row

SWEEP_SECONDS = 3600

Masker = Callable[[str], str]


def _masker(secrets: Sequence[tuple[str, str]]) -> Masker:
    """It leaves its own markers alone, since a text is masked on its way in and on its way out."""
    if not secrets:
        return str
    mask, names = Mask(secrets), "|".join(re.escape(name) for name, _ in secrets)
    marker = re.compile(rf"(\[secret (?:{names})])")
    return lambda text: "".join(
        piece if index % 2 else mask.text(piece) for index, piece in enumerate(marker.split(text))
    )


async def _opened(runtime: Runtime, rows: Iterable[Row]) -> list[tuple[str, str]]:
    vault = runtime.service(Secrets).vault
    return [(row.name, value) for row in rows if (value := await vault.open(row)) is not None]


async def masker_of(runtime: Runtime, tenant: str, owners: Collection[str]) -> Masker:
    """For all these people's secrets, whichever agents they are assigned to."""
    if not (owners and runtime.service(Secrets).vault.has_key):
        return str
    rows = await runtime.database.read(store.secrets_of, tenant, owners)
    return _masker(await _opened(runtime, rows))


async def masked_texts(runtime: Runtime, memories: Sequence[Row]) -> dict[str, str]:
    """By id, each without its owner's secrets."""
    texts: dict[str, str] = {}
    for tenant, owner in {(row.tenant, row.owner) for row in memories}:
        masked = await masker_of(runtime, tenant, [owner])
        texts |= {row.id: masked(row.text) for row in memories if row.owner == owner}
    return texts


async def mask_stored(runtime: Runtime, owner: User) -> None:
    """Rewrite those of a person's memories that were stored before a secret that they hold."""
    database = runtime.database
    rows = await database.read(store.secrets_of, owner.tenant, [owner.id])
    secrets = await _opened(runtime, rows)
    # A short value can be an ordinary word, and rewriting is for good. Reading masks it too.
    masked = _masker([secret for secret in secrets if len(secret[1].strip()) >= SHORTEST])
    after = 0
    while secrets and (page := await database.read(store.of_owner, owner, after)):
        for memory in await asyncio.to_thread(_holding_secrets, page, masked):
            await database.write(_rewrite, runtime, owner, memory, masked)
        if len(secrets) == len(rows):  # Or the rest are looked for once their key is back.
            await database.write(store.mark_masked, page, max(row.updated_at for row in rows))
        after = page[-1].key


def _holding_secrets(memories: Sequence[Row], masked: Masker) -> list[Row]:
    return [memory for memory in memories if masked(memory.text) != memory.text]


def _rewrite(db: sa.Connection, runtime: Runtime, owner: User, seen: Row, masked: Masker) -> None:
    instructions = Instructions(db, runtime, owner, seen.agent, lock=True)
    try:
        memory = store.get(db, store.Reach(owner, seen.agent), seen.id)
    except NotFound:
        return
    if (text := masked(memory.text)) != memory.text:
        instructions.redact(memory, text)


def keep_masking(runtime: Runtime) -> None:
    """For what an earlier release stored, and for a secret whose saving a crash cut short."""

    async def mask_memories() -> None:
        if runtime.service(Secrets).vault.has_key:
            for row in await runtime.database.read(store.owners_to_mask):
                await mask_stored(runtime, User(row.owner, row.tenant))

    runtime.every(SWEEP_SECONDS, mask_memories)
