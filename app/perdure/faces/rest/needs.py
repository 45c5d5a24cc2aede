"""The list of all that needs a person."""

from fastapi import Response

from perdure.core.values import Json
from perdure.faces.rest import approvals, unknown_outcomes
from perdure.faces.rest import needs_query as needs
from perdure.features.tasks.resources import TaskNeed
from perdure.store.tables import Row
from perdure.web.routing import Caller, Paged, api, listed

router = api("needs")


def _describe_need(row: Row) -> Json:
    if "fingerprints" in row._fields:
        return {
            **unknown_outcomes.UnknownOutcome.of(row).model_dump(by_alias=True),
            "kind": "unknown",
        }
    if "checker" in row._fields:
        return TaskNeed.of(row).model_dump(by_alias=True)
    kind = "approval" if row.body["reason"] == "tool_call" else "question"
    return {**approvals.Approval.of(row).model_dump(by_alias=True), "kind": kind}


@router.get("/needs-you")
async def list_needs(caller: Caller, paging: Paged) -> Response:
    """An item's `kind` is approval or question, check or stuck (a task), or unknown (a write)."""
    page = await caller.runtime.database.read(needs.listing, caller.user, paging)
    return listed(page, _describe_need)
