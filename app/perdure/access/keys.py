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
from perdure.store.tables import Millis, insert, metadata, required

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
    created_at: int


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def create(db: sa.Connection, user: User) -> str:
    key_id = PREFIX + secrets.token_hex(4)
    key = f"{key_id}_{secrets.token_hex(24)}"
    person = {"tenant": user.tenant, "owner": user.id, "admin": user.admin}
    db.execute(api_keys.insert().values(id=key_id, hash=_hash(key), created_at=now_ms(), **person))
    _audit(db, "key.create", key_id, user)
    return key


def id_of(key: str) -> str:
    return key.rpartition("_")[0]


def holder(db: sa.Connection, key: str) -> User | None:
    """Raises Forbidden if they are suspended."""
    if (row := db.execute(_BY_HASH, {"hash": _hash(key)}).first()) is None:
        return None
    user = User(row.owner, row.tenant, row.admin)
    if row.suspended:
        raise suspensions.refusal(user)
    return user


def listing(db: sa.Connection) -> Sequence[KeyRow]:
    return fetch.every(db, KeyRow, sa.select(api_keys).order_by(api_keys.c.created_at))


def revoke(db: sa.Connection, key_or_id: str) -> bool:
    named = (api_keys.c.id == key_or_id) | (api_keys.c.hash == _hash(key_or_id))
    row = db.execute(api_keys.delete().where(named).returning(api_keys)).first()
    if row:
        lost = {"owner": row.owner, "tenant": row.tenant, "admin": row.admin}
        db.execute(insert(db, revocations).values(lost).on_conflict_do_nothing())
        _audit(db, "key.revoke", row.id, User(row.owner, row.tenant, row.admin))
    return row is not None


def _audit(db: sa.Connection, action: str, key_id: str, of: User) -> None:
    audit.record(db, User(OPERATOR, of.tenant), action, key_id, user=of.id, admin=of.admin)
