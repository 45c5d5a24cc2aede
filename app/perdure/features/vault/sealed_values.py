"""What the server keeps sealed for a person and never shows, such as their OAuth tokens."""

from dataclasses import dataclass

import sqlalchemy as sa

from perdure.core.identity import User
from perdure.core.values import now_ms
from perdure.store import fetch
from perdure.store.tables import Millis, insert, key, metadata, required

sealed_values = sa.Table(
    "sealed_values",
    metadata,
    key(),
    required("tenant"),
    required("owner"),
    required("agent"),  # Empty if it is not one agent's.
    required("name"),
    required("key_id", sa.Text),
    required("sealed", sa.Text),
    sa.Column("expires_at", Millis),
    sa.Index("sealed_values_by_name", "tenant", "owner", "name", "agent", unique=True),
    sqlite_autoincrement=True,
)
_c = sealed_values.c


@dataclass(frozen=True, slots=True)
class Sealed:
    """A row of any of the vault's tables."""

    key: int
    tenant: str
    owner: str
    name: str
    key_id: str
    sealed: str


@dataclass(frozen=True, slots=True)
class SealedRow(Sealed):
    agent: str


def _of(user: User) -> sa.ColumnElement[bool]:
    return (_c.tenant == user.tenant) & (_c.owner == user.id)


def _current(user: User) -> fetch.Query:
    unexpired = _c.expires_at.is_(None) | (_c.expires_at > now_ms())
    return sealed_values.select().where(_of(user), unexpired)


def get(db: sa.Connection, user: User, agent: str, name: str) -> SealedRow | None:
    return fetch.first(db, SealedRow, _current(user).where(_c.agent == agent, _c.name == name))


def starting_with(db: sa.Connection, user: User, prefix: str) -> list[SealedRow]:
    query = _current(user).where(_c.name.startswith(prefix, autoescape=True))
    return fetch.every(db, SealedRow, query.order_by(_c.key))


def swap(
    db: sa.Connection,
    user: User,
    agent: str,
    name: str,
    old: SealedRow | None,
    new: tuple[str, str] | None,
    expires_at: int | None,
) -> bool:
    """Only if the row is still `old`. `new` is a key's id and a ciphertext, or None to delete."""
    values = {"key_id": new[0], "sealed": new[1], "expires_at": expires_at} if new else {}
    if old is None:
        db.execute(sealed_values.delete().where(_of(user), _c.expires_at <= now_ms()))
        place = {"tenant": user.tenant, "owner": user.id, "agent": agent, "name": name}
        added = insert(db, sealed_values).values(place | values).on_conflict_do_nothing()
        return db.scalar(added.returning(_c.key)) is not None
    change = sealed_values.update().values(values) if new else sealed_values.delete()
    return bool(db.execute(change.where(_c.key == old.key, _c.sealed == old.sealed)).rowcount)


def forget_agent(db: sa.Connection, tenant: str, agent: str) -> None:
    db.execute(sealed_values.delete().where(_c.tenant == tenant, _c.agent == agent))
