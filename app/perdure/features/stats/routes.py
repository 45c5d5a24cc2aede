"""Runs, errors and cost over time."""

from typing import Literal

from fastapi import Response
from pydantic import AwareDatetime

from perdure.core.errors import InvalidRequest
from perdure.core.values import iso_time, now_ms
from perdure.features.stats import store as stats
from perdure.web.problems import JsonResponse
from perdure.web.routing import Caller, api

router = api("runs")

MILLISECONDS = {"hour": 3_600_000, "day": 86_400_000}
DEFAULT_INTERVALS, MAX_INTERVALS = 24, 1000


@router.get("/stats")
async def get_stats(
    caller: Caller,
    interval: Literal["hour", "day"] = "hour",
    since: AwareDatetime | None = None,
    agent: str | None = None,
) -> Response:
    """One item for each interval from `since` to now. A delegate counts within its caller's run."""
    width, now = MILLISECONDS[interval], now_ms()
    default = (now // width - DEFAULT_INTERVALS + 1) * width
    start = round(since.timestamp() * 1000) if since else default
    starts = range(start, now + 1, width)
    if len(starts) > MAX_INTERVALS:
        raise InvalidRequest(f"since: may be {MAX_INTERVALS:,} {interval}s ago at most.")
    found = await caller.runtime.database.read(stats.by_interval, caller.user, start, width, agent)
    totals = (found.get(index, (0, 0, None)) for index in range(len(starts)))
    items = [
        {"start": iso_time(at), "runs": runs, "errors": errors, "costUsd": cost}
        for at, (runs, errors, cost) in zip(starts, totals, strict=True)
    ]
    return JsonResponse({"items": items, "nextCursor": None})
