"""Writes that may or may not have happened, and a person's word on them."""

from typing import Annotated, Any, Self

from fastapi import Query
from pydantic import StrictBool

from perdure.core.values import iso_time
from perdure.store import earlier_calls
from perdure.store.database import Database
from perdure.store.earlier_calls import DescribedCall
from perdure.web.routing import Body, Caller, Given, Listing, Paged, Resource, api, listing_of

router = api("unknown outcomes")


class Settlement(Body):
    happened: StrictBool


class UnknownOutcome(Resource):
    id: str
    tool: str
    arguments: Any
    thread_id: str
    run_id: str | None
    agent: str
    user: str | None
    happened: bool | None
    settled_by: str | None
    created_at: str

    @classmethod
    def of(cls, row: DescribedCall) -> Self:
        return cls(
            id=row.id,
            tool=row.tool,
            arguments=row.arguments,
            thread_id=row.thread_id,
            run_id=row.run_id,
            agent=row.agent,
            user=row.requester,
            happened=None if row.status == "unknown" else row.status == "happened",
            settled_by=row.settled_by,
            created_at=iso_time(row.created_at),
        )


@router.get("/unknown-outcomes")
async def list_unknown_outcomes(
    caller: Caller,
    database: Given[Database],
    paging: Paged,
    thread_id: Annotated[str | None, Query(alias="threadId")] = None,
) -> Listing[UnknownOutcome]:
    """Those that the caller may settle."""
    page = await database.read(earlier_calls.listing, caller.user, paging, thread_id)
    return listing_of(page, UnknownOutcome.of)


@router.post("/unknown-outcomes/{outcome}")
async def settle_unknown_outcome(
    caller: Caller, database: Given[Database], outcome: str, body: Settlement
) -> UnknownOutcome:
    """Say whether the write happened. Until then, its tool asks before every call on the thread."""
    row = await database.write(earlier_calls.settle, caller.user, outcome, body.happened)
    return UnknownOutcome.of(row)
