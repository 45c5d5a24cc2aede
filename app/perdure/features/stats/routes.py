"""Runs, errors and cost over time."""

from typing import Literal

from pydantic import AwareDatetime, Field

from perdure.core.errors import InvalidRequest
from perdure.core.values import iso_time, now_ms
from perdure.features.stats import store as stats
from perdure.store.database import Database
from perdure.web.resources import ShownStatus
from perdure.web.routing import Caller, Given, Listing, Resource, api

router = api("runs")

MILLISECONDS = {"hour": 3_600_000, "day": 86_400_000}
DEFAULT_INTERVALS, MAX_INTERVALS = 24, 1000


class IntervalStats(Resource):
    start: str
    runs: int
    errors: int
    cost_usd: float | None
    runs_cost_usd: float | None = Field(description="Of the runs counted, as /api/runs gives it.")


@router.get("/stats")
async def get_stats(
    caller: Caller,
    database: Given[Database],
    interval: Literal["hour", "day"] = "hour",
    since: AwareDatetime | None = None,
    agent: str | None = None,
    status: ShownStatus | None = None,
) -> Listing[IntervalStats]:
    """One item for each interval from `since` to now. `costUsd` is that of `/api/usage`.

    A delegate's run counts only when its `agent` is asked for.
    """
    width, now = MILLISECONDS[interval], now_ms()
    default = (now // width - DEFAULT_INTERVALS + 1) * width
    start = round(since.timestamp() * 1000) if since else default
    starts = range(start, now + 1, width)
    if len(starts) > MAX_INTERVALS:
        raise InvalidRequest(f"since: may be {MAX_INTERVALS:,} {interval}s ago at most.")
    found = await database.read(stats.by_interval, caller.user, start, width, agent, status)
    totals = (found.get(number) or stats.Totals(number) for number in range(len(starts)))
    items = [
        IntervalStats(
            start=iso_time(at),
            runs=its.runs,
            errors=its.errors,
            cost_usd=its.cost_usd,
            runs_cost_usd=its.runs_cost_usd,
        )
        for at, its in zip(starts, totals, strict=True)
    ]
    return Listing(items=items)
