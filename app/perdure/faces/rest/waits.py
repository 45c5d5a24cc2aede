"""Calls that wait, and the signals that end their waits."""

from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import Body, Query

from perdure.cluster.waking import Waits
from perdure.core.errors import Forbidden
from perdure.core.identity import User
from perdure.core.values import iso_time, parse_untrusted
from perdure.run import wait_texts
from perdure.run.approvers import ApproverRule
from perdure.store import actions, interrupts, waits
from perdure.store.database import Database
from perdure.store.paging import Paging
from perdure.web.routing import OMITTED, Caller, Given, Listing, Paged, Resource, api

router = api("waits")


class Awaited(Resource):
    kind: waits.Kind
    name: str
    until: str | None
    approval_id: str | None = OMITTED
    approvers: str | None = OMITTED  # In words, where it is not for the requester to answer.


class Action(Resource):
    name: str
    kind: actions.Kind
    status: actions.Status


class Wait(Resource):
    id: str
    tool: str
    tool_call_id: str
    arguments: Any
    waits_for: list[Awaited]  # Empty while a run goes on with the call.
    actions: list[Action]
    thread_id: str
    run_id: str
    agent: str
    user: str
    created_at: str


class SignalReceipt(Resource):
    first: bool  # False if an earlier signal has this key, and stands.


@router.get("/waits")
async def list_waits(
    caller: Caller,
    database: Given[Database],
    paging: Paged,
    thread_id: Annotated[str | None, Query(alias="threadId")] = None,
) -> Listing[Wait]:
    """A thread's include those of its delegates."""
    return await database.read(listing, caller.user, paging, thread_id)


def listing(db: sa.Connection, user: User, paging: Paging, thread_id: str | None) -> Listing[Wait]:
    page = waits.listing(db, user, paging, thread_id)
    of_call: dict[str, list[Action]] = {row.id: [] for row in page.rows}
    for each in actions.outlines(db, [(row.thread_key, row.id) for row in page.rows]):
        of_call[each.call].append(Action(name=each.name, kind=each.kind, status=each.status))
    asked = [each["question"] for row in page.rows for each in row.awaits if "question" in each]
    approvers = {
        name: ApproverRule.parse(rule).in_words
        for name, rule in interrupts.rules_of(db, asked).items()
    }
    items = [
        Wait(
            id=row.id,
            tool=row.tool,
            tool_call_id=row.call_id,
            arguments=(row.intent or {}).get("edited") or parse_untrusted(row.arguments, 1000),
            waits_for=[]
            if row.status == "resumed"
            else [
                Awaited(**each, approvers=approvers.get(each.get("approvalId", "")))
                for each in wait_texts.as_shown(row.awaits)
            ],
            actions=of_call[row.id],
            thread_id=row.thread_id,
            run_id=row.run_id,
            agent=row.agent,
            user=row.requester,
            created_at=iso_time(row.created_at),
        )
        for row in page.rows
    ]
    return Listing(items=items, next_cursor=page.next_cursor)


@router.post("/signals/{key:path}", status_code=202)
async def send_signal(
    caller: Caller, waiting: Given[Waits], key: str, payload: Annotated[Any, Body()] = None
) -> SignalReceipt:
    """The body is the payload. It reaches the calls of the caller's tenant that wait for `key`."""
    if not caller.user.admin:
        raise Forbidden("Only an admin may send a signal.")
    return SignalReceipt(first=await waiting.signal(caller.user.tenant, key, payload, caller.user))
