"""The tools' own ledger: a file with a line for each effect, and for each approval before it."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple

LEDGER, SECONDS = "PROOF_LEDGER", "PROOF_EFFECT_SECONDS"  # Variables.


class Effect(NamedTuple):
    name: str
    to: str  # It starts with its tenant and a dot.
    key: str


async def _undisturbed(effect: Callable[[], None]) -> None:
    effect()
    await asyncio.sleep(float(os.environ[SECONDS]))


around_effect: Callable[[Callable[[], None]], Awaitable[None]] = _undisturbed


async def act(name: str, to: str, idempotency_key: str) -> str:
    await around_effect(lambda: write(Path(os.environ[LEDGER]), Effect(name, to, idempotency_key)))
    return f"{name} {to}: done"


def write(ledger: Path, effect: Effect) -> None:
    with ledger.open("a") as file:
        file.write(json.dumps(effect) + "\n")


def read(ledger: Path, tenant: str) -> list[Effect]:
    lines = (line for line in ledger.read_text().splitlines() if f'"{tenant}.' in line)
    return [Effect(*json.loads(line)) for line in lines]
