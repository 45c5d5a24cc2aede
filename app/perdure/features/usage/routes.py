"""What was used and what it cost, by group and by run."""

from datetime import UTC, date, datetime, time
from typing import Annotated, Literal

from fastapi import Query, Response
from pydantic import AwareDatetime

from perdure.core.errors import InvalidRequest
from perdure.core.usage import Usage
from perdure.core.values import Json, iso_time
from perdure.features.usage import store
from perdure.features.usage.spreadsheet import as_csv
from perdure.run.caps import DECIMALS
from perdure.store import ledger, runs
from perdure.store.database import Database
from perdure.store.ledger import CallStatus, ModelCall, Purpose
from perdure.web.resources import TokenUsage
from perdure.web.routing import OMITTED, Caller, Given, Listing, Resource, api

router = api("usage")


class Group(Resource):
    day: date | None = OMITTED
    user: str | None = OMITTED
    agent: str | None = OMITTED
    model: str | None = OMITTED
    purpose: str | None = OMITTED
    calls: int
    estimated_calls: int
    unpriced_calls: int


class GroupUsage(TokenUsage, Group):
    @classmethod
    def of(cls, row: Json) -> "GroupUsage":
        cost = row["cost_usd"] and round(row["cost_usd"], DECIMALS)
        total = Usage.load(row).total_tokens
        return cls.model_validate(row | {"total_tokens": total, "cost_usd": cost})


class CallUsage(Resource):
    purpose: Purpose
    model: str
    status: CallStatus
    estimated: bool
    usage: TokenUsage
    created_at: str
    ended_at: str | None

    @classmethod
    def of(cls, call: ModelCall) -> "CallUsage":
        ended_at = iso_time(call.ended_at) if call.ended_at else None
        return cls(**call.json(), created_at=iso_time(call.created_at), ended_at=ended_at)


@router.get(
    "/usage",
    response_model=Listing[GroupUsage],
    responses={200: {"content": {"text/csv": {}}}},
)
async def get_usage(
    caller: Caller,
    database: Given[Database],
    group_by: Annotated[list[str], Query(alias="groupBy")] = ["day"],  # noqa: B006
    since: AwareDatetime | date | None = None,
    until: AwareDatetime | date | None = None,
    user: str | None = None,
    agent: str | None = None,
    model: str | None = None,
    format: Literal["json", "csv"] | None = None,
) -> Listing[GroupUsage] | Response:
    """The caller's own model calls, or for an admin the tenant's, from `since` up to `until`.

    `groupBy` is any of `day`, `user`, `agent`, `model` and `purpose`, between commas.
    """
    by = list(dict.fromkeys(name.strip() for names in group_by for name in names.split(",")))
    if not store.GROUPS.keys() >= set(by):
        raise InvalidRequest(f"groupBy: must be one or more of {', '.join(store.GROUPS)}.")
    period = _millis(since), _millis(until)
    found = await database.read(
        store.grouped, caller.user, by, *period, user=user, agent=agent, model=model
    )
    items = [GroupUsage.of(row) for row in found]
    accepts_csv = caller.request.headers.get("accept", "").startswith("text/csv")
    if format == "json" or not (format or accepts_csv):
        return Listing(items=items)
    fields = GroupUsage.model_fields
    names = [*by, *(name for name in fields if name not in store.GROUPS)]
    body = as_csv(
        [fields[name].alias or name for name in names],
        ([getattr(item, name) for name in names] for item in items),
    )
    download = {"Content-Disposition": 'attachment; filename="usage.csv"'}
    return Response(body, media_type="text/csv", headers=download)


@router.get("/runs/{run}/usage")
async def list_model_calls(
    caller: Caller, database: Given[Database], run: str
) -> Listing[CallUsage]:
    """The run's own model calls, oldest first. A delegate's are under the delegate's run."""
    row = await database.read(runs.get, caller.user, run)
    return Listing(items=[*map(CallUsage.of, await database.read(ledger.calls_of, row.key))])


def _millis(moment: date | None) -> int | None:
    if moment is None:
        return None
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time(), UTC)
    return round(moment.timestamp() * 1000)
