"""Erasing a person, in short transactions that any replica may repeat."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa

from perdure.cluster.runs import Runs
from perdure.core.chores import Chores
from perdure.core.errors import Forbidden, PerdureError
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.features.personal_data import mentions, redacting, store, words
from perdure.features.personal_data.engine import REMOVED_IN_STEPS
from perdure.features.personal_data.store import Erasure
from perdure.run.cancelling import withdraw_asked_by
from perdure.run.submission import check_id
from perdure.run.unstarted import RunOnThread, delete_thread
from perdure.store import fetch, runs, tables
from perdure.store.database import Database
from perdure.store.personal import Erasing, Forgetters, names
from perdure.store.rows import ThreadRow
from perdure.toolkit.thread_folders import ThreadFolders
from perdure.web.feature import Features

logger = logging.getLogger("perdure")

P = ParamSpec("P")
T = TypeVar("T")

ROWS_PER_WRITE = 1000
THREADS_PER_READ = 100
POLL_SECONDS = 0.05


class _Over(Exception):
    """Another replica has finished it."""


def check_request(admin: User, person_id: str, settings: Settings) -> None:
    if not admin.admin:
        raise Forbidden("Only an admin may export or erase a person.")
    check_id("user", person_id, settings)  # An empty one would mean the whole tenant.


class Eraser:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        runs: Runs,
        folders: ThreadFolders,
        features: Features,
        forgetters: Forgetters,
    ) -> None:
        self._database, self._settings, self._runs = database, settings, runs
        self._folders, self._forgetters = folders, forgetters
        self._deleted = [column for each in features.all for column in each.personal.deleted]
        self._renamed = [column for each in features.all for column in each.personal.renamed]
        self._at_work = set[int]()

    async def erase(self, admin: User, person_id: str) -> bool:
        """Whether anything named them. A name that is mistyped leaves no trace."""
        check_request(admin, person_id, self._settings)
        person = User(person_id, admin.tenant)
        columns = [*self._deleted, *self._renamed, *REMOVED_IN_STEPS]
        mentioned = await self._database.read(mentions.audit_entries_about, person)
        named = await self._database.read(_any_names, columns, person)
        if not (named or mentioned):
            return False
        await self._carry_out(await self._database.write(store.begin, admin, person_id))
        return True

    async def finish_unfinished(self) -> None:
        for erasure in await self._database.read(store.unfinished):
            if erasure.key not in self._at_work:
                try:
                    await self._carry_out(erasure)
                except Exception:  # It must not hold up the others.
                    logger.exception("The erasure of %s failed. It goes on.", erasure.pseudonym)

    async def _carry_out(self, erasure: Erasure) -> None:
        self._at_work.add(erasure.key)
        try:
            with suppress(_Over):
                while True:  # A request that was let in before the suspension may have added more.
                    await self._stop_runs(erasure)
                    await self._forget(erasure)
                    if await self._write(erasure, self._finish_if_nothing_is_left):
                        return
        finally:
            self._at_work.discard(erasure.key)

    async def _stop_runs(self, erasure: Erasure) -> None:
        """One that no replica ends in time is fenced when its row is deleted."""
        await self._write(erasure, _withdraw_questions)
        live = await self._database.read(_live_runs, erasure)
        for key in live:
            await self._runs.cancel(key, by=erasure.by)
        deadline = time.monotonic() + self._settings.lease_seconds
        while live and time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
            live = await self._database.read(_live_runs, erasure)

    async def _forget(self, erasure: Erasure) -> None:
        database, person = self._database, erasure.person
        for forget in self._forgetters:
            await self._write(erasure, _call, forget)
        for column in self._deleted:
            while await self._write(erasure, _delete_some, column):
                pass
        # Before their own threads, whose runs and titles tell what a fork has copied.
        quoting = await database.read(words.results_quoting, person)
        for key in await words.others_threads(database, person, quoting):
            await self._write(erasure, redacting.redact, key, quoting)
        await self._write(erasure, redacting.forget_answers)
        while own := await database.read(_own_threads, person):
            for thread in own:
                await self._delete_thread(erasure, thread)
        await self._write(erasure, mentions.rename_in_waits)
        about = await database.read(mentions.audit_entries_about, person)
        for start in range(0, len(about), ROWS_PER_WRITE):
            some = about[start : start + ROWS_PER_WRITE]
            await self._write(erasure, mentions.rename_in_audit_entries, some)
        for column in self._renamed:
            while await self._write(erasure, _rename_some, column):
                pass

    async def _delete_thread(self, erasure: Erasure, thread: ThreadRow) -> None:
        """Its files first: without its row, nothing would lead to them after a kill."""
        await self._folders.remove(thread)
        if self._folders.path_of(thread).exists():
            raise PerdureError(
                f"The workspace {self._folders.path_of(thread)} could not be removed. The "
                "erasure goes on once it can be, and the person stays suspended until then.",
                code="erasure_unfinished",
            )
        if live := await self._write(erasure, _delete_thread, thread):
            await self._runs.deleted(live)
            await self._folders.remove(thread)

    def _finish_if_nothing_is_left(self, db: sa.Connection, erasure: Erasure) -> bool:
        columns = [tables.threads.c.owner, tables.runs.c.owner, *self._deleted]
        if _any_names(db, columns, erasure.person):
            return False
        store.finish(db, erasure)
        return True

    async def _write(
        self,
        erasure: Erasure,
        query: Callable[Concatenate[sa.Connection, Erasure, P], T],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        def while_unfinished(db: sa.Connection) -> list[T]:
            return [query(db, erasure, *args, **kwargs)] if store.hold(db, erasure) else []

        for result in await self._database.write(while_unfinished):
            return result
        raise _Over


def finish_erasures(eraser: Eraser, settings: Settings, chores: Chores) -> None:
    chores.every(settings.lease_seconds, eraser.finish_unfinished)


def _any_names(db: sa.Connection, columns: list[sa.Column[str]], person: User) -> bool:
    return any(db.scalar(sa.select(sa.exists().where(names(c, person)))) for c in columns)


def _withdraw_questions(db: sa.Connection, erasure: Erasure) -> None:
    withdraw_asked_by(db, erasure.by, owner=erasure.owner)


def _live_runs(db: sa.Connection, erasure: Erasure) -> list[int]:
    """Theirs, and anyone's on their threads."""
    c = tables.runs.c
    whose = (c.owner == erasure.owner) | (c.thread_owner == erasure.owner)
    query = sa.select(c.key).where(runs.active, c.tenant == erasure.tenant, whose)
    return list(db.scalars(query.order_by(c.key.desc())))  # The queued, before one could start.


