"""Letting other people at something that has an owner: a thread, or a stored agent."""

from collections.abc import Callable
from dataclasses import dataclass

import sqlalchemy as sa

from perdure.cluster.runs import Runs
from perdure.core.errors import InvalidRequest
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.core.values import Json
from perdure.run.cancelling import withdraw_asked_by
from perdure.run.submission import check_id
from perdure.store import audit, grants, runs
from perdure.store.database import Database
from perdure.web.routing import Listing, Resource


class Grant(Resource):
    user: str
    level: str


@dataclass(frozen=True, slots=True)
class Shareable:
    noun: str
    id: str
    key: int
    owner: str
    grants: sa.Table
    its_runs: Json  # Values of the columns of a run that uses it.


# Raises unless the caller owns it. With True, it takes the thing's lock.
FindOwned = Callable[[sa.Connection, bool], Shareable]


class Grants:
    def __init__(self, database: Database, settings: Settings, runs: Runs) -> None:
        self._database, self._settings, self._runs = database, settings, runs

    async def listing(self, find: FindOwned) -> Listing[Grant]:
        def read(db: sa.Connection) -> dict[str, str]:
            shared = find(db, False)
            return grants.levels(db, shared.grants, shared.key)

        levels = await self._database.read(read)
        return Listing(items=[Grant(user=person, level=level) for person, level in levels.items()])

    async def put(self, user: User, find: FindOwned, person: str, level: str | None) -> None:
        """No level revokes. The runs that the person could no longer start are cancelled."""
        check_id("user", person, self._settings)

        def change(db: sa.Connection) -> list[int]:
            shared = find(db, True)
            if person == shared.owner:
                raise InvalidRequest(
                    f"user: {person!r} owns this {shared.noun}, and always has access."
                )
            grants.put(db, shared.grants, shared.key, person, level)
            action = f"{shared.noun}.share" if level else f"{shared.noun}.revoke"
            audit.record(db, user, action, shared.id, user=person, level=level)
            if level not in (None, "view"):
                return []
            theirs = {"owner": person, "admin": False, **shared.its_runs}
            withdraw_asked_by(db, user, **theirs)  # They could neither answer nor dismiss these.
            return [run.key for run in runs.unfinished(db, user.tenant, **theirs)]

        for key in await self._database.write(change):
            await self._runs.cancel(key, by=user)
