"""Who ran, approved, shared or changed what. An entry outlives what it is about."""

from dataclasses import dataclass

import sqlalchemy as sa

from perdure.core.errors import Forbidden
from perdure.core.identity import User
from perdure.core.values import Json, now_ms
from perdure.store.paging import Page, Paging
from perdure.store.tables import JsonText, Millis, key, metadata, required

audit_log = sa.Table(
    "audit_log",
    metadata,
    key(),
    required("tenant"),
    required("actor"),
    required("action"),
    required("target"),
    required("details", JsonText),
    required("created_at", Millis),
    sa.Index("audit_log_by_tenant", "tenant", "key"),
    sa.Index("audit_log_by_actor", "tenant", "actor", "key"),
    sa.Index("audit_log_by_action", "tenant", "action", "key"),
    sa.Index("audit_log_by_target", "target", postgresql_using="hash"),  # Of any length.
    sqlite_autoincrement=True,
)
_ADD = audit_log.insert().inline()


@dataclass(frozen=True, slots=True)
class AuditEntry:
    actor: str
    action: str
    target: str
    details: Json
    created_at: int


def record(db: sa.Connection, user: User, action: str, target: str, /, **details: object) -> None:
    """Call it in the transaction that does the deed.

    `action` is `noun.verb`, and `target` the noun's id. `details` name things, and hold no content.
    """
    what = {"action": action, "target": target, "details": details, "created_at": now_ms()}
    db.execute(_ADD, {"tenant": user.tenant, "actor": user.id, **what})


def listing(
    db: sa.Connection, /, user: User, paging: Paging, **equal: str | None
) -> Page[AuditEntry]:
    """`equal` filters by `actor`, `action` or `target`."""
    if not user.admin:
        raise Forbidden("Only an admin may read the audit log.")
    filters = (audit_log.c[name] == value for name, value in equal.items() if value is not None)
    query = audit_log.select().where(audit_log.c.tenant == user.tenant, *filters)
    return paging.fetch(db, AuditEntry, query, audit_log.c.key)
