"""API keys. Only a hash is kept; a key is random enough to need no salt."""

import hashlib
import secrets
from collections.abc import Sequence

import sqlalchemy as sa

from perdure.core.identity import User
from perdure.core.values import now_ms
from perdure.store import audit
from perdure.store.tables import Millis, Row, metadata, required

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
)

_BY_HASH = sa.select(api_keys.c.owner, api_keys.c.tenant, api_keys.c.admin).where(
    api_keys.c.hash == sa.bindparam("hash")
)


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def create(db: sa.Connection, user: User) -> str:
    key_id = PREFIX + secrets.token_hex(4)
    key = f"{key_id}_{secrets.token_hex(24)}"
    person = {"tenant": user.tenant, "owner": user.id, "admin": user.admin}
    db.execute(api_keys.insert().values(id=key_id, hash=_hash(key), created_at=now_ms(), **person))
    _audit(db, "key.create", key_id, user)
    return key


def holder(db: sa.Connection, key: str) -> User | None:
    row = db.execute(_BY_HASH, {"hash": _hash(key)}).first()
    return User(*row) if row else None


def strongest(db: sa.Connection, person: User) -> User | None:
    """This person, as an admin if any of their keys says so. None if they have no key."""
    theirs = (api_keys.c.tenant == person.tenant) & (api_keys.c.owner == person.id)
    flags = db.scalars(sa.select(api_keys.c.admin).where(theirs)).all()
    return User(person.id, person.tenant, any(flags)) if flags else None


def listing(db: sa.Connection) -> Sequence[Row]:
    return db.execute(sa.select(api_keys).order_by(api_keys.c.created_at)).all()


def revoke(db: sa.Connection, key_or_id: str) -> bool:
    named = (api_keys.c.id == key_or_id) | (api_keys.c.hash == _hash(key_or_id))
    row = db.execute(api_keys.delete().where(named).returning(api_keys)).first()
    if row:
        _audit(db, "key.revoke", row.id, User(row.owner, row.tenant, row.admin))
    return row is not None


def _audit(db: sa.Connection, action: str, key_id: str, of: User) -> None:
    audit.record(db, User(OPERATOR, of.tenant), action, key_id, user=of.id, admin=of.admin)
