"""Totals of runs over time."""

from dataclasses import dataclass, replace

import sqlalchemy as sa

from perdure.core.identity import User
from perdure.store.ledger import ended, visible, with_delegates
from perdure.store.runs import JOINED
from perdure.store.tables import ledger, runs, threads
from perdure.store.threads import reachable


@dataclass(frozen=True, slots=True)
class Totals:
    number: int  # Of the interval in which the runs and the calls began.
    runs: int = 0
    errors: int = 0
    cost_usd: float | None = None
    runs_cost_usd: float | None = None


def by_interval(
    db: sa.Connection, user: User, start: int, width: int, agent: str | None, status: str | None
) -> dict[int, Totals]:
    """Only the intervals that have a run or a model call."""
    interval = ((runs.c.created_at - start) // width).label("number")
    counted = (
        sa.select(runs.c.key)
        .join_from(runs, threads)
        .where(reachable(user, "view"), runs.c.created_at >= start)
        .where(runs.c.parent.is_(None) if agent is None else runs.c.agent == agent)
        .where(runs.c.status != JOINED if status is None else runs.c.status == status)
        .correlate(None)
    )
    counts = counted.with_only_columns(
        interval, sa.func.count(), sa.func.count().filter(runs.c.status == "failed")
    ).group_by("number")
    tree = with_delegates(counted)
    costs_of_runs = (
        sa.select(interval, sa.func.sum(ledger.c.cost_usd))
        .where(runs.c.key == tree.c.top, ledger.c.run_key == tree.c.key, ended)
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
    for number, cost in db.execute(costs_of_runs):
        found[number] = replace(found.get(number) or Totals(number), runs_cost_usd=cost)
    return found
