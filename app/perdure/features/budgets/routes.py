"""Budgets, and how much of each is spent."""

from typing import Literal

from perdure.core.errors import Forbidden
from perdure.core.identity import User
from perdure.core.values import iso_time
from perdure.features.budgets.plans import Plans
from perdure.run.caps import DECIMALS
from perdure.store.database import Database
from perdure.web.routing import Caller, Given, Listing, Resource, api

router = api("usage")


class BudgetState(Resource):
    scope: Literal["tenant", "user"]
    user: str | None
    limit_usd: float
    spent_usd: float
    reserved_usd: float
    starts_at: str
    resets_at: str


@router.get("/budgets")
async def list_budgets(
    caller: Caller, database: Given[Database], plans: Given[Plans], user: str | None = None
) -> Listing[BudgetState]:
    """The caller's daily budget. An admin also gets the tenant's, and may name another `user`."""
    person = caller.user
    if user is not None and user != person.id:
        if not person.admin:
            raise Forbidden("Only an admin may see another person's budget.")
        person = User(user, person.tenant)
    items = []
    for allowance in await plans.of(person):
        if allowance.user is not None or caller.user.admin:
            taken, (start, end) = await database.read(allowance.taken), allowance.period
            state = BudgetState(
                scope="tenant" if allowance.user is None else "user",
                user=allowance.user,
                limit_usd=allowance.most,
                spent_usd=round(taken.spent, DECIMALS),
                reserved_usd=round(taken.reserved, DECIMALS),
                starts_at=iso_time(start),
                resets_at=iso_time(end),
            )
            items.append(state)
    return Listing(items=items)
