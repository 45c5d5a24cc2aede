"""The `retention` setting at work. Every replica may do it at once."""

import asyncio
from collections.abc import Awaitable, Callable

from perdure.cluster.runtime import Runtime
from perdure.core.values import now_ms
from perdure.features.retention import store as retention
from perdure.toolkit import workspaces

DAY_SECONDS = 24 * 3600
BREATH_SECONDS = 0.05  # Between batches, which leaves the database to the runs.
PAUSE_SECONDS = (0.1, 600)  # Between passes: a tenth of the period, within these bounds.


def keep_pruning(runtime: Runtime) -> None:
    database, periods = runtime.database, runtime.settings.retention

    async def events(before: int) -> int:
        return await database.write(retention.remove_events, before)

    async def threads(before: int) -> int:
        removed = await database.write(retention.remove_threads, before)
        for thread in removed:
            await workspaces.remove(runtime, thread)
        return len(removed)

    async def audit_entries(before: int) -> int:
        return await database.write(retention.remove_audit_entries, before)

    for days, remove_some in (
        (periods.events_days, events),
        (periods.threads_days, threads),
        (periods.audit_days, audit_entries),
    ):
        if days is not None:
            _repeat(runtime, days * DAY_SECONDS, remove_some)


def _repeat(runtime: Runtime, seconds: float, remove_some: Callable[[int], Awaitable[int]]) -> None:
    async def prune() -> None:
        before = now_ms() - round(seconds * 1000)
        while await remove_some(before):
            await asyncio.sleep(BREATH_SECONDS)

    shortest, longest = PAUSE_SECONDS
    runtime.every(min(max(seconds / 10, shortest), longest), prune)
