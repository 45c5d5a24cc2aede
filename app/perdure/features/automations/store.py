"""Schedules, and the history of their firings."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from perdure.core.errors import Conflict, NotFound
from perdure.core.identity import User
from perdure.core.values import Json, now_ms
from perdure.store import audit, fetch, interrupts
from perdure.store.paging import Page, Paging
from perdure.store.rows import RunStatus, StoredOutcome
from perdure.store.tables import (
    JsonText,
    Millis,
    SafeText,
    advisory_lock,
    key,
    metadata,
    part_of,
    required,
    runs,
)

KEPT_FIRINGS = 1000
Status = Literal["active", "paused", "finished"]
FiringOutcome = Literal["started", "skipped", "refused"]

automations = sa.Table(
    "automations",
    metadata,
    key(),
    required("tenant"),
    required("id"),
    required("owner"),
    required("agent"),
    required("input"),
    required("options", JsonText),  # For its runs.
    sa.Column("cron", SafeText),
    sa.Column("at", Millis),
    required("timezone"),
    required("status", sa.Text, default="active"),
    sa.Column("next_at", Millis),  # Only while it is active.
    required("fired", sa.Integer, default=0),
    sa.Column("changed_after", sa.Integer),  # The last firing before it was edited.
    sa.Column("thread_id", SafeText),  # Of its latest run.
    sa.Column("made_in", SafeText),  # The thread in which an agent made it.
    required("created_at", Millis),
    sa.Index("automations_by_id", "tenant", "id", unique=True),
    sa.Index("automations_by_owner", "tenant", "owner", "key"),
    sa.Index("automations_by_time", "next_at"),
    sqlite_autoincrement=True,
)
firings = sa.Table(
    "firings",
    metadata,
    part_of("automations", "automation_key", primary_key=True),
    required("number", sa.Integer, primary_key=True, autoincrement=False),
    required("due_at", Millis),
    required("created_at", Millis),
    required("outcome", sa.Text),
    sa.Column("reason", SafeText),
    sa.Column("run_id", SafeText),
    sa.Column("thread_id", SafeText),
)
_c = automations.c
_UPCOMING = automations.select().where(_c.next_at.is_not(None)).order_by(_c.next_at)


@dataclass(frozen=True, slots=True)
class AutomationRow:
    key: int
    tenant: str
    id: str
    owner: str
    agent: str
    input: str
    options: Json
    cron: str | None
    at: int | None
    timezone: str
    status: Status
    next_at: int | None
    fired: int
    thread_id: str | None
    made_in: str | None
    created_at: int


@dataclass(frozen=True, slots=True)
class Setback:
    """An automation, with its latest firing if that was refused or failed."""

    key: int
    refusal: str | None
    ending: StoredOutcome | None
    run_id: str | None


@dataclass(frozen=True, slots=True)
class TroubledRow(AutomationRow):
    refusal: str | None
    ending: StoredOutcome | None
    run_id: str | None
    has_agent: bool


@dataclass(frozen=True, slots=True)
class FiringRow:
    number: int
    due_at: int
    created_at: int
    outcome: FiringOutcome
    reason: str | None
    run_id: str | None
    thread_id: str | None
    run_status: RunStatus | None
    ending: StoredOutcome | None


def _visible(user: User) -> sa.ColumnElement[bool]:
    in_tenant = _c.tenant == user.tenant
    return in_tenant if user.admin else in_tenant & (_c.owner == user.id)


def get(db: sa.Connection, user: User, automation_id: str, lock: bool = False) -> AutomationRow:
    query = automations.select().where(_c.id == automation_id, _visible(user))
    row = fetch.first(db, AutomationRow, query.with_for_update() if lock else query)
    if row is None:
        raise NotFound(f"There is no automation {automation_id!r}.", code="automation_not_found")
    return row


def listing(
    db: sa.Connection, user: User, paging: Paging, agent: str | None
) -> Page[AutomationRow]:
    query = automations.select().where(_visible(user))
    return paging.fetch(
        db, AutomationRow, query if agent is None else query.where(_c.agent == agent), _c.key
    )


def _last_firings() -> tuple[sa.Join, sa.ColumnElement[bool]]:
    """Each automation with the last firing that came to an end, and whether that went wrong."""
    earlier, its_run = firings.alias(), runs.alias()
    ran = (its_run.c.tenant == _c.tenant) & (its_run.c.id == earlier.c.run_id)
    last = (
        sa.select(earlier.c.number)
        .where(earlier.c.automation_key == _c.key, earlier.c.outcome != "skipped")
        .where(earlier.c.number > sa.func.coalesce(_c.changed_after, 0))
        .where(
            ~sa.exists().where(ran, its_run.c.ended_at.is_(None)).correlate(automations, earlier)
        )
        .order_by(earlier.c.number.desc())
        .limit(1)
        .correlate(automations)
    )
    is_last = (firings.c.automation_key == _c.key) & (firings.c.number == last.scalar_subquery())
    joined = automations.outerjoin(firings, is_last).outerjoin(
        runs, (runs.c.tenant == _c.tenant) & (runs.c.id == firings.c.run_id)
    )
    return joined, (firings.c.outcome == "refused") | (runs.c.status == "failed")


_WITH_LAST_FIRING, _went_wrong = _last_firings()
_SETBACK = firings.c.reason.label("refusal"), runs.c.outcome.label("ending"), firings.c.run_id


def setbacks(db: sa.Connection, keys: Sequence[int]) -> dict[int, Setback]:
    query = sa.select(_c.key, *_SETBACK).select_from(_WITH_LAST_FIRING)
    found = fetch.every(db, Setback, query.where(_c.key.in_(keys), _went_wrong))
    return {row.key: row for row in found}


def needing(user: User, agents: Collection[str]) -> fetch.Query:
    has_agent = _c.agent.in_(agents)
    since = sa.func.coalesce(firings.c.created_at, _c.created_at).label("since")
    query = sa.select(automations, *_SETBACK, has_agent.label("has_agent"), since)
    own = (_c.tenant == user.tenant) & (_c.owner == user.id) & (_c.status == "active")
    return query.select_from(_WITH_LAST_FIRING).where(own, _went_wrong | ~has_agent)


def unfinished(db: sa.Connection, user: User) -> Sequence[AutomationRow]:
    own = (_c.tenant == user.tenant) & (_c.owner == user.id) & (_c.status != "finished")
    return fetch.every(db, AutomationRow, automations.select().where(own).order_by(_c.key))


def exists(db: sa.Connection, tenant: str, automation_id: str) -> bool:
    named = (_c.tenant == tenant) & (_c.id == automation_id)
    return db.scalar(sa.select(_c.key).where(named)) is not None


def create(db: sa.Connection, /, user: User, limit: int, **values: object) -> AutomationRow:
    """A known `id` gives that automation, and makes none."""
    advisory_lock(db, f"automations/{user.tenant}/{user.id}")
    named = (_c.tenant == user.tenant) & (_c.id == values["id"])
    if known := fetch.first(db, AutomationRow, automations.select().where(named)):
        plan = ("agent", "input", "cron", "at", "timezone")
        if known.owner != user.id or any(getattr(known, n) != values[n] for n in plan):
            message = "An automation with this id has been created already, and it differs."
            raise Conflict(message, code="id_taken")
        return known
    if len(unfinished(db, user)) >= limit:
        message = f"One person may have {limit} automations. Delete one first."
        raise Conflict(message, code="too_many_automations")
    values |= {"tenant": user.tenant, "owner": user.id, "created_at": now_ms()}
    made = fetch.one(db, AutomationRow, automations.insert().values(values).returning(automations))
    audit.record(db, user, "automation.create", made.id, agent=made.agent)
    return made


def update(db: sa.Connection, automation: AutomationRow, **values: object) -> AutomationRow:
    query = automations.update().where(_c.key == automation.key).values(values)
    return fetch.one(db, AutomationRow, query.returning(automations))


def delete(db: sa.Connection, user: User, automation_id: str) -> None:
    db.execute(automations.delete().where(_c.key == get(db, user, automation_id).key))
    audit.record(db, user, "automation.delete", automation_id)


def upcoming(
    db: sa.Connection, limit: int, among: sa.ColumnElement[bool]
) -> Sequence[AutomationRow]:
    return fetch.every(db, AutomationRow, _UPCOMING.where(among).limit(limit))


def still_running(db: sa.Connection, automation: AutomationRow) -> bool:
    unsettled = interrupts.unsettled(_c.tenant, _c.thread_id)
    return bool(
        db.scalar(sa.select(unsettled).select_from(automations).where(_c.key == automation.key))
    )


def record_firing(
    db: sa.Connection, automation: AutomationRow, next_at: int | None, **firing: object
) -> None:
    """Take the tick that `automation` was read with. Of all who try, one succeeds."""
    number = automation.fired + 1
    untaken = (_c.fired == automation.fired) & (_c.next_at == automation.next_at)
    taken = automations.update().where(_c.key == automation.key, untaken)
    taken = taken.values(
        fired=number,
        next_at=next_at,
        status="finished" if next_at is None else "active",
        thread_id=firing.get("thread_id", automation.thread_id),
    )
    if not db.execute(taken).rowcount:
        raise Conflict("The automation has fired already, or has changed.")
    firing |= {"number": number, "due_at": automation.next_at, "created_at": now_ms()}
    db.execute(firings.insert().values(automation_key=automation.key, **firing))
    old = firings.c.number <= number - KEPT_FIRINGS
    db.execute(firings.delete().where(firings.c.automation_key == automation.key, old))


def history(db: sa.Connection, user: User, automation_id: str, paging: Paging) -> Page[FiringRow]:
    automation = get(db, user, automation_id)
    its_run = (runs.c.tenant == automation.tenant) & (runs.c.id == firings.c.run_id)
    query = sa.select(firings, runs.c.status.label("run_status"), runs.c.outcome.label("ending"))
    query = query.outerjoin_from(firings, runs, its_run)
    return paging.fetch(
        db, FiringRow, query.where(firings.c.automation_key == automation.key), firings.c.number
    )
