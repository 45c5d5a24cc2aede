"""All that waits for one person, as one list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import or_
from typing import Any, Literal, Self

import sqlalchemy as sa
from fastapi import APIRouter

from perdure.cluster.agents import Agents
from perdure.cluster.answering import Questions
from perdure.core.identity import User
from perdure.faces.rest.approvals import Approval
from perdure.faces.rest.unknown_outcomes import UnknownOutcome
from perdure.store import earlier_calls, fetch, interrupts
from perdure.store.database import Database
from perdure.store.paging import Page, Paging
from perdure.store.rows import DescribedInterrupt
from perdure.web.feature import Features, Need, NeedList
from perdure.web.routing import Caller, Given, Listing, Paged, api


class ApprovalNeed(Approval):
    kind: Literal["approval", "question", "action"]

    @classmethod
    def of(cls, row: DescribedInterrupt, **more: Any) -> Self:
        kinds = {"tool_call": "approval", "unknown_outcome": "action"}
        return super().of(row, kind=kinds.get(row.body["reason"], "question"))


class UnknownOutcomeNeed(UnknownOutcome):
    kind: Literal["unknown"] = "unknown"


def _approvals(as_approver: sa.ColumnElement[bool]) -> NeedList:
    query = partial(interrupts.awaiting, as_approver=as_approver)
    return NeedList(_own(query), "created_at", DescribedInterrupt, ApprovalNeed)


def _own(awaiting: Callable[[User], fetch.Query]) -> Callable[..., fetch.Query]:
    """An admin is not needed for others' work."""
    return lambda user, _: awaiting(replace(user, admin=False))


UNKNOWN_OUTCOMES = NeedList(
    _own(earlier_calls.awaiting), "created_at", earlier_calls.DescribedCall, UnknownOutcomeNeed
)


def router_for(features: Features) -> APIRouter:
    """Which kinds of item there are depends on the features that are on."""
    of_features = [each.needs_you for each in features.enabled if each.needs_you]
    lists, router = [*of_features, UNKNOWN_OUTCOMES], api("needs")
    any_item = reduce(or_, (each.item for each in lists), ApprovalNeed)
    needs = type("Needs", (Listing[any_item],), {})  # type: ignore[valid-type]

    @router.get("/needs-you", response_model=needs)
    async def list_needs(
        caller: Caller,
        database: Given[Database],
        questions: Given[Questions],
        agents: Given[Agents],
        paging: Paged,
    ) -> object:
        """Newest first. An item's `kind` says what it is."""
        approvals = _approvals(await questions.as_approver(caller.user))
        usable = [agent.id for agent in await agents.listing(caller.user)]
        page = await database.read(_listing, [approvals, *lists], caller.user, usable, paging)
        return needs(items=page.rows, next_cursor=page.next_cursor)

    return router


@dataclass(frozen=True, slots=True)
class _Place:
    place: int  # It tells both a row's key and its list, so that one cursor serves them all.


def _listing(
    db: sa.Connection, lists: Sequence[NeedList], user: User, agents: Sequence[str], paging: Paging
) -> Page[Need]:
    queries = [each.query(user, agents) for each in lists]
    count, parts = len(lists), []
    for number, (each, query) in enumerate(zip(lists, queries, strict=True)):
        columns = query.selected_columns
        since, place = columns[each.since], columns.key * count + number
        parts.append(query.with_only_columns(since.label("since"), place.label("place")))
    together = sa.union_all(*parts).subquery()
    page = paging.fetch(db, _Place, together.select(), together.c.since, together.c.place)
    places = [row.place for row in page.rows]
    found: dict[int, Need] = {}
    for number, (each, query) in enumerate(zip(lists, queries, strict=True)):
        if keys := [place // count for place in places if place % count == number]:
            rows = fetch.every(db, each.row, query.where(query.selected_columns.key.in_(keys)))
            found |= {row.key * count + number: each.item.of(row) for row in rows}
    return Page([found[place] for place in places if place in found], page.next_cursor)
