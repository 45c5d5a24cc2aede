"""Reading, following and cancelling runs."""

from typing import Annotated, Any, Self

from fastapi import Header, Query, Response
from pydantic import AwareDatetime

from perdure.core.usage import Usage
from perdure.core.values import Json, iso_time
from perdure.run.events import thread_url
from perdure.store import ledger, runs
from perdure.store.database import Database
from perdure.store.rows import DescribedRun
from perdure.web import views
from perdure.web.addresses import base_url
from perdure.web.gateway import Gateway
from perdure.web.resources import Accepted, RunOutput, RunProgress, ShownStatus
from perdure.web.routing import (
    EVENT_STREAM,
    Caller,
    Given,
    Listing,
    MetadataFilter,
    Paged,
    Resource,
    api,
    listing_of,
)
from perdure.web.streams import require_events

router = api("runs")

LAST_ID = 2**31 - 1


class RunError(Resource):
    code: str
    message: str


class RunSummary(RunProgress):
    id: str
    thread_id: str
    thread_title: str
    parent_run_id: str | None
    continues_run_id: str | None
    continued_by_run_id: str | None
    agent: str
    version: str
    user: str
    created_at: str
    ended_at: str | None
    error: RunError | None

    @classmethod
    def of(cls, row: DescribedRun, usage: Usage, **more: Any) -> Self:
        ending: Json = views.ending_of(row) | {"usage": usage.json()}
        return cls(
            id=row.id,
            thread_id=row.thread_id,
            thread_title=row.thread_title,
            parent_run_id=row.parent_id,
            continues_run_id=row.continues_id,
            continued_by_run_id=row.continued_by_id,
            agent=row.agent,
            version=row.version,
            user=row.owner,
            status=row.status,
            created_at=iso_time(row.created_at),
            ended_at=iso_time(row.ended_at) if row.ended_at else None,
            **ending,
            **more,
        )


class RunDetail(RunOutput, RunSummary):
    pass


@router.get("/runs")
async def list_runs(
    caller: Caller,
    database: Given[Database],
    paging: Paged,
    agent: str | None = None,
    status: ShownStatus | None = None,
    thread_id: Annotated[str | None, Query(alias="threadId")] = None,
    metadata: MetadataFilter = (),
    since: AwareDatetime | None = None,
    until: AwareDatetime | None = None,
    delegates: bool = True,
) -> Listing[RunSummary]:
    """Those that began from `since` and before `until`. A run's usage includes its delegates'."""
    start, end = (round(each.timestamp() * 1000) if each else None for each in (since, until))
    filters = thread_id, metadata, (start, end), delegates
    page = await database.read(
        runs.listing, caller.user, paging, *filters, agent=agent, status=status
    )
    used = await database.read(ledger.usage_of, [row.key for row in page.rows])
    return listing_of(page, lambda row: RunSummary.of(row, used[row.key]))


@router.get("/runs/{run}")
async def get_run(caller: Caller, database: Given[Database], run: str) -> RunDetail:
    """The run, with its `text`, `object` and `toolCalls` so far."""
    row = await database.read(runs.get, caller.user, run)
    made = await database.read(views.result, row.key)
    shown = {name: made[name] for name in ("text", "object", "toolCalls")}
    used = await database.read(ledger.usage_of, [row.key])
    return RunDetail.of(row, used[row.key], **shown)


@router.get("/runs/{run}/events", responses=EVENT_STREAM)
async def follow_run(
    caller: Caller,
    database: Given[Database],
    gateway: Given[Gateway],
    run: str,
    after: Annotated[int, Query(ge=0, le=LAST_ID)] = 0,
    last_event_id: Annotated[int | None, Header(ge=0, le=LAST_ID)] = None,
) -> Response:
    """The log, then live. `Last-Event-ID` wins, since a browser reconnects to the same URL."""
    row = await database.read(runs.get, caller.user, run)
    if row.ended_at:
        await database.read(require_events, row.key)
    start = after if last_event_id is None else last_event_id
    url = thread_url(base_url(caller.request), row.thread_id)
    return gateway.follow(caller, row.thread_key, url, lambda of: of.in_pieces(row.key, start))


@router.post("/runs/{run}/cancel", status_code=202)
async def cancel_run(
    caller: Caller, database: Given[Database], gateway: Given[Gateway], run: str
) -> Accepted:
    """Stop the run, on whichever replica has it. Its questions and its waits end too."""
    row = await database.read(runs.get, caller.user, run, "contribute")
    await gateway.cancel(row.key, caller.user)
    return Accepted(run_id=row.id, thread_id=row.thread_id)
