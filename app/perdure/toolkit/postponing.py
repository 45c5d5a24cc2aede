"""Tasks and automations that cannot start yet. They stay due, and hold up no others."""

import time
from collections.abc import Sequence
from typing import Protocol

import sqlalchemy as sa

from perdure.cluster.overload import QueueFull
from perdure.cluster.routing import Routing
from perdure.core.errors import AgentNotFound, RateLimited

AGENT_SECONDS = 2  # Between two looks for a replica that has a missing agent.

Group = tuple[tuple[str, str], ...]  # The rows that have these values in these columns.


class DueWork(Protocol):
    @property
    def tenant(self) -> str: ...

    @property
    def agent(self) -> str: ...


class Postponed:
    def __init__(self, routing: Routing, table: sa.Table) -> None:
        """The table has the columns `tenant`, `owner` and `agent`."""
        self._routing, self._table = routing, table
        self._until: dict[Group, float] = {}
        self._served: set[str] = set()  # The tenants that have had their turn in this round.

    async def takes(self, row: DueWork, error: Exception) -> bool:
        """Whether this error only means "later". If so, work of the same kind waits with it."""
        if isinstance(error, RateLimited):
            columns = ["tenant"] if isinstance(error, QueueFull) else ["tenant", "owner"]
            seconds = error.retry_after
        elif isinstance(error, AgentNotFound) and await self._routing.worth_waiting_for(row.agent):
            columns, seconds = ["tenant", "owner", "agent"], AGENT_SECONDS
        else:
            return False
        self._until[tuple((c, getattr(row, c)) for c in columns)] = time.monotonic() + seconds
        return True

    def __contains__(self, row: DueWork) -> bool:
        return any(all(getattr(row, c) == value for c, value in group) for group in self._until)

    def __bool__(self) -> bool:
        return bool(self._until or self._served)

    def others(self) -> sa.ColumnElement[bool]:
        """A condition for the rows to look at next."""
        now, c = time.monotonic(), self._table.c
        self._until = {group: until for group, until in self._until.items() if until > now}
        alike: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
        for group in [*self._until, *((("tenant", tenant),) for tenant in self._served)]:
            columns, values = zip(*group, strict=True)
            alike.setdefault(columns, []).append(values)
        left_out = (sa.tuple_(*(c[name] for name in cs)).not_in(vs) for cs, vs in alike.items())
        return sa.and_(sa.true(), *left_out)

    def rotate_tenants(self, looked_at: Sequence[DueWork], there_is_more: bool) -> bool:
        """After a full batch, other tenants come first. Returns whether to look again at once."""
        if there_is_more:
            self._served.update(row.tenant for row in looked_at)
            return True
        left_out, self._served = bool(self._served), set()
        return left_out