def _call(db: sa.Connection, erasure: Erasure, forget: Callable[[Erasing], object]) -> None:
    forget(Erasing(db, erasure.person, erasure.by))


def _some(column: sa.Column[str], person: User) -> sa.ColumnElement[bool]:
    key = column.table.primary_key.columns.values()
    first = sa.select(*key).where(names(column, person)).limit(ROWS_PER_WRITE)
    return sa.tuple_(*key).in_(first.correlate(None))


def _delete_some(db: sa.Connection, erasure: Erasure, column: sa.Column[str]) -> int:
    return db.execute(column.table.delete().where(_some(column, erasure.person))).rowcount


def _rename_some(db: sa.Connection, erasure: Erasure, column: sa.Column[str]) -> int:
    query = column.table.update().where(_some(column, erasure.person))
    return db.execute(query.values({column: erasure.pseudonym})).rowcount


def _own_threads(db: sa.Connection, person: User) -> list[ThreadRow]:
    c = tables.threads.c
    query = tables.threads.select().where(names(c.owner, person), c.parent.is_(None))
    return fetch.every(db, ThreadRow, query.limit(THREADS_PER_READ))


def _delete_thread(db: sa.Connection, erasure: Erasure, thread: ThreadRow) -> list[RunOnThread]:
    return delete_thread(db, thread, erasure.by)
