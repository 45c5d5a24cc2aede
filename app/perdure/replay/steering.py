"""A test's hand on waiting calls: each move returns once the runs that it began have ended."""

from collections.abc import Awaitable
from typing import Any

import sqlalchemy as sa

from perdure.cluster.answering import Questions
from perdure.cluster.runs import Runs
from perdure.cluster.waking import Waits
from perdure.core.errors import NotFound, RunFailed
from perdure.core.identity import User
from perdure.core.result import Result
from perdure.core.values import Json, now_ms
from perdure.store import fetch, interrupts, tables, waits
from perdure.store.database import Database
from perdure.store.rows import DescribedInterrupt
from perdure.store.signals import signals
from perdure.web import views


class Steering:
    def __init__(
        self, database: Database, runs: Runs, waiting: Waits, questions: Questions
    ) -> None:
        self._database, self._runs = database, runs
        self._waits, self._questions = waiting, questions

    async def signal(self, tenant: str, key: str, payload: object) -> list[Result[Any]]:
        return await self._results_of(self._waits.signal(tenant, key, payload))

    async def answer(self, user: User, payload: Json) -> list[Result[Any]]:
        query = interrupts.awaiting(user, await self._questions.as_approver(user))
        query = query.where(tables.interrupts.c.wait.is_not(None)).order_by(tables.interrupts.c.key)
        asked = await self._database.read(fetch.first, DescribedInterrupt, query)
        if asked is None:
            raise NotFound(f"No waiting call has a question that {user.id} may answer.")
        entry = {"status": "resolved", "payload": payload}
        return await self._results_of(self._questions.answer(user, asked, entry))

    async def skip_time(self, seconds: float) -> list[Result[Any]]:
        """From one due time to the next, so that a wait which follows another gets the rest."""
        left, results = round(seconds * 1000), await self._results_of(self._waits.look())
        while left > 0:
            upcoming = await self._database.read(waits.next_due, 1)
            step = min(left, max(upcoming[0][1] - now_ms(), 1)) if upcoming else left
            results += await self._results_of(self._database.write(_age, step))
            left -= step
        return results

    async def _results_of(self, move: Awaitable[object]) -> list[Result[Any]]:
        c, read = tables.runs.c, self._database.read
        last = await read(lambda db: db.scalar(sa.select(sa.func.max(c.key)))) or 0
        await move
        results: list[Result[Any]] = []
        while True:
            while not await self._waits.look():
                pass
            later = sa.select(c.key).where(
                c.key > last, c.continues.is_not(None), c.parent.is_(None)
            )
            if not (last := await read(sa.Connection.scalar, later.order_by(c.key).limit(1))):
                return results
            await self._runs.wait(last)
            made = await read(views.result, last)
            if error := made.pop("error"):
                raise RunFailed(error["message"], code=error["code"])
            results.append(Result.of(made, None))


def _age(db: sa.Connection, ms: int) -> None:
    """Make all that bears on a wait so much older."""
    for table, names, where in (
        (tables.actions, ("due_at", "created_at"), tables.actions.c.status == "waiting"),
        (tables.interrupts, ("expires_at",), tables.interrupts.c.status == "open"),
        (signals, ("created_at", "expires_at"), sa.true()),
    ):
        db.execute(table.update().where(where).values({n: table.c[n] - ms for n in names}))
    for wait in waits.find(db, waits.is_open, lock=True):
        for each in wait.awaits:
            each["until"] = each["until"] and each["until"] - ms
            if "since" in each:
                each["since"] -= ms
        waits.update(db, wait, awaits=wait.awaits, due_at=wait.due_at and wait.due_at - ms)
