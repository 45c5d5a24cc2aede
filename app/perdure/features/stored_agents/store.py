"""Agents that people store, their versions, and who may use or edit them."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from perdure.cluster.agents import Level
from perdure.core.errors import Conflict, NotFound
from perdure.core.identity import User
from perdure.core.values import Json, now_ms
from perdure.store import audit, fetch
from perdure.store.paging import Page, Paging
from perdure.store.tables import (
    JsonText,
    Millis,
    among,
    insert,
    key,
    metadata,
    part_of,
    required,
    runs,
    threads,
)

MAX_AGENTS = 200  # Of one creator.

LEVELS: tuple[Level, ...] = ("use", "edit", "own")

stored_agents = sa.Table(
    "stored_agents",
    metadata,
    key(),
    required("tenant"),
    required("id"),
    required("owner"),
    required("latest", sa.Integer, default=0),
    # Threads, tasks and schedules go by an agent's id, so a deleted one's stays its creator's.
    required("deleted", sa.Boolean, default=False),
    required("summary", JsonText),  # Of the latest version, so that a list parses nothing.
    sa.Index("stored_agents_by_id", "tenant", "id", unique=True),
    sqlite_autoincrement=True,
)

agent_versions = sa.Table(
    "agent_versions",
    metadata,
    part_of("stored_agents", "agent_key", primary_key=True),
    required("number", sa.Integer, primary_key=True, autoincrement=False),
    required("definition"),
    required("author"),
    required("created_at", Millis),
)

agent_grants = sa.Table(
    "agent_grants",
    metadata,
    part_of("stored_agents", "agent_key", primary_key=True),
    required("person", primary_key=True),
    required("level", sa.Text),
)
_agent, _version, _grant = stored_agents.c, agent_versions.c, agent_grants.c


@dataclass(frozen=True, slots=True)
class AgentRow:
    key: int
    tenant: str
    id: str
    owner: str
    latest: int
    summary: Json


@dataclass(frozen=True, slots=True)
class ReachedAgent(AgentRow):
    level: Level  # Of the person who asked for it.


@dataclass(frozen=True, slots=True)
class VersionStamp:
    number: int
    author: str
    created_at: int


@dataclass(frozen=True, slots=True)
class VersionRow(VersionStamp):
    agent_key: int
    definition: str


def _reachable(user: User) -> fetch.Query:
    granted = sa.select(_grant.level).where(
        _grant.agent_key == _agent.key, _grant.person == user.id
    )
    owns = sa.true() if user.admin else _agent.owner == user.id
    level = sa.case((owns, "own"), else_=granted.scalar_subquery())
    return sa.select(stored_agents, level.label("level")).where(
        _agent.tenant == user.tenant, ~_agent.deleted, level.is_not(None)
    )


def find(db: sa.Connection, user: User, agent_id: str, lock: bool = False) -> ReachedAgent | None:
    """None if this person may not even use it."""
    query = _reachable(user).where(_agent.id == agent_id)
    return fetch.first(db, ReachedAgent, query.with_for_update(of=stored_agents) if lock else query)


def listing(db: sa.Connection, user: User) -> list[ReachedAgent]:
    return fetch.every(db, ReachedAgent, _reachable(user))


def create(db: sa.Connection, user: User, agent_id: str, text: str, summary: Json) -> int:
    mine = (_agent.tenant == user.tenant) & (_agent.owner == user.id)
    if (db.scalar(sa.select(sa.func.count()).where(mine, ~_agent.deleted)) or 0) >= MAX_AGENTS:
        raise Conflict(f"You have {MAX_AGENTS} agents. Delete one first.", code="too_many_agents")
    add = insert(db, stored_agents).values(
        tenant=user.tenant, id=agent_id, owner=user.id, summary=summary
    )
    revive = add.on_conflict_do_update(
        index_elements=["tenant", "id"], set_={"deleted": False}, where=mine & _agent.deleted
    )
    if (agent := fetch.first(db, AgentRow, revive.returning(stored_agents))) is None:
        raise id_taken(agent_id)
    return add_version(db, user, agent, text, summary, "agent.create")


def with_ids(db: sa.Connection, ids: Collection[str]) -> list[AgentRow]:
    """In any tenant."""
    query = stored_agents.select().where(among(db, _agent.id, list(ids)), ~_agent.deleted)
    return fetch.every(db, AgentRow, query)


def was_stored(db: sa.Connection, tenant: str, agent_id: str) -> bool:
    """Whether an agent is stored under this id, or was until it was deleted."""
    known = sa.exists().where(_agent.tenant == tenant, _agent.id == agent_id)
    return bool(db.scalar(sa.select(known)))


def file_has_run_since(db: sa.Connection, agent: AgentRow) -> bool:
    """Whether a file agent has run under its id since it was stored."""
    stored_at = sa.select(sa.func.min(_version.created_at)).where(_version.agent_key == agent.key)
    ran = sa.exists().where(
        runs.c.tenant == agent.tenant,
        runs.c.agent == agent.id,
        runs.c.created_at > stored_at.scalar_subquery(),
        sa.func.length(runs.c.version) > 9,  # A digest, and no version's number.
    )
    return bool(db.scalar(sa.select(ran)))


def rename(db: sa.Connection, agent: AgentRow, new_id: str) -> None:
    _update(db, agent, id=new_id)
    audit.record(db, User("perdure", agent.tenant), "agent.rename", agent.id, to=new_id)


def id_taken(agent_id: str) -> Conflict:
    return Conflict(f"id: {agent_id!r} is taken. Choose another.", code="agent_id_taken")


def add_version(
    db: sa.Connection, user: User, agent: AgentRow, text: str, summary: Json, action: str
) -> int:
    """The caller holds the agent's lock."""
    number = agent.latest + 1
    made = {"definition": text, "author": user.id, "created_at": now_ms()}
    db.execute(agent_versions.insert().values(agent_key=agent.key, number=number, **made))
    _update(db, agent, latest=number, summary=summary)
    audit.record(db, user, action, agent.id, version=str(number))
    return number


