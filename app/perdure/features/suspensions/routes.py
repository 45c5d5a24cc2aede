"""Shutting a person out of the tenant, for its admins."""

from perdure.access import suspensions
from perdure.access.suspensions import SuspensionRow
from perdure.core.settings import Settings
from perdure.core.values import iso_time
from perdure.run.submission import check_id
from perdure.store.database import Database
from perdure.web.routing import Caller, Given, Listing, Paged, Resource, api

router = api("people")


class Suspension(Resource):
    user: str
    suspended_by: str
    created_at: str

    @classmethod
    def of(cls, row: SuspensionRow) -> "Suspension":
        created = iso_time(row.created_at)
        return cls(user=row.owner, suspended_by=row.suspended_by, created_at=created)


@router.get("/suspensions")
async def list_suspensions(
    caller: Caller, database: Given[Database], paging: Paged
) -> Listing[Suspension]:
    """For an admin, newest first."""
    page = await database.read(suspensions.listing, caller.user, paging)
    return Listing(items=[*map(Suspension.of, page.rows)], next_cursor=page.next_cursor)


@router.put("/users/{user}/suspension")
async def suspend_user(
    caller: Caller, database: Given[Database], settings: Given[Settings], user: str
) -> Suspension:
    """Refuse this person's requests, and stop all that runs for them. For an admin."""
    check_id("user", user, settings)
    return Suspension.of(await database.write(suspensions.suspend, caller.user, user))


@router.delete("/users/{user}/suspension", status_code=204)
async def lift_suspension(caller: Caller, database: Given[Database], user: str) -> None:
    await database.write(suspensions.lift, caller.user, user)
