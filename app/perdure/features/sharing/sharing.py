"""Letting others at an agent or a thread, and holding a thread to one version of its agent."""

from collections.abc import Sequence
from typing import Literal

import sqlalchemy as sa

from perdure.cluster.runtime import Runtime
from perdure.core.errors import InvalidRequest
from perdure.core.identity import User
from perdure.core.values import Json
from perdure.features.stored_agents import store as agents
from perdure.features.stored_agents.authoring import version_of
from perdure.run.cancelling import withdraw_asked_by
from perdure.run.submission import check_id
from perdure.store import audit, grants, runs, threads
from perdure.store.tables import Row, thread_grants

Kind = Literal["agent", "thread"]

TABLES = {"agent": agents.agent_grants, "thread": thread_grants}


def _owned(
    db: sa.Connection, runtime: Runtime, user: User, kind: Kind, name: str, lock: bool = False
) -> Row:
    if kind == "agent":
        agent: Row = runtime.agents.row(db, user, name, "own", lock)
        return agent
    return threads.get(db, user, name, "own", lock)


async def listing(runtime: Runtime, user: User, kind: Kind, name: str) -> list[Json]:
    return await runtime.database.read(
        lambda db: grants.listing(db, TABLES[kind], _owned(db, runtime, user, kind, name).key)
    )


async def share(
    runtime: Runtime, user: User, kind: Kind, name: str, person: str, level: str | None
) -> None:
    """No level revokes. The runs that the person could no longer start are cancelled."""
    check_id("user", person, runtime.settings)

    def change(db: sa.Connection) -> Sequence[Row]:
        shared = _owned(db, runtime, user, kind, name, lock=True)
        if person == shared.owner:
            raise InvalidRequest(f"user: {person!r} owns this {kind}, and always has access.")
        grants.put(db, TABLES[kind], shared.key, person, level)
        action = f"{kind}.share" if level else f"{kind}.revoke"
        audit.record(db, user, action, name, user=person, level=level)
        if level not in (None, "view"):
            return ()
        on = {"agent": name} if kind == "agent" else {"thread_key": shared.key}
        # They could neither answer these nor dismiss them.
        withdraw_asked_by(db, user, owner=person, admin=False, **on)
        return runs.unfinished(db, user.tenant, owner=person, admin=False, **on)

    for run in await runtime.database.write(change):
        await runtime.cancel(run.key)


async def pin(runtime: Runtime, user: User, thread_id: str, version: str | None) -> None:
    """With no version, the thread follows the latest again."""

    def change(db: sa.Connection) -> None:
        thread, number = threads.get(db, user, thread_id, "own", lock=True), None
        if version is not None:
            number = version_of(db, runtime.agents.row(db, user, thread.agent), version).number
        threads.update(db, thread.key, pinned=number)
        audit.record(db, user, "thread.pin", thread_id, version=version)

    await runtime.database.write(change)
