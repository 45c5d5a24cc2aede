"""Questions that wait for a person, and their answers."""

from collections.abc import Sequence

import sqlalchemy as sa

from perdure.core.errors import NotFound
from perdure.core.identity import User
from perdure.core.values import Json, now_ms
from perdure.store import fetch
from perdure.store.paging import Page, Paging
from perdure.store.rows import DescribedInterrupt, InterruptRow
from perdure.store.tables import ACTIVE, among, insert, interrupts, runs, threads, unindexed
from perdure.store.threads import Level, reach, reachable

_open = sa.text("interrupts.status = 'open'")
_DESCRIBED = (
    sa.select(interrupts, threads.c.id.label("thread_id"), threads.c.agent)
    .add_columns(sa.select(runs.c.id).where(runs.c.key == interrupts.c.run_key).label("run_id"))
    .join_from(interrupts, threads)
    .where(threads.c.parent.is_(None))  # A delegate's are answered through its caller's.
)


def add(db: sa.Connection, rows: list[Json]) -> None:
    db.execute(insert(db, interrupts).on_conflict_do_nothing(), rows)


def get(db: sa.Connection, user: User, interrupt_id: str, level: Level) -> DescribedInterrupt:
    row = reach(
        db, DescribedInterrupt, _DESCRIBED.where(interrupts.c.id == interrupt_id), user, level
    )
    if row is None:
        raise NotFound(f"There is no approval {interrupt_id!r}.", code="approval_not_found")
    return row


def _answerable() -> sa.ColumnElement[bool]:
    return sa.and_(_open, interrupts.c.expires_at > now_ms())


def awaiting(user: User) -> fetch.Query:
    query = _DESCRIBED.where(_answerable(), reachable(user, "contribute"))
    return query if user.admin else query.where(interrupts.c.requester == user.id)


def listing(db: sa.Connection, user: User, paging: Paging) -> Page[DescribedInterrupt]:
    query = awaiting(user)
    if user.admin and db.dialect.name == "sqlite":  # Having no statistics, it walks all threads.
        query = _DESCRIBED.where(_answerable(), unindexed(threads.c.tenant) == user.tenant)
    return paging.fetch(db, DescribedInterrupt, query, interrupts.c.key)


def unsettled(tenant: sa.Column[str], thread_id: sa.Column[str]) -> sa.Exists:
    """Whether that thread has a run in progress, or one that waits for a person."""
    running = sa.exists().where(runs.c.thread_key == threads.c.key, sa.text(f"runs.{ACTIVE}"))
    asking = sa.exists().where(interrupts.c.thread_key == threads.c.key, _answerable())
    return sa.exists().where(
        threads.c.tenant == tenant, threads.c.id == thread_id, running | asking
    )


def _of_thread(
    db: sa.Connection, thread_key: int, which: sa.ColumnElement[bool]
) -> Sequence[InterruptRow]:
    query = sa.select(interrupts).where(interrupts.c.thread_key == thread_key, which)
    return fetch.every(db, InterruptRow, query.order_by(interrupts.c.key))


def unanswered(db: sa.Connection, thread_key: int) -> Sequence[InterruptRow]:
    return _of_thread(db, thread_key, interrupts.c.status == "open")


def named(db: sa.Connection, thread_key: int, ids: list[str]) -> Sequence[InterruptRow]:
    return _of_thread(db, thread_key, among(db, interrupts.c.id, ids))


def of_turn(db: sa.Connection, thread_key: int, turn: int) -> Sequence[InterruptRow]:
    return _of_thread(db, thread_key, interrupts.c.turn == turn)


def answer(db: sa.Connection, key: int, **values: object) -> None:
    db.execute(interrupts.update().where(interrupts.c.key == key).values(values))


def _cancel(db: sa.Connection, which: sa.ColumnElement[bool], by: User | None) -> list[str]:
    query = interrupts.update().where(which, _open).returning(interrupts.c.id)
    return list(db.scalars(query.values(status="cancelled", answered_by=by and by.id)))


def cancel_all(db: sa.Connection, thread_key: int, by: User | None) -> None:
    _cancel(db, interrupts.c.thread_key == thread_key, by)


def cancel_named(db: sa.Connection, thread_key: int, ids: list[str], by: User | None) -> list[str]:
    """Those that were still open."""
    return _cancel(
        db, (interrupts.c.thread_key == thread_key) & among(db, interrupts.c.id, ids), by
    )


def reopen_answered_by(db: sa.Connection, thread_key: int, run_key: int) -> list[str]:
    """Take back the answers that a run brought, and will not act on."""
    theirs = (interrupts.c.thread_key == thread_key) & (interrupts.c.resumed_by == run_key)
    blank = dict.fromkeys(("payload", "answered_by", "resumed_by"))
    query = interrupts.update().where(theirs).values(status="open", **blank)
    return list(db.scalars(query.returning(interrupts.c.id)))


def asked_by(db: sa.Connection, tenant: str, **equal: object) -> Sequence[InterruptRow]:
    """The open questions of the runs with these values, delegates' included."""
    filters = (runs.c[name] == value for name, value in equal.items())
    is_theirs = sa.exists().where(
        runs.c.key == interrupts.c.run_key, runs.c.tenant == tenant, *filters
    )
    return fetch.every(db, InterruptRow, interrupts.select().where(_open, is_theirs))
