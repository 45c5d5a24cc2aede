"""One budget, as the cap that it puts on calls."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from perdure.core.errors import BudgetExceeded, ConfigError
from perdure.core.values import iso_time, now_ms
from perdure.core.webhooks import NoticeType
from perdure.features.budgets import store
from perdure.features.budgets.store import Spending
from perdure.run.caps import DECIMALS, Cap, Taken, unknown_price
from perdure.store import notices

ALERTS: dict[int, NoticeType] = {80: "budget.warning", 100: "budget.exceeded"}  # By percent.


@dataclass(frozen=True, kw_only=True)
class Allowance(Cap):
    tenant: str
    user: str | None  # A person's is for a day, and the whole tenant's for a month.
    spending: Spending

    @property
    def period(self) -> tuple[int, int]:
        """The start and the end of the present one."""
        start = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        end = start + timedelta(days=1)
        if self.user is None:
            start = start.replace(day=1)
            end = (start + timedelta(days=31)).replace(day=1)
        return round(start.timestamp() * 1000), round(end.timestamp() * 1000)

    def taken(self, db: sa.Connection) -> Taken:
        return self.spending.since(db, self.tenant, self.user, self.period[0])

    def refusal(self) -> BudgetExceeded:
        _, end = self.period
        whose = (
            "The tenant's budget for this month" if self.user is None else "Your budget for today"
        )
        message = f"{whose} is spent. It starts again at {iso_time(end)}."
        refusal = BudgetExceeded(message, math.ceil((end - now_ms()) / 1000))
        refusal.details = {"resetsAt": iso_time(end)}
        return refusal

    def without_price(self, model: str) -> ConfigError:
        return unknown_price("A budget", model)

    def note(self, db: sa.Connection, spent: float | None = None) -> None:
        if not notices.wanted(db, *ALERTS.values()):
            return
        spent = self.taken(db).spent if spent is None else spent
        start, end = self.period
        for percent, kind in ALERTS.items():
            reached = round(spent - self.most * percent / 100, DECIMALS) >= 0
            if reached and store.is_first_alert(
                db, self.tenant, self.user, start, self.most, percent
            ):
                whose = {"tenant": self.tenant, "user": self.user, "percent": percent}
                figures = {"limitUsd": self.most, "spentUsd": round(spent, DECIMALS)}
                notices.tell(db, kind, whose | figures | {"resetsAt": iso_time(end)})
