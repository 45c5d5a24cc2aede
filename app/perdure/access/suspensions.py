"""People whom an admin has shut out of their tenant."""

from dataclasses import dataclass

import sqlalchemy as sa

from perdure.core.errors import Forbidden, InvalidRequest
from perdure.core.identity import User
from perdure.core.values import now_ms
from perdure.store import audit, fetch
from perdure.store.paging import Page, Paging
from perdure.store.tables import Millis, advisory_lock, key, metadata, required

suspensions = sa.Table(
    "suspensions",
    metadata,
    key(),
    required("tenant"),
    required("owner"),
    required("suspended_by"),
    required("created_at", Millis),
    sa.Index("suspensions_by_owner", "owner", "tenant", unique=True),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True, slots=True)
class SuspensionRow:
    key: int
    owner: str
    suspended_by: str
    created_at: int


def refusal(person: User) -> Forbidden:
    return Forbidden(f"An admin has suspended {person.id!r}.", code="user_suspended")


def suspend(db: sa.Connection, admin: User, person: str) -> SuspensionRow:
    """Suspending someone again changes nothing."""
    _require_admin(admin)
    if person == admin.id:
        raise InvalidRequest("user: you cannot suspend yourself. Ask another admin.")
    advisory_lock(db, f"suspensions/{admin.tenant}")
    query = suspensions.select().where(_of(admin.tenant, person))
    if earlier := fetch.first(db, SuspensionRow, query):
        return earlier
    audit.record(db, admin, "user.suspend", person)
    values = {"tenant": admin.tenant, "owner": person, "suspended_by": admin.id}
    add = suspensions.insert().values(**values, created_at=now_ms())
    return fetch.one(db, SuspensionRow, add.returning(suspensions))


def lift(db: sa.Connection, admin: User, person: str) -> None:
    _require_admin(admin)
    if db.execute(suspensions.delete().where(_of(admin.tenant, person))).rowcount:
        audit.record(db, admin, "user.reinstate", person)


def listing(db: sa.Connection, admin: User, paging: Paging) -> Page[SuspensionRow]:
    _require_admin(admin)
    query = suspensions.select().where(suspensions.c.tenant == admin.tenant)
    return paging.fetch(db, SuspensionRow, query, suspensions.c.key)


def _of(tenant: str, person: str) -> sa.ColumnElement[bool]:
    return (suspensions.c.tenant == tenant) & (suspensions.c.owner == person)


def _require_admin(user: User) -> None:
    if not user.admin:
        raise Forbidden("Only an admin may see or change suspensions.")
