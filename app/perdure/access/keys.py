"""API keys. Only a hash is kept; a key is random enough to need no salt."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from perdure.access import suspensions
from perdure.core.identity import User
from perdure.core.values import now_ms
from perdure.store import audit, fetch
from perdure.store.tables import JsonText, Millis, insert, metadata, required

PREFIX = "pdk_"
OPERATOR = "(operator)"  # In the audit log: whoever runs `perdure keys` has no user.

api_keys = sa.Table(
    "api_keys",
    metadata,
    required("id", primary_key=True),
    required("hash", sa.Text, unique=True),
    required("tenant"),
    required("owner"),
    required("admin", sa.Boolean),
    sa.Column("roles", JsonText),
    required("created_at", Millis),
    sa.Index("api_keys_by_owner", "owner", "tenant"),
)

# Tells someone with no key left from someone who never needed one.
revocations = sa.Table(
    "revocations",
    metadata,
    required("owner", primary_key=True),
    required("tenant", primary_key=True),
    required("admin", sa.Boolean, primary_key=True),
    sa.Column("roles", JsonText),  # Of all those keys.
)

_suspended = sa.exists().where(
    suspensions.suspensions.c.owner == api_keys.c.owner,
    suspensions.suspensions.c.tenant == api_keys.c.tenant,
)
_BY_HASH = sa.select(api_keys, _suspended.label("suspended")).where(
    api_keys.c.hash == sa.bindparam("hash")
)


@dataclass(frozen=True, slots=True)
class KeyRow:
    id: str
    tenant: str
    owner: str
    admin: bool
    roles: list[str] | None
    created_at: int


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def create(db: sa.Connection, user: User) -> str:
    key_id = PREFIX + secrets.token_hex(4)
    key = f"{key_id}_{secrets.token_hex(24)}"
    person = {"tenant": user.tenant, "owner": user.id, "admin": user.admin, "roles": user.roles}
    db.execute(api_keys.insert().values(id=key_id, hash=_hash(key), created_at=now_ms(), **person))
    _audit(db, "key.create", key_id, user)
    return key


def id_of(key: str) -> str:
    return key.rpartition("_")[0]


def holder(db: sa.Connection, key: str) -> User | None:
    """Raises Forbidden if they are suspended."""
    if (row := db.execute(_BY_HASH, {"hash": _hash(key)}).first()) is None:
        return None
    user = User(row.owner, row.tenant, row.admin, row.roles or ())
    if row.suspended:
        raise suspensions.refusal(user)
    return user


def listing(db: sa.Connection) -> Sequence[KeyRow]:
    return fetch.every(db, KeyRow, sa.select(api_keys).order_by(api_keys.c.created_at))


def revoke(db: sa.Connection, key_or_id: str) -> bool:
    named = (api_keys.c.id == key_or_id) | (api_keys.c.hash == _hash(key_or_id))
    row = db.execute(api_keys.delete().where(named).returning(api_keys)).first()
    if row:
        user = User(row.owner, row.tenant, row.admin, row.roles or ())
        _note_revocation(db, user)
        _audit(db, "key.revoke", row.id, user)
    return row is not None


def _note_revocation(db: sa.Connection, user: User) -> None:
    lost = {"owner": user.id, "tenant": user.tenant, "admin": user.admin}
    db.execute(insert(db, revocations).values(lost).on_conflict_do_nothing())
    earlier = db.scalar(sa.select(revocations.c.roles).filter_by(**lost).with_for_update())
    roles = sorted({*(earlier or ()), *user.roles})
    db.execute(revocations.update().filter_by(**lost).values(roles=roles))


def _audit(db: sa.Connection, action: str, key_id: str, of: User) -> None:
    roles = {"roles": of.roles} if of.roles else {}
    audit.record(db, User(OPERATOR, of.tenant), action, key_id, user=of.id, admin=of.admin, **roles)
