"""Totals of runs over time."""

from dataclasses import dataclass

import sqlalchemy as sa

from perdure.core.identity import User
from perdure.store import fetch
from perdure.store.tables import runs, threads
from perdure.store.threads import reachable


@dataclass(frozen=True, slots=True)
class Totals:
    number: int  # Of the interval in which the runs began.
    runs: int = 0
    errors: int = 0
    cost_usd: float | None = None


def by_interval(
    db: sa.Connection, user: User, start: int, width: int, agent: str | None
) -> dict[int, Totals]:
    """Only the intervals that have a run."""
    query = (
        sa.select(
            ((runs.c.created_at - start) // width).label("number"),
            sa.func.count().label("runs"),
            sa.func.count().filter(runs.c.status == "failed").label("errors"),
            sa.func.sum(runs.c.cost_usd).label("cost_usd"),
        )
        .join_from(runs, threads)
        .where(reachable(user, "view"), runs.c.created_at >= start, runs.c.parent.is_(None))
        .group_by("number")
    )
    if agent is not None:
        query = query.where(runs.c.agent == agent)
    return {totals.number: totals for totals in fetch.every(db, Totals, query)}
