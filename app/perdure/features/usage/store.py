"""The ledger's sums, by group."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import sqlalchemy as sa

from perdure.core.errors import InvalidRequest
from perdure.core.identity import User
from perdure.core.values import Json
from perdure.store.ledger import ended, sums, visible
from perdure.store.tables import ledger

DAY_MS = 86_400_000
MOST_GROUPS = 100_000
GROUPS: dict[str, sa.ColumnElement[Any]] = {
    "day": ledger.c.created_at // DAY_MS,
    "user": ledger.c.owner,
    "agent": ledger.c.agent,
    "model": ledger.c.model,
    "purpose": ledger.c.purpose,
}


def grouped(
    db: sa.Connection,
    /,
    caller: User,
    by: Sequence[str],
    since: int | None,
    until: int | None,
    **equal: str | None,
) -> list[Json]:
    """`equal` filters by any group but the day."""
    groups = [GROUPS[name].label(name) for name in by]
    unpriced = ledger.c.cost_usd.is_(None) & (ledger.c.input_tokens + ledger.c.output_tokens > 0)
    query = sa.select(
        *groups,
        sa.func.count().label("calls"),
        sa.func.count().filter(ledger.c.estimated).label("estimated_calls"),
        sa.func.count().filter(unpriced).label("unpriced_calls"),
        *sums(),
    ).where(visible(caller), ended)
    query = query.where(*(GROUPS[name] == it for name, it in equal.items() if it is not None))
    if since is not None:
        query = query.where(ledger.c.created_at >= since)
    if until is not None:
        query = query.where(ledger.c.created_at < until)
    query = query.group_by(*groups).order_by(*groups).limit(MOST_GROUPS + 1)
    found = [row._asdict() for row in db.execute(query)]
    if len(found) > MOST_GROUPS:
        raise InvalidRequest(
            f"That is over {MOST_GROUPS:,} groups. Narrow it with since and until."
        )
    for row in found if "day" in by else ():
        row["day"] = date(1970, 1, 1) + timedelta(days=row["day"])
    return found
