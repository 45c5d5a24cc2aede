"""Deliveries that have yet to succeed. One that has is deleted."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import sqlalchemy as sa

from perdure.core.errors import Forbidden, NotFound
from perdure.core.identity import User
from perdure.core.values import dumps, now_ms
from perdure.store import fetch
from perdure.store.paging import Page, Paging
from perdure.store.personal import ERASED, Erasing
from perdure.store.tables import (
    Millis,
    SafeText,
    among,
    key,
    metadata,
    partial_index,
    required,
)

DAY_MS = 24 * 3600 * 1000
KEPT_MS = 30 * DAY_MS
PENDING = "due_at IS NOT NULL"
Status = Literal["pending", "failed"]

webhook_deliveries = sa.Table(
    "webhook_deliveries",
    metadata,
    key(),
    required("id", sa.Text, unique=True),
    required("event_id", sa.Text),  # The same for every endpoint and attempt.
    required("endpoint", sa.Text),
    required("host", sa.Text),
    required("tenant"),
    sa.Column("owner", SafeText),
    required("type", sa.Text),
    required("body", sa.Text),
    required("attempts", sa.Integer),
    sa.Column("error", sa.Text),
    sa.Column("due_at", Millis),  # While an attempt is made, its lease. None once given up.
    required("tried_until", Millis),
    required("created_at", Millis),
    sa.Index("webhook_deliveries_by_tenant", "tenant", "key"),
    partial_index("webhook_deliveries_due", "endpoint", "due_at", where=PENDING),
    sqlite_autoincrement=True,
)
c = webhook_deliveries.c
_pending = sa.text(PENDING)


@dataclass(frozen=True, slots=True)
class DeliveryRow:
    key: int
    id: str
    event_id: str
    endpoint: str
    host: str
    tenant: str
    owner: str | None
    type: str
    body: str
    attempts: int
    error: str | None
    due_at: int | None
    tried_until: int
    created_at: int


class Attempt(NamedTuple):
    delivery: DeliveryRow
    error: str | None
    again_at: int | None


def next_due(db: sa.Connection, endpoints: Collection[str]) -> dict[str, int]:
    first = sa.select(sa.func.min(c.due_at)).where(_pending)
    found = {name: db.scalar(first.where(c.endpoint == name)) for name in endpoints}
    return {name: due_at for name, due_at in found.items() if due_at is not None}


def claim(db: sa.Connection, room: Mapping[str, int], until: int) -> Sequence[DeliveryRow]:
    """So many of each endpoint's, which no other replica takes before `until`."""
    keys: list[int] = []
    for name, most in room.items():
        due = sa.select(c.key).where(_pending, c.endpoint == name, c.due_at <= now_ms())
        keys += db.scalars(due.order_by(c.due_at).limit(most).with_for_update(skip_locked=True))
    query = webhook_deliveries.update().where(among(db, c.key, keys))
    query = query.values(due_at=until, attempts=c.attempts + 1).returning(webhook_deliveries)
    return sorted(fetch.every(db, DeliveryRow, query), key=lambda row: row.key)


def record(db: sa.Connection, attempts: Sequence[Attempt]) -> None:
    if done := [each.delivery.key for each in attempts if each.error is None]:
        db.execute(webhook_deliveries.delete().where(among(db, c.key, done)))
    for row, error, again_at in attempts:
        if error is not None:  # Unless it has been claimed or sent again since.
            query = webhook_deliveries.update().where(c.key == row.key, c.due_at == row.due_at)
            db.execute(query.values(error=error, due_at=again_at))


def tidy(db: sa.Connection) -> None:
    """Give up those whose endpoint no replica has any more, and forget old failures."""
    now = now_ms()
    unsent = webhook_deliveries.update().where(_pending, c.due_at < now - DAY_MS)
    db.execute(unsent.values(due_at=None, error="Its URL is no longer among the webhooks."))
    db.execute(webhook_deliveries.delete().where(c.due_at.is_(None), c.tried_until < now - KEPT_MS))


def forget(erasing: Erasing) -> None:
    """Their name in other people's deliveries."""
    for field in ("answeredBy", "checker"):
        named, erased = (f'"{field}":{dumps(name)}' for name in (erasing.person.id, ERASED))
        theirs = webhook_deliveries.update().where(
            c.tenant == erasing.person.tenant, c.body.contains(named, autoescape=True)
        )
        erasing.db.execute(theirs.values(body=sa.func.replace(c.body, named, erased)))


def _of_tenant(user: User) -> fetch.Query:
    if not user.admin:
        raise Forbidden("Only an admin may see webhook deliveries.")
    return webhook_deliveries.select().where(c.tenant == user.tenant)


def listing(
    db: sa.Connection, user: User, paging: Paging, status: Status | None
) -> Page[DeliveryRow]:
    query = _of_tenant(user)
    if status:
        query = query.where(_pending if status == "pending" else c.due_at.is_(None))
    return paging.fetch(db, DeliveryRow, query, c.key)


def lock(db: sa.Connection, user: User, delivery_id: str) -> DeliveryRow:
    query = _of_tenant(user).where(c.id == sa.literal(delivery_id, SafeText))
    if row := fetch.first(db, DeliveryRow, query.with_for_update()):
        return row
    message = f"There is no delivery {delivery_id!r}. One that has succeeded is not kept."
    raise NotFound(message, code="delivery_not_found")


def renew(db: sa.Connection, row: DeliveryRow, endpoint: str, host: str) -> DeliveryRow:
    now = now_ms()
    query = webhook_deliveries.update().where(c.key == row.key).returning(webhook_deliveries)
    values = {"endpoint": endpoint, "host": host, "due_at": now, "tried_until": now + DAY_MS}
    return fetch.one(db, DeliveryRow, query.values(attempts=0, **values))
