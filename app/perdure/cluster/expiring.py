"""Noticing that questions have expired. Every replica looks, and one tells the host of each."""

from perdure.core.chores import Chores
from perdure.core.settings import Settings
from perdure.store import interrupts
from perdure.store.database import Database

BATCH = 100
SHORTEST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.1, 5.0


def watch_for_expiries(database: Database, settings: Settings, chores: Chores) -> None:
    async def mark_expired() -> None:
        while keys := await database.read(interrupts.newly_expired, BATCH):
            await database.write(interrupts.mark_expired, keys)
            if len(keys) < BATCH:
                return

    pause = max(settings.approval_expiry_seconds, SHORTEST_PAUSE_SECONDS)
    chores.every(min(pause, LONGEST_PAUSE_SECONDS), mark_expired)
