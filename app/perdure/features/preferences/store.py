"""What people add to agents and take from them: instruction overlays, and tools switched off."""

from dataclasses import dataclass
from typing import Literal, TypedDict

import sqlalchemy as sa

from perdure.core.errors import Conflict, Forbidden, TooLarge
from perdure.core.identity import User
from perdure.store import audit, fetch
from perdure.store.tables import JsonText, advisory_lock, insert, metadata, required

MAX_OVERLAY_CHARACTERS = 20_000
MAX_SWITCHED_OFF = 1000
ALL = ""  # As an owner, the whole tenant. As an agent, every one.

Scope = Literal["user", "tenant"]

preferences = sa.Table(
    "preferences",
    metadata,
    required("tenant", primary_key=True),
    required("owner", primary_key=True),
    required("agent", primary_key=True),
    required("body", JsonText),
)
_c = preferences.c


class Preference(TypedDict, total=False):
    instructions: str  # Of one agent.
    tools: list[str]  # These two are of every agent.
    categories: list[str]


@dataclass(frozen=True, slots=True)
class PreferenceRow:
    owner: str
    body: Preference

    @property
    def scope(self) -> Scope:
        return "tenant" if self.owner == ALL else "user"


def _applying(tenant: object, owner: object, agent: object) -> sa.ColumnElement[bool]:
    """The rows that bear on a person's run of an agent."""
    every = sa.literal_column("''", sa.Text)
    return sa.and_(_c.tenant == tenant, _c.owner.in_([every, owner]), _c.agent.in_([every, agent]))


def for_run(db: sa.Connection, user: User, agent: str) -> list[PreferenceRow]:
    """The tenant's first."""
    query = preferences.select().where(_applying(user.tenant, user.id, agent)).order_by(_c.owner)
    return fetch.every(db, PreferenceRow, query)


def overlay(db: sa.Connection, user: User, agent: str, scope: Scope) -> str:
    owner = user.id if scope == "user" else ALL
    return _get(db, user.tenant, owner, agent).get("instructions", "")


def lock_overlay(db: sa.Connection, tenant: str, agent: str) -> None:
    advisory_lock(db, f"overlay/{tenant}/{agent}")


def set_overlay(db: sa.Connection, user: User, agent: str, scope: Scope, text: str) -> None:
    """No text removes it. The caller has checked that this person may use the agent."""
    if scope == "tenant" and not user.admin:
        raise Forbidden("Only an admin may change the tenant's overlay.")
    if len(text) > MAX_OVERLAY_CHARACTERS:
        raise TooLarge(f"instructions: over the limit of {MAX_OVERLAY_CHARACTERS:,} characters.")
    lock_overlay(db, user.tenant, agent)
    body: Preference = {"instructions": text} if text.strip() else {}
    _put(db, user.tenant, user.id if scope == "user" else ALL, agent, body)
    audit.record(db, user, "overlay.change" if body else "overlay.delete", agent, scope=scope)


def forget_agent(db: sa.Connection, tenant: str, agent: str) -> None:
    db.execute(preferences.delete().where(_c.tenant == tenant, _c.agent == agent))


def switched_off(db: sa.Connection, user: User) -> tuple[list[str], list[str]]:
    """Tools, and categories."""
    body = _get(db, user.tenant, user.id, ALL)
    return body.get("tools", []), body.get("categories", [])


def switch_off(db: sa.Connection, user: User, tools: list[str], categories: list[str]) -> None:
    body: Preference = {"tools": tools, "categories": categories}
    _put(db, user.tenant, user.id, ALL, body if tools or categories else {})
    audit.record(db, user, "tools.switch", user.id, **body)


def switch_tool(db: sa.Connection, user: User, tool: str, on: bool) -> None:
    """The person's other switches stay as they are."""
    advisory_lock(db, f"switches/{user.tenant}/{user.id}")
    tools, categories = switched_off(db, user)
    others = [name for name in tools if name != tool]
    if not on and len(others) >= MAX_SWITCHED_OFF:
        raise Conflict(f"You have switched off {MAX_SWITCHED_OFF:,} tools. Switch one on first.")
    switch_off(db, user, others if on else [*others, tool], categories)


def _at(tenant: str, owner: str, agent: str) -> sa.ColumnElement[bool]:
    return (_c.tenant == tenant) & (_c.owner == owner) & (_c.agent == agent)


def _get(db: sa.Connection, tenant: str, owner: str, agent: str) -> Preference:
    body: Preference | None = db.scalar(sa.select(_c.body).where(_at(tenant, owner, agent)))
    return body or {}


def _put(db: sa.Connection, tenant: str, owner: str, agent: str, body: Preference) -> None:
    if not body:
        db.execute(preferences.delete().where(_at(tenant, owner, agent)))
        return
    add = insert(db, preferences).values(tenant=tenant, owner=owner, agent=agent, body=body)
    db.execute(
        add.on_conflict_do_update(index_elements=preferences.primary_key, set_={"body": body})
    )


# Asked within a run's INSERT, so that a run without preferences makes no query for them.
ANY_APPLY = sa.exists().where(_applying(*map(sa.bindparam, ("by_tenant", "by_owner", "by_agent"))))
