"""Writes that may or may not have happened, and a person's word on them."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import StrictBool

from perdure.core.values import Json, iso_time
from perdure.store import earlier_calls
from perdure.store.tables import Row
from perdure.web.problems import JsonResponse
from perdure.web.routing import Body, Caller, Paged, api, listed

router = api("unknown outcomes")


class Settlement(Body):
    happened: StrictBool


def describe(row: Row) -> Json:
    return {
        "id": row.id,
        "tool": row.tool,
        "arguments": row.arguments,
        "threadId": row.thread_id,
        "runId": row.run_id,
        "agent": row.agent,
        "user": row.requester,
        "happened": None if row.status == "unknown" else row.status == "happened",
        "settledBy": row.settled_by,
        "createdAt": iso_time(row.created_at),
    }


@router.get("/unknown-outcomes")
async def list_unknown_outcomes(
    caller: Caller, paging: Paged, thread_id: Annotated[str | None, Query(alias="threadId")] = None
) -> Response:
    """Those that the caller may settle."""
    page = await caller.runtime.database.read(earlier_calls.listing, caller.user, paging, thread_id)
    return listed(page, describe)


@router.post("/unknown-outcomes/{outcome}")
async def settle_unknown_outcome(caller: Caller, outcome: str, body: Settlement) -> Response:
    """Say whether the write happened. Until then, its tool asks before every call on the thread."""
    write = caller.runtime.database.write
    return JsonResponse(
        describe(await write(earlier_calls.settle, caller.user, outcome, body.happened))
    )
