"""What a period has cost so far, and which warnings about it have been given."""

import time
from typing import NamedTuple

import sqlalchemy as sa

from perdure.run import caps
from perdure.run.caps import Taken
from perdure.store.ledger import running
from perdure.store.tables import Millis, insert, ledger, metadata, required

SUM_SECONDS = 60
REMEMBERED = 10_000

budget_alerts = sa.Table(
    "budget_alerts",
    metadata,
    required("tenant", primary_key=True),
    required("owner", primary_key=True),  # Empty for the tenant's own budget.
    required("limit_usd", sa.Double, primary_key=True),
    required("percent", sa.Integer, primary_key=True),
    required("starts_at", Millis, primary_key=True),
)


class _Past(NamedTuple):
    until: int
    spent: float
    summed_at: float


class Spending:
    """A month may have millions of calls, so all but its latest are added up once a minute."""

    def __init__(self) -> None:
        self._past: dict[tuple[str, str | None, int], _Past] = {}

    def since(self, db: sa.Connection, tenant: str, user: str | None, start: int) -> Taken:
        whose = [ledger.c.tenant == tenant, *([] if user is None else [ledger.c.owner == user])]
        past = self._past.get((tenant, user, start))
        if past is None or time.monotonic() - past.summed_at > SUM_SECONDS:
            oldest = db.scalar(sa.select(sa.func.min(ledger.c.created_at)).where(running, *whose))
            settled = caps.database_time(db) - 2 * caps.LAG_MS
            until = max(start, min(oldest or settled, settled))
            ended = caps.taken(
                db, "cost_usd", *whose, ledger.c.created_at.between(start, until - 1)
            )
            if len(self._past) >= REMEMBERED:
                self._past.clear()
            past = self._past[tenant, user, start] = _Past(until, ended.spent, time.monotonic())
        recent = caps.taken(db, "cost_usd", *whose, ledger.c.created_at >= past.until)
        return Taken(past.spent + recent.spent, recent.reserved)


def is_first_alert(
    db: sa.Connection, tenant: str, user: str | None, start: int, limit_usd: float, percent: int
) -> bool:
    about = {"tenant": tenant, "owner": user or "", "limit_usd": limit_usd, "percent": percent}
    row = insert(db, budget_alerts).values(**about, starts_at=start)
    if db.scalar(row.on_conflict_do_nothing().returning(budget_alerts.c.percent)) is None:
        return False
    own = (budget_alerts.c[name] == about[name] for name in ("tenant", "owner"))
    db.execute(budget_alerts.delete().where(*own, budget_alerts.c.starts_at < start))
    return True
