"""The MCP servers that an agent has adopted for a person."""

import sqlalchemy as sa

from perdure.core.errors import NotFound
from perdure.core.identity import User
from perdure.store.tables import insert, metadata, required

connections = sa.Table(
    "connections",
    metadata,
    required("tenant", primary_key=True),
    required("owner", primary_key=True),
    required("agent", primary_key=True),
    required("name", primary_key=True),
    required("url"),
)


def _of(user: User, agent: str) -> sa.ColumnElement[bool]:
    c = connections.c
    return (c.tenant == user.tenant) & (c.owner == user.id) & (c.agent == agent)


def urls(db: sa.Connection, user: User, agent: str) -> dict[str, str]:
    """By name."""
    query = sa.select(connections.c.name, connections.c.url).where(_of(user, agent))
    return dict(db.execute(query.order_by(connections.c.name)).all())


def put(db: sa.Connection, user: User, agent: str, name: str, url: str) -> None:
    key = {"tenant": user.tenant, "owner": user.id, "agent": agent, "name": name}
    row = insert(db, connections).values(**key, url=url)
    db.execute(row.on_conflict_do_update(index_elements=list(key), set_={"url": url}))


def remove(db: sa.Connection, user: User, agent: str, name: str) -> None:
    db.execute(connections.delete().where(_of(user, agent), connections.c.name == name))


def delete(db: sa.Connection, user: User, agent: str, name: str) -> None:
    """Unlike `remove`, it must be there."""
    if name not in urls(db, user, agent):
        raise NotFound(f"You have no connection {name!r}.", code="connection_not_found")
    remove(db, user, agent, name)


def forget_agent(db: sa.Connection, tenant: str, agent: str) -> None:
    c = connections.c
    db.execute(connections.delete().where(c.tenant == tenant, c.agent == agent))
