"""Threads, and who may reach them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import sqlalchemy as sa

from perdure.core.errors import Forbidden, NotFound
from perdure.core.identity import User
from perdure.core.values import Json, now_ms
from perdure.store import fetch, labels
from perdure.store.paging import Page, Paging
from perdure.store.rows import ThreadRow
from perdure.store.tables import (
    among,
    insert,
    only,
    run_events,
    runs,
    thread_grants,
    threads,
    unindexed,
)

Level = Literal["view", "contribute", "own"]

_LOCKED = sa.select(threads).with_for_update(key_share=True)
_CREATE: dict[str, sa.Executable] = {}  # By dialect. Building it costs more than running it.
_LOCK_BY_KEY = _LOCKED.where(threads.c.key == sa.bindparam("key"))


@lru_cache(maxsize=1024)
def reachable(user: User, level: Level) -> sa.ColumnElement[bool]:
    in_tenant = threads.c.tenant == user.tenant
    if user.admin:
        return in_tenant
    mine = threads.c.owner == user.id
    if level == "own":
        return in_tenant & mine
    shared = sa.select(thread_grants.c.thread_key).where(thread_grants.c.person == user.id)
    if level == "contribute":
        shared = shared.where(thread_grants.c.level == level)
    return in_tenant & (mine | threads.c.key.in_(shared) | threads.c.root.in_(shared))


def shared_with(db: sa.Connection, user: User) -> list[int]:
    """The keys of others' threads that this person may view, in any tenant."""
    granted = sa.select(thread_grants.c.thread_key).where(thread_grants.c.person == user.id)
    if not (keys := list(db.scalars(granted))):
        return []
    return [*keys, *db.scalars(sa.select(threads.c.key).where(among(db, threads.c.root, keys)))]


def reach(
    db: sa.Connection, kind: type[fetch.R], query: fetch.Query, user: User, level: Level
) -> fetch.R | None:
    """The row of a query that joins its thread. None if this person may not even see it."""
    row = fetch.first(db, kind, query.where(reachable(user, level)))
    if row is None and level != "view" and reach(db, kind, query, user, "view") is not None:
        who = "its owner or an admin" if level == "own" else "someone who may contribute"
        raise Forbidden(f"This thread is shared with you, but only {who} can do that.")
    return row


def get(
    db: sa.Connection, user: User, thread_id: str, level: Level, lock: bool = False
) -> ThreadRow:
    query = _LOCKED if lock else sa.select(threads)
    row = reach(db, ThreadRow, query.where(threads.c.id == thread_id), user, level)
    if row is None:
        raise NotFound(f"There is no thread {thread_id!r}.", code="thread_not_found")
    return row


def level_of(db: sa.Connection, user: User, thread: ThreadRow) -> Level:
    """For a person who has reached it."""
    if user.admin or thread.owner == user.id:
        return "own"
    query = sa.select(threads.c.key).where(threads.c.key == thread.key)
    return "contribute" if db.scalar(query.where(reachable(user, "contribute"))) else "view"


def owner_if_seen(db: sa.Connection, user: User, key: int) -> str | None:
    query = sa.select(threads.c.owner).where(threads.c.key == key, reachable(user, "view"))
    owner: str | None = db.scalar(query)
    return owner


def find(db: sa.Connection, tenant: str, thread_id: str) -> ThreadRow | None:
    query = sa.select(threads).where(threads.c.tenant == tenant, threads.c.id == thread_id)
    return fetch.first(db, ThreadRow, query)


def by_key(db: sa.Connection, key: int) -> ThreadRow | None:
    return fetch.first(db, ThreadRow, sa.select(threads).where(threads.c.key == key))


def lock(db: sa.Connection, key: int) -> ThreadRow | None:
    return fetch.first(db, ThreadRow, _LOCK_BY_KEY, {"key": key})


def create(db: sa.Connection, user: User, thread_id: str, **values: object) -> ThreadRow | None:
    """None if the id is taken."""
    now = now_ms()
    values |= {"tenant": user.tenant, "owner": user.id, "created_at": now, "updated_at": now}
    if isinstance(parent := values.get("parent"), int) and (caller := by_key(db, parent)):
        values |= {"owner": caller.owner, "root": caller.top}
    if (query := _CREATE.get(db.dialect.name)) is None:
        query = insert(db, threads).on_conflict_do_nothing().returning(threads)
        _CREATE[db.dialect.name] = query
    if thread := fetch.first(db, ThreadRow, query, {"id": thread_id, **values}):
        labels.of_threads.add(db, thread.tenant, thread.key, thread.metadata)
    return thread


def update(db: sa.Connection, key: int, **values: object) -> None:
    db.execute(threads.update().where(threads.c.key == key).values(values))


def set_metadata(db: sa.Connection, thread: ThreadRow, metadata: Json) -> None:
    update(db, thread.key, metadata=metadata or None)
    labels.of_threads.clear(db, thread.key)
    labels.of_threads.add(db, thread.tenant, thread.key, metadata)


def listing(
    db: sa.Connection, user: User, paging: Paging, agent: str | None, metadata: Sequence[str] = ()
) -> Page[ThreadRow]:
    """`metadata` filters by each `name:value`."""
    matches = labels.of_threads.matching(db, user.tenant, metadata)

    def listed(rows: sa.FromClause) -> fetch.Query:
        query = sa.select(rows).where(rows.c.tenant == user.tenant, rows.c.parent.is_(None))
        query = query.where(*matches.filters(rows.c.key))
        its_agent = rows.c.agent if user.admin else unindexed(rows.c.agent)
        return query if agent is None else query.where(its_agent == agent)

    rows = matches.within(db, threads)
    queries = [listed(rows) if user.admin else listed(rows).where(rows.c.owner == user.id)]
    if not user.admin and (shared := shared_with(db, user)):
        queries.append(listed(only(threads, among(db, threads.c.key, shared))))
    return paging.fetch_merged(db, ThreadRow, queries, "updated_at", "key")


def family_of(key: int) -> sa.Select[int]:
    """The keys of a thread and of its delegates' threads, at any depth."""
    own, below = threads.alias(), threads.alias()
    family = sa.select(own.c.key).where(own.c.key == key).cte(recursive=True)
    family = family.union_all(sa.select(below.c.key).where(below.c.parent == family.c.key))
    return sa.select(family.c.key)


def fence(db: sa.Connection, key: int) -> list[int]:
    """Stop all writers of a thread and of its delegates'. Returns the keys of those threads."""
    # The second pass catches what was admitted while the first waited for its locks.
    for _ in range(2):
        keys = list(db.scalars(family_of(key)))
        theirs = among(db, runs.c.thread_key, keys)
        # In the order in which the journal locks them, or the two could deadlock.
        db.execute(sa.select(runs.c.key).where(theirs).order_by(runs.c.key).with_for_update())
        db.execute(runs.update().where(theirs, runs.c.ended_at.is_(None)).values(epoch=-1))
        lock(db, key)
    return keys


def delete(db: sa.Connection, key: int) -> list[int]:
    """Remove a thread with those of its delegates. Returns the keys of all of them."""
    keys = fence(db, key)  # Or a writer could add events that nothing would remove.
    run_keys = sa.select(runs.c.key).where(among(db, runs.c.thread_key, keys))
    db.execute(run_events.delete().where(run_events.c.run_key.in_(run_keys)))
    db.execute(threads.delete().where(threads.c.key == key))
    return keys
