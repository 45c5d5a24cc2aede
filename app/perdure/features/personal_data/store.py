"""Erasures that have begun. Meanwhile the person is suspended, and any replica may go on."""

import secrets
from dataclasses import dataclass

import sqlalchemy as sa

from perdure.access.suspensions import suspensions
from perdure.core.identity import User
from perdure.core.values import now_ms
from perdure.store import audit, fetch
from perdure.store.personal import names
from perdure.store.tables import Millis, insert, key, metadata, required

erasures = sa.Table(
    "erasures",
    metadata,
    key(),
    required("tenant"),
    required("owner"),
    required(
        "pseudonym"
    ),  # Random, so that nothing leads back to the person once this row is gone.
    required("asked_by"),
    required("created_at", Millis),
    sa.Index("erasures_by_owner", "tenant", "owner", unique=True),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True, slots=True)
class Erasure:
    key: int
    tenant: str
    owner: str
    pseudonym: str
    asked_by: str

    @property
    def person(self) -> User:
        return User(self.owner, self.tenant)

    @property
    def by(self) -> User:
        name = self.pseudonym if self.asked_by == self.owner else self.asked_by
        return User(name, self.tenant, admin=True)


def begin(db: sa.Connection, admin: User, person_id: str) -> Erasure:
    """Or join the one that is under way."""
    whose = {"tenant": admin.tenant, "owner": person_id, "created_at": now_ms()}
    row = insert(db, erasures).values(
        **whose, asked_by=admin.id, pseudonym=f"erased-{secrets.token_hex(6)}"
    )
    joined = row.on_conflict_do_update(index_elements=["tenant", "owner"], set_=whose)
    erasure = fetch.one(db, Erasure, joined.returning(erasures))
    shut_out = insert(db, suspensions).values(**whose, suspended_by=admin.id)
    db.execute(shut_out.on_conflict_do_nothing())
    return erasure


def unfinished(db: sa.Connection) -> list[Erasure]:
    return fetch.every(db, Erasure, erasures.select().order_by(erasures.c.key))


def hold(db: sa.Connection, erasure: Erasure) -> bool:
    """False once it is over: what the name holds by then is a newcomer's."""
    query = sa.select(erasures.c.key).where(erasures.c.key == erasure.key)
    return db.scalar(query.with_for_update()) is not None


def finish(db: sa.Connection, erasure: Erasure) -> None:
    for column in (suspensions.c.owner, erasures.c.owner):
        db.execute(column.table.delete().where(names(column, erasure.person)))
    audit.record(db, erasure.by, "user.erase", erasure.pseudonym)
