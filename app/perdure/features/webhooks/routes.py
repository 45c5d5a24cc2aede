"""Deliveries that have not succeeded, for a tenant's admins."""

import json

import sqlalchemy as sa

from perdure.core.errors import Conflict
from perdure.core.values import Json, iso_time
from perdure.features.webhooks import store
from perdure.features.webhooks.sender import Sender
from perdure.features.webhooks.store import DeliveryRow, Status
from perdure.store import audit
from perdure.store.database import Database
from perdure.web.routing import Caller, Given, Listing, Paged, Resource, api, listing_of

router = api("webhooks")


class Delivery(Resource):
    id: str
    event_id: str
    type: str
    data: Json
    host: str
    status: Status
    attempts: int
    error: str | None
    next_attempt_at: str | None
    created_at: str

    @classmethod
    def of(cls, row: DeliveryRow) -> "Delivery":
        return cls(
            id=row.id,
            event_id=row.event_id,
            type=row.type,
            data=json.loads(row.body)["data"],
            host=row.host,
            status="failed" if row.due_at is None else "pending",
            attempts=row.attempts,
            error=row.error,
            next_attempt_at=None if row.due_at is None else iso_time(row.due_at),
            created_at=iso_time(row.created_at),
        )


@router.get("/webhooks/deliveries")
async def list_webhook_deliveries(
    caller: Caller, database: Given[Database], paging: Paged, status: Status | None = None
) -> Listing[Delivery]:
    """Those that are still being tried, or were given up. For an admin, newest first."""
    return listing_of(await database.read(store.listing, caller.user, paging, status), Delivery.of)


@router.post("/webhooks/deliveries/{delivery}/resend", status_code=202)
async def resend_webhook_delivery(
    caller: Caller, database: Given[Database], sender: Given[Sender], delivery: str
) -> Delivery:
    """Try it now, and for another day. If its URL is gone, at the one that took its place."""

    def renew(db: sa.Connection) -> DeliveryRow:
        row = store.lock(db, caller.user, delivery)
        takers = [each for each in sender.endpoints.values() if row.type in each.kinds]
        fitting = [each for each in takers if each.id == row.endpoint] or takers
        if len(fitting) > 1:
            fitting = [each for each in fitting if each.host == row.host]
        if len(fitting) != 1:
            message = f"Its URL is gone, and there is no single other one that takes {row.type}."
            raise Conflict(message, code="endpoint_gone")
        audit.record(db, caller.user, "delivery.resend", row.id, type=row.type)
        return store.renew(db, row, fitting[0].id, fitting[0].host)

    renewed = await database.write(renew)
    sender.nudge()
    return Delivery.of(renewed)
