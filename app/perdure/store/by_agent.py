"""The rows that go by an agent's id. They are found from the schema, so that none is missed."""

from collections.abc import Iterable

import sqlalchemy as sa

from perdure.store.tables import metadata

# People's work with an agent, which outlasts it. Any other row is the agent's own.
WORK = frozenset({"threads", "runs", "tasks", "automations", "ledger", "feedback"})


def tables() -> list[sa.Table]:
    """Those of tenants that have a column `agent`."""
    return [t for t in metadata.sorted_tables if "agent" in t.c and in_tenant(t, "") is not None]


def belongings() -> list[sa.Table]:
    return [table for table in tables() if table.name not in WORK]


def any_in(db: sa.Connection, among: Iterable[sa.Table], tenant: str, agent: str) -> bool:
    return any(db.scalar(sa.select(sa.exists().where(*_of(t, tenant, agent)))) for t in among)


def move(db: sa.Connection, among: Iterable[sa.Table], tenant: str, old: str, new: str) -> None:
    for table in among:
        db.execute(table.update().where(*_of(table, tenant, old)).values(agent=new))


def _of(table: sa.Table, tenant: str, agent: str) -> list[sa.ColumnElement[bool]]:
    theirs = in_tenant(table, tenant)
    assert theirs is not None
    return [table.c.agent == agent, theirs]


def in_tenant(table: sa.Table, tenant: str) -> sa.ColumnElement[bool] | None:
    """By its own column, or by that of the table of which it is a part."""
    if "tenant" in table.c and not table.c.tenant.nullable:
        return table.c.tenant == tenant
    for link in table.foreign_keys:
        if "tenant" in (whole := link.column.table).c:
            return link.parent.in_(sa.select(link.column).where(whole.c.tenant == tenant))
    return None
