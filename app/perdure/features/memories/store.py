"""What agents remember, searched with each database's own full-text index."""

from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from perdure.core.errors import Conflict, NotFound
from perdure.core.identity import User
from perdure.core.terms import search_terms
from perdure.core.values import digest, new_id, now_ms
from perdure.features.vault.store import secrets
from perdure.store.paging import Page, Paging
from perdure.store.tables import Millis, Row, SafeText, advisory_lock, key, metadata, required

MAX_MEMORIES = 2000  # Of one person, with one agent.
MAX_QUERY_CHARACTERS = 2000
MASKED_AT_ONCE = 500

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
    required("terms", sa.Text),  # Indexed by the migration that adds search.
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
# The store in memory is made from the tables and not by migrations, so it gets its index here.
for statement in (
    "CREATE VIRTUAL TABLE memory_terms USING fts5(terms, tokenize = porter)",
    "CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN "
    "INSERT INTO memory_terms (rowid, terms) VALUES (new.key, new.terms); END",
    "CREATE TRIGGER memory_changed AFTER UPDATE OF terms ON memories BEGIN "
    "UPDATE memory_terms SET terms = new.terms WHERE rowid = new.key; END",
    "CREATE TRIGGER memory_deleted AFTER DELETE ON memories BEGIN "
    "DELETE FROM memory_terms WHERE rowid = old.key; END",
):
    sa.event.listen(memories, "after_create", sa.DDL(statement))  # type: ignore[no-untyped-call]
_index = sa.table("memory_terms", sa.column("rowid"), sa.column("terms"), sa.column("rank"))


class Reach(NamedTuple):
    """Some of an agent's memories, by default a person's own and the shared ones."""

    user: User
    agent: str
    which: Literal["usable", "own", "shared", "anyones"] = "usable"


def _within(reach: Reach) -> sa.ColumnElement[bool]:
    own = _c.owner == reach.user.id
    which = {"usable": own | _c.shared, "own": own, "shared": _c.shared, "anyones": sa.true()}
    return (_c.tenant == reach.user.tenant) & (_c.agent == reach.agent) & which[reach.which]


def _written(kind: str, text: str) -> dict[str, object]:
    derived = {"digest": digest(text), "terms": " ".join(search_terms(text))}
    return {"kind": kind, "text": text, "updated_at": now_ms(), **derived}


def get(db: sa.Connection, reach: Reach, memory_id: str) -> Row:
    query = memories.select().where(_c.id == memory_id, _within(reach))
    row = db.execute(query.with_for_update()).first()
    if row is None:
        raise NotFound(f"There is no memory {memory_id!r}.", code="memory_not_found")
    return row


def any_in(db: sa.Connection, reach: Reach) -> bool:
    return bool(db.scalar(sa.select(sa.exists().where(_within(reach)))))


def listing(db: sa.Connection, reach: Reach, paging: Paging, kind: str | None) -> Page[Any]:
    query = memories.select().where(_within(reach))
    return paging.fetch(db, sa.Row, query if kind is None else query.where(_c.kind == kind), _c.key)


def search(
    db: sa.Connection, reach: Reach, text: str, limit: int, kind: str | None = None
) -> Sequence[Row]:
    """Those that share a word with the text, best first."""
    terms = list(dict.fromkeys(search_terms(text[:MAX_QUERY_CHARACTERS])))
    if not terms:
        return []
    query = memories.select().where(_within(reach))
    if kind is not None:
        query = query.where(_c.kind == kind)
    if db.dialect.name == "sqlite":
        wanted = _index.c.terms.match(" OR ".join(f'"{term}"' for term in terms))
        query = query.join(_index, _index.c.rowid == _c.key).where(wanted).order_by(_index.c.rank)
    else:
        english = sa.text("'english'")  # As in the index: a bound value would not match it.
        held = sa.func.to_tsvector(english, _c.terms)
        asked = sa.func.websearch_to_tsquery(english, " or ".join(terms))
        query = query.where(held.bool_op("@@")(asked)).order_by(sa.func.ts_rank(held, asked).desc())
    return db.execute(query.order_by(_c.key.desc()).limit(limit)).all()


def add(
    db: sa.Connection, /, user: User, agent: str, kind: str, text: str, **source: object
) -> Row:
    """The same kind and text again give the same memory."""
    advisory_lock(db, f"memories/{user.tenant}/{user.id}")
    own = _within(Reach(user, agent, "own"))
    same = memories.select().where(own, _c.digest == digest(text), _c.kind == kind)
    if known := db.execute(same).first():
        return known
    if db.execute(sa.select(sa.func.count()).where(own)).scalar_one() >= MAX_MEMORIES:
        message = f"An agent keeps {MAX_MEMORIES:,} memories of one person. Delete some first."
        raise Conflict(message, code="too_many_memories")
    whose = {"tenant": user.tenant, "agent": agent, "owner": user.id}
    values = {"id": new_id(), "created_at": now_ms(), **whose, **_written(kind, text), **source}
    return db.execute(memories.insert().values(values).returning(memories)).one()


def rewrite(db: sa.Connection, memory: Row, kind: str, text: str) -> Row:
    return _update(db, memory, **_written(kind, text), masked_through=0)


def share(db: sa.Connection, memory: Row, shared: bool) -> Row:
    return _update(db, memory, shared=shared)


def mark_promoted(db: sa.Connection, memory: Row, promoted: bool) -> Row:
    return _update(db, memory, promoted=promoted)


def secrets_of(db: sa.Connection, tenant: str, owners: Collection[str]) -> Sequence[Row]:
    query = secrets.select().where(secrets.c.tenant == tenant, secrets.c.owner.in_(owners))
    return db.execute(query).all()


def owners_to_mask(db: sa.Connection) -> Sequence[Row]:
    """Those with a memory that has not been searched for their newest secret."""
    newer = sa.exists().where(
        secrets.c.tenant == _c.tenant,
        secrets.c.owner == _c.owner,
        secrets.c.updated_at > _c.masked_through,
    )
    return db.execute(sa.select(_c.tenant, _c.owner).where(newer).distinct()).all()


def of_owner(db: sa.Connection, owner: User, after: int) -> Sequence[Row]:
    """With any agent, a page at a time."""
    query = memories.select().where(_c.tenant == owner.tenant, _c.owner == owner.id, _c.key > after)
    return db.execute(query.order_by(_c.key).limit(MASKED_AT_ONCE)).all()


def mark_masked(db: sa.Connection, rows: Sequence[Row], through: int) -> None:
    searched = memories.update().where(_c.key.in_([row.key for row in rows]))
    db.execute(searched.values(masked_through=through))


def _update(db: sa.Connection, memory: Row, **values: object) -> Row:
    query = memories.update().where(_c.key == memory.key).returning(memories)
    return db.execute(query.values(values)).one()


def delete(db: sa.Connection, memory: Row) -> None:
    db.execute(memories.delete().where(_c.key == memory.key))


def forget_agent(db: sa.Connection, tenant: str, agent: str) -> None:
    db.execute(memories.delete().where(_c.tenant == tenant, _c.agent == agent))
