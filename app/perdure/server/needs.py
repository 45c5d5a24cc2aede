"""The list of all that needs a person."""

from fastapi import Response

from perdure.capabilities.tasks.people import describe
from perdure.core.values import Json
from perdure.server import approvals
from perdure.server.routing import Caller, Paged, api, listed
from perdure.store import needs
from perdure.store.tables import Row

router = api("needs")


def _describe_need(row: Row) -> Json:
    if "checker" in row._fields:
        return {**describe(row), "kind": "check" if row.status == "needs_check" else "stuck"}
    kind = "approval" if row.body["reason"] == "tool_call" else "question"
    return {**approvals.describe(row), "kind": kind}


@router.get("/needs-you")
async def list_needs(caller: Caller, paging: Paged) -> Response:
    """Each item is an approval or a task, whose `kind` is approval, question, check or stuck."""
    page = await caller.runtime.database.read(needs.listing, caller.user, paging)
    return listed(page, _describe_need)
