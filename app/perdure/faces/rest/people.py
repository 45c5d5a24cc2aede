"""The caller, the tenant's other people, and its audit log."""

from typing import Annotated, Self

from fastapi import Query

from perdure.access import known_users
from perdure.core.settings import Settings
from perdure.core.values import Json, iso_time
from perdure.store import audit
from perdure.store.database import Database
from perdure.web.routing import Caller, Given, Listing, Paged, Resource, api, listing_of

router = api("people")


class Me(Resource):
    id: str
    tenant: str
    admin: bool
    roles: list[str]
    auth: str
    dev: bool
    max_request_bytes: int


class KnownUser(Resource):
    id: str


class AuditEntry(Resource):
    user: str
    action: str
    target: str
    details: Json
    created_at: str

    @classmethod
    def of(cls, row: audit.AuditEntry) -> Self:
        return cls(
            user=row.actor,
            action=row.action,
            target=row.target,
            details=row.details,
            created_at=iso_time(row.created_at),
        )


@router.get("/me")
async def get_me(caller: Caller, settings: Given[Settings]) -> Me:
    user, dev = caller.user, caller.request.app.state.dev
    return Me(
        id=user.id,
        tenant=user.tenant,
        admin=user.admin,
        roles=list(user.roles),
        auth=settings.auth,
        dev=dev,
        max_request_bytes=settings.max_request_bytes,
    )


@router.get("/users")
async def list_users(
    caller: Caller,
    database: Given[Database],
    query: Annotated[str, Query(max_length=512)] = "",
    limit: Annotated[int, Query(ge=1, le=50)] = 20,
) -> Listing[KnownUser]:
    """Suggestions: those of the tenant with a key, a role or a thread, whose id has `query`."""
    found = await database.read(known_users.matching, caller.user, query, limit)
    return Listing(items=[KnownUser(id=name) for name in found])


@router.get("/audit")
async def list_audit_entries(
    caller: Caller,
    database: Given[Database],
    paging: Paged,
    user: str | None = None,
    action: str | None = None,
    target: str | None = None,
) -> Listing[AuditEntry]:
    """For an admin, newest first."""
    page = await database.read(
        audit.listing, caller.user, paging, actor=user, action=action, target=target
    )
    return listing_of(page, AuditEntry.of)
