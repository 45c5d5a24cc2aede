"""Totals of runs over time."""

from dataclasses import dataclass, replace

import sqlalchemy as sa

from perdure.core.identity import User
from perdure.store.ledger import ended, visible
from perdure.store.tables import ledger, runs, threads
from perdure.store.threads import reachable


@dataclass(frozen=True, slots=True)
class Totals:
    number: int  # Of the interval in which the runs and the calls began.
    runs: int = 0
    errors: int = 0
    cost_usd: float | None = None


def by_interval(
    db: sa.Connection, user: User, start: int, width: int, agent: str | None
) -> dict[int, Totals]:
    """Only the intervals that have a run or a model call."""
    counts = (
        sa.select(
            ((runs.c.created_at - start) // width).label("number"),
            sa.func.count(),
            sa.func.count().filter(runs.c.status == "failed"),
        )
        .join_from(runs, threads)
        .where(reachable(user, "view"), runs.c.created_at >= start)
        .where(runs.c.parent.is_(None) if agent is None else runs.c.agent == agent)
        .group_by("number")
    )
    costs = (
        sa.select(
            ((ledger.c.created_at - start) // width).label("number"),
            sa.func.sum(ledger.c.cost_usd),
        )
        .where(visible(user), ended, ledger.c.created_at >= start)
        .where(sa.true() if agent is None else ledger.c.agent == agent)
        .group_by("number")
    )
    found = {number: Totals(number, *its) for number, *its in db.execute(counts)}
    for number, cost in db.execute(costs):
        found[number] = replace(found.get(number) or Totals(number), cost_usd=cost)
    return found