def version(db: sa.Connection, agent_key: int, number: int) -> VersionRow | None:
    query = agent_versions.select().where(_version.agent_key == agent_key)
    return fetch.first(db, VersionRow, query.where(_version.number == number))


def version_of(db: sa.Connection, agent: AgentRow, name: str | None = None) -> VersionRow:
    """By the name that a caller gave, or else the latest."""
    name = str(agent.latest) if name is None else name
    found = version(db, agent.key, int(name)) if re.fullmatch("[0-9]{1,9}", name) else None
    if found is None:
        raise NotFound(f"{agent.id!r} has no version {name!r:.40}.", code="version_not_found")
    return found


def versions(db: sa.Connection, agent_key: int, paging: Paging) -> Page[VersionStamp]:
    query = sa.select(_version.number, _version.author, _version.created_at)
    its = query.where(_version.agent_key == agent_key)
    return paging.fetch(db, VersionStamp, its, _version.number)


def definitions(db: sa.Connection, agent_key: int) -> list[VersionRow]:
    query = agent_versions.select().where(_version.agent_key == agent_key)
    return fetch.every(db, VersionRow, query)


def before_other_editors(db: sa.Connection, user: User, agent: AgentRow) -> VersionRow | None:
    """The last version before anyone but its creator and this person first edited it."""
    by_others = sa.select(sa.func.min(_version.number)).where(
        _version.agent_key == agent.key, _version.author.not_in([agent.owner, user.id])
    )
    return version(db, agent.key, (db.scalar(by_others) or agent.latest + 1) - 1)


def redact(db: sa.Connection, version: VersionRow, text: str) -> None:
    """The one change that a version ever gets: a lesson in it is corrected or taken out."""
    same = (_version.agent_key == version.agent_key) & (_version.number == version.number)
    db.execute(agent_versions.update().where(same).values(definition=text))


def pin(db: sa.Connection, user: User, agent_id: str, thread_id: str) -> int | None:
    thread = _threads_of(user, agent_id) & (threads.c.id == thread_id)
    number: int | None = db.scalar(sa.select(threads.c.pinned).where(thread))
    return number


def _threads_of(user: User, agent_id: str) -> sa.ColumnElement[bool]:
    return (threads.c.tenant == user.tenant) & (threads.c.agent == agent_id)


def delete(db: sa.Connection, user: User, agent: AgentRow) -> None:
    _update(db, agent, deleted=True, summary={})
    for table in (agent_versions, agent_grants):
        db.execute(table.delete().where(table.c.agent_key == agent.key))
    pinned = _threads_of(user, agent.id) & threads.c.pinned.is_not(None)
    db.execute(threads.update().where(pinned).values(pinned=None))
    audit.record(db, user, "agent.delete", agent.id)


def _update(db: sa.Connection, agent: AgentRow, **values: object) -> None:
    db.execute(stored_agents.update().where(_agent.key == agent.key).values(values))
