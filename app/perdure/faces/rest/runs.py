"""Reading, following and cancelling runs."""

from typing import Annotated, Literal

from fastapi import Header, Query, Response

from perdure.store import runs
from perdure.web import views
from perdure.web.problems import JsonResponse
from perdure.web.routing import EVENT_STREAM, Caller, Paged, api, listed, streams
from perdure.web.sse import FollowerStream
from perdure.web.streams import require_events

router = api("runs")

Status = Literal["queued", "running", "interrupted", "completed", "failed", "cancelled"]
LAST_ID = 2**31 - 1


@router.get("/runs")
async def list_runs(
    caller: Caller,
    paging: Paged,
    agent: str | None = None,
    status: Status | None = None,
    thread_id: Annotated[str | None, Query(alias="threadId")] = None,
) -> Response:
    page = await caller.runtime.database.read(
        runs.listing, caller.user, paging, agent=agent, status=status, thread_id=thread_id
    )
    return listed(page, views.describe_run)


@router.get("/runs/{run}")
async def get_run(caller: Caller, run: str) -> Response:
    """The run, with its `text`, `object` and `toolCalls` so far."""
    row = await caller.runtime.database.read(runs.get, caller.user, run)
    made = await caller.runtime.database.read(views.result, row.key)
    shown = {name: made[name] for name in ("text", "object", "toolCalls")}
    return JsonResponse(views.describe_run(row) | shown)


@router.get("/runs/{run}/events", responses=EVENT_STREAM)
async def follow_run(
    caller: Caller,
    run: str,
    after: Annotated[int, Query(ge=0, le=LAST_ID)] = 0,
    last_event_id: Annotated[int | None, Header(ge=0, le=LAST_ID)] = None,
) -> Response:
    """The log, then live. `Last-Event-ID` wins, since a browser reconnects to the same URL."""
    row = await caller.runtime.database.read(runs.get, caller.user, run)
    if row.ended_at:
        await caller.runtime.database.read(require_events, row.key)
    start = after if last_event_id is None else last_event_id
    source = streams(caller, row.thread_key, row.thread_id)
    batches = source.while_shared(caller.user, source.in_pieces(row.key, start))
    return FollowerStream(caller, batches)


@router.post("/runs/{run}/cancel", status_code=202)
async def cancel_run(caller: Caller, run: str) -> Response:
    """Stop the run, on whichever replica has it. If it ended in questions, they are withdrawn."""
    row = await caller.runtime.database.read(runs.get, caller.user, run, "contribute")
    await caller.runtime.cancel(row.key, caller.user)
    return JsonResponse({"runId": row.id, "threadId": row.thread_id}, 202)
