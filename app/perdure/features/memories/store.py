"""What agents remember."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import sqlalchemy as sa

from perdure.core.errors import Conflict, NotFound
from perdure.core.identity import User
from perdure.core.values import digest, new_id, now_ms
from perdure.features.vault.store import has_secret_after
from perdure.store import fetch
from perdure.store.database import Database
from perdure.store.paging import Page, Paging
from perdure.store.tables import Millis, SafeText, advisory_lock, among, key, metadata, required

MAX_MEMORIES = 2000  # Of one person, with one agent.
MAX_QUERY_CHARACTERS = 2000
MAX_SEARCHED = 2 * MAX_MEMORIES
MASKED_AT_ONCE = 500

Kind = Literal["fact", "note", "decision", "lesson"]
Source = Literal["chat", "task", "file", "api"]

memories = sa.Table(
    "memories",
    metadata,
    key(),
    required("id", unique=True),
    required("tenant"),
    required("agent"),
    required("owner"),
    required("shared", sa.Boolean, default=False),
    required("kind", sa.Text),
    required("text"),
    required("digest", sa.Text),
    required("source", sa.Text),
    sa.Column("source_id", SafeText),  # A thread's or task's id, or a file's name.
    required("created_at", Millis),
    required("updated_at", Millis),
    # Whether it was promoted. It is an instruction only while the instructions hold it, too.
    required("promoted", sa.Boolean, server_default=sa.false()),
    # The time of its owner's newest secret when it was last searched for them.
    required("masked_through", Millis, server_default="0"),
    sa.Index("memories_by_owner", "tenant", "agent", "owner", "digest"),
    sqlite_autoincrement=True,
)
_c = memories.c


@dataclass(frozen=True, slots=True)
class MemoryRow:
    key: int
    id: str
    agent: str
    owner: str
    shared: bool
    promoted: bool
    kind: Kind
    text: str
    source: Source
    source_id: str | None
    created_at: int
    updated_at: int


class Origin(NamedTuple):
    source: Source
    source_id: str | None = None


class Reach(NamedTuple):
    """Some of an agent's memories, by default a person's own and the shared ones."""

    user: User
    agent: str
    which: Literal["usable", "own", "shared", "anyones"] = "usable"


def _within(reach: Reach) -> sa.ColumnElement[bool]:
    own = _c.owner == reach.user.id
    which = {"usable": own | _c.shared, "own": own, "shared": _c.shared, "anyones": sa.true()}
    return (_c.tenant == reach.user.tenant) & (_c.agent == reach.agent) & which[reach.which]


def _written(kind: Kind, text: str) -> dict[str, object]:
    return {"kind": kind, "text": text, "digest": digest(text), "updated_at": now_ms()}


def get(db: sa.Connection, reach: Reach, memory_id: str) -> MemoryRow:
    query = memories.select().where(_c.id == memory_id, _within(reach))
    row = fetch.first(db, MemoryRow, query.with_for_update())
    if row is None:
        raise NotFound(f"There is no memory {memory_id!r}.", code="memory_not_found")
    return row


def with_ids(db: sa.Connection, reach: Reach, ids: Sequence[str]) -> list[MemoryRow]:
    return fetch.every(
        db, MemoryRow, memories.select().where(among(db, _c.id, ids), _within(reach))
    )


def any_in(db: sa.Connection, reach: Reach) -> bool:
    return bool(db.scalar(sa.select(sa.exists().where(_within(reach)))))


def listing(db: sa.Connection, reach: Reach, paging: Paging, kind: Kind | None) -> Page[MemoryRow]:
    query = memories.select().where(_within(reach))
    return paging.fetch(
        db, MemoryRow, query if kind is None else query.where(_c.kind == kind), _c.key
    )


async def search(
    database: Database, reach: Reach, text: str, limit: int, kind: Kind | None = None
) -> list[MemoryRow]:
    """Those that share a word with the text, best first."""
    within = _within(reach) if kind is None else _within(reach) & (_c.kind == kind)
    own_then_newest = (_c.owner == reach.user.id).desc(), _c.key.desc()
    query = sa.select(_c.key, _c.text).where(within).order_by(*own_then_newest).limit(MAX_SEARCHED)
    searched = await database.read(lambda db: db.execute(query).all())

    def rank() -> list[int]:
        from perdure.store.ranking import best_texts

        best = best_texts([row.text for row in searched], text[:MAX_QUERY_CHARACTERS], limit)
        return [searched[place].key for place in best]

    if not searched or not (keys := await asyncio.to_thread(rank)):
        return []
    whole = memories.select().where(within, _c.key.in_(keys))
    rows = await database.read(fetch.every, MemoryRow, whole)
    return sorted(rows, key=lambda row: keys.index(row.key))


def add(
    db: sa.Connection, user: User, agent: str, kind: Kind, text: str, origin: Origin
) -> MemoryRow:
    """The same kind and text again give the same memory."""
    advisory_lock(db, f"memories/{user.tenant}/{user.id}")
    own = _within(Reach(user, agent, "own"))
    same = memories.select().where(own, _c.digest == digest(text), _c.kind == kind)
    if known := fetch.first(db, MemoryRow, same):
        return known
    if db.execute(sa.select(sa.func.count()).where(own)).scalar_one() >= MAX_MEMORIES:
        message = f"An agent keeps {MAX_MEMORIES:,} memories of one person. Delete some first."
        raise Conflict(message, code="too_many_memories")
    whose = {"tenant": user.tenant, "agent": agent, "owner": user.id}
    values = {"id": new_id(), "created_at": now_ms(), **whose, **_written(kind, text)}
    values |= origin._asdict()
    return fetch.one(db, MemoryRow, memories.insert().values(values).returning(memories))


def rewrite(db: sa.Connection, memory: MemoryRow, kind: Kind, text: str) -> MemoryRow:
    return _update(db, memory, **_written(kind, text), masked_through=0)


def share(db: sa.Connection, memory: MemoryRow, shared: bool) -> MemoryRow:
    return _update(db, memory, shared=shared)


def mark_promoted(db: sa.Connection, memory: MemoryRow, promoted: bool) -> MemoryRow:
    return _update(db, memory, promoted=promoted)


def owners_to_mask(db: sa.Connection) -> list[User]:
    """Those with a memory that has not been searched for their newest secret."""
    newer = has_secret_after(_c.tenant, _c.owner, _c.masked_through)
    query = sa.select(_c.owner, _c.tenant).where(newer).distinct()
    return [User(owner, tenant) for owner, tenant in db.execute(query)]


def of_owner(db: sa.Connection, owner: User, after: int) -> list[MemoryRow]:
    """With any agent, a page at a time."""
    query = memories.select().where(_c.tenant == owner.tenant, _c.owner == owner.id, _c.key > after)
    return fetch.every(db, MemoryRow, query.order_by(_c.key).limit(MASKED_AT_ONCE))


def mark_masked(db: sa.Connection, rows: Sequence[MemoryRow], through: int) -> None:
    searched = memories.update().where(_c.key.in_([row.key for row in rows]))
    db.execute(searched.values(masked_through=through))


def _update(db: sa.Connection, memory: MemoryRow, **values: object) -> MemoryRow:
    query = memories.update().where(_c.key == memory.key).returning(memories)
    return fetch.one(db, MemoryRow, query.values(values))


def delete(db: sa.Connection, memory: MemoryRow) -> None:
    db.execute(memories.delete().where(_c.key == memory.key))


def forget_agent(db: sa.Connection, tenant: str, agent: str) -> None:
    db.execute(memories.delete().where(_c.tenant == tenant, _c.agent == agent))
