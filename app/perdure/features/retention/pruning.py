"""The `retention` setting at work. Every replica may do it at once."""

import asyncio
from collections.abc import Awaitable, Callable

from perdure.core.chores import Chores
from perdure.core.settings import Settings
from perdure.core.values import now_ms
from perdure.features.retention import store as retention
from perdure.store.database import Database
from perdure.toolkit.thread_folders import ThreadFolders

DAY_SECONDS = 24 * 3600
BATCH_PAUSE_SECONDS = 0.05  # Leaves the database to the runs.
PASS_PAUSE_SECONDS = (0.1, 600)  # A tenth of the period, within these bounds.


def start_pruning(
    settings: Settings, database: Database, chores: Chores, folders: ThreadFolders
) -> None:
    periods = settings.retention

    async def events(before: int) -> int:
        return await database.write(retention.remove_events, before)

    async def threads(before: int) -> int:
        removed = await database.write(retention.remove_threads, before)
        for thread in removed:
            await folders.remove(thread)
        return len(removed)

    async def audit_entries(before: int) -> int:
        return await database.write(retention.remove_audit_entries, before)

    for days, remove_some in (
        (periods.events_days, events),
        (periods.threads_days, threads),
        (periods.audit_days, audit_entries),
    ):
        if days is not None:
            _repeat(chores, days * DAY_SECONDS, remove_some)


def _repeat(chores: Chores, seconds: float, remove_some: Callable[[int], Awaitable[int]]) -> None:
    async def prune() -> None:
        before = now_ms() - round(seconds * 1000)
        while await remove_some(before):
            await asyncio.sleep(BATCH_PAUSE_SECONDS)

    shortest, longest = PASS_PAUSE_SECONDS
    chores.every(min(max(seconds / 10, shortest), longest), prune)
