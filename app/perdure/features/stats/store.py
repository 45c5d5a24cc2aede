"""Totals of runs over time."""

import sqlalchemy as sa

from perdure.core.identity import User
from perdure.store.tables import runs, threads
from perdure.store.threads import reachable


def by_interval(
    db: sa.Connection, user: User, start: int, width: int, agent: str | None
) -> dict[int, tuple[int, int, float | None]]:
    """Runs, failed runs and cost, by the number of the interval in which they began."""
    query = (
        sa.select(
            ((runs.c.created_at - start) // width).label("number"),
            sa.func.count(),
            sa.func.count().filter(runs.c.status == "failed"),
            sa.func.sum(runs.c.cost_usd),
        )
        .join_from(runs, threads)
        .where(reachable(user, "view"), runs.c.created_at >= start, runs.c.parent.is_(None))
        .group_by("number")
    )
    if agent is not None:
        query = query.where(runs.c.agent == agent)
    return {number: (count, failed, cost) for number, count, failed, cost in db.execute(query)}
