"""Which of the project's agents each replica has, or had. During a deploy they differ."""

from collections.abc import Collection

import sqlalchemy as sa

from perdure.store.tables import Millis, clock, metadata, replicas, required

KEPT_MS = 24 * 3600 * 1000  # Past the wait, since a replica that was given up on may yet wake.

replica_agents = sa.Table(
    "replica_agents",
    metadata,
    required("agent", primary_key=True),
    required("replica", sa.Text, primary_key=True),
    sa.Column("left_at", Millis),
)
_c = replica_agents.c


def _recent(db: sa.Connection, milliseconds: float) -> sa.ColumnElement[bool]:
    since_then = sa.func.coalesce(_c.left_at, 0) > clock(db) - round(milliseconds)
    return _c.replica.in_(sa.select(replicas.c.id)) | since_then


def declare(db: sa.Connection, replica: str, agents: Collection[str], wait_seconds: float) -> None:
    db.execute(replica_agents.delete().where(~_recent(db, wait_seconds * 1000 + KEPT_MS)))
    if agents:
        db.execute(replica_agents.insert(), [{"agent": a, "replica": replica} for a in agents])


def note_leaving(db: sa.Connection, gone: Collection[str]) -> None:
    db.execute(replica_agents.update().where(_c.replica.in_(gone)).values(left_at=clock(db)))


def holders(
    db: sa.Connection, agents: Collection[str], lease_seconds: float
) -> dict[str, set[str]]:
    """The living replicas that have any of these agents, and which."""
    alive = replicas.c.seen_at > clock(db) - round(lease_seconds * 1000)
    query = sa.select(_c.replica, _c.agent).join(replicas, replicas.c.id == _c.replica)
    found: dict[str, set[str]] = {}
    for replica, agent in db.execute(query.where(_c.agent.in_(agents), alive)):
        found.setdefault(replica, set()).add(agent)
    return found


def worth_waiting_for(db: sa.Connection, agent: str, wait_seconds: float) -> bool:
    """Whether a replica has this agent, or had it within that time."""
    had = sa.exists().where(_c.agent == agent, _recent(db, wait_seconds * 1000))
    return bool(db.scalar(sa.select(had)))
