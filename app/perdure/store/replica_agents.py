"""Which of the project's agents each replica has, or had. During a deploy they differ."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import sqlalchemy as sa

from perdure.store import threads
from perdure.store.rows import RunRow
from perdure.store.tables import Millis, clock, interrupts, metadata, replicas, required, runs

KEPT_MS = 24 * 3600 * 1000  # Past the wait, since a replica that was given up on may yet wake.

replica_agents = sa.Table(
    "replica_agents",
    metadata,
    required("agent", primary_key=True),
    required("replica", sa.Text, primary_key=True),
    required("version"),
    required("joined_at", Millis),
    sa.Column("left_at", Millis),
)
_c = replica_agents.c
_ASKERS = sa.select(runs.c.agent, runs.c.version).where(runs.c.key == interrupts.c.run_key)
_ANSWERED = _ASKERS.where(
    interrupts.c.thread_key == sa.bindparam("thread"),
    interrupts.c.resumed_by == sa.bindparam("run"),
)


class Need(NamedTuple):
    """An agent in one version, or in any."""

    agent: str
    version: str = ""

    def __str__(self) -> str:
        """As `runs.awaits` holds it. A file's name has no slash."""
        return f"{self.agent}/{self.version}" if self.version else self.agent

    @classmethod
    def parse(cls, text: str) -> "Need":
        return cls(*text.split("/", 1))

    @classmethod
    def met_by(cls, agent: str, version: str) -> set["Need"]:
        return {cls(agent), cls(agent, version)}


def _recent(db: sa.Connection, milliseconds: float) -> sa.ColumnElement[bool]:
    since_then = sa.func.coalesce(_c.left_at, 0) > clock(db) - round(milliseconds)
    return _c.replica.in_(sa.select(replicas.c.id)) | since_then


def declare(
    db: sa.Connection, replica: str, versions: Mapping[str, str], wait_seconds: float
) -> None:
    db.execute(replica_agents.delete().where(~_recent(db, wait_seconds * 1000 + KEPT_MS)))
    if versions:
        add = replica_agents.insert().values(replica=replica, joined_at=clock(db))
        db.execute(add, [{"agent": a, "version": version} for a, version in versions.items()])


def note_leaving(db: sa.Connection, gone: Collection[str]) -> None:
    db.execute(replica_agents.update().where(_c.replica.in_(gone)).values(left_at=clock(db)))


def holders(
    db: sa.Connection, needs: Collection[Need], lease_seconds: float
) -> dict[str, set[Need]]:
    """The living replicas that have any of these agents, and the needs that each one meets."""
    alive = replicas.c.seen_at > clock(db) - round(lease_seconds * 1000)
    query = sa.select(_c.replica, _c.agent, _c.version).join(replicas, replicas.c.id == _c.replica)
    found: dict[str, set[Need]] = {}
    for replica, *has in db.execute(query.where(_c.agent.in_({n.agent for n in needs}), alive)):
        found.setdefault(replica, set()).update(Need.met_by(*has))
    return found


def worth_waiting_for(db: sa.Connection, need: Need, wait_seconds: float) -> bool:
    """Whether a replica meets this need, or did within that time.

    A version that a later replica has replaced will not come back.
    """
    had = sa.select(_c.version).where(_c.agent == need.agent, _recent(db, wait_seconds * 1000))
    latest = db.scalar(had.order_by(_c.joined_at.desc()).limit(1))
    return latest is not None and need in Need.met_by(need.agent, latest)


def versions_that_ask(db: sa.Connection, tenant: str, thread_id: str) -> set[Need]:
    """Of the open questions on a thread, and on its delegates' threads."""
    top = threads.find(db, tenant, thread_id)
    return _askers(db, _open_under(top.key)) if top else set()


def versions_answered(db: sa.Connection, run: RunRow) -> set[Need]:
    """Of the questions that a run answers, and of those that it will pass on to delegates."""
    answered = {
        Need(*row) for row in db.execute(_ANSWERED, {"thread": run.thread_key, "run": run.key})
    }
    return answered and answered | _askers(db, _open_under(run.thread_key))


def _open_under(thread_key: int) -> sa.ColumnElement[bool]:
    family = threads.family_of(thread_key)
    return interrupts.c.thread_key.in_(family) & (interrupts.c.status == "open")


def _askers(db: sa.Connection, which: sa.ColumnElement[bool]) -> set[Need]:
    return {Need(*row) for row in db.execute(_ASKERS.where(which))}
