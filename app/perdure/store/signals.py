"""News from outside for waiting calls. In each tenant, the first for a key wins."""

from dataclasses import dataclass

import sqlalchemy as sa

from perdure.core.values import now_ms
from perdure.store import fetch, waits
from perdure.store.tables import (
    AWAITS_SIGNAL,
    Millis,
    actions,
    advisory_lock,
    insert,
    metadata,
    required,
)

signals = sa.Table(
    "signals",
    metadata,
    required("tenant", primary_key=True),
    required("name", primary_key=True),
    required("payload"),  # JSON.
    required("created_at", Millis),
    required("expires_at", Millis),
    sa.Index("signals_by_expiry", "expires_at"),
)
c = signals.c
_awaiting = sa.select(actions.c.call).where(sa.text(AWAITS_SIGNAL))


@dataclass(frozen=True, slots=True)
class Signal:
    payload: str


def hold(db: sa.Connection, tenant: str, name: str) -> None:
    """A sender and whoever looks at a new wait take turns, so that one of them sees the other."""
    advisory_lock(db, f"signals/{tenant}/{name}")


def send(db: sa.Connection, tenant: str, name: str, payload: str, lifetime_ms: int) -> bool:
    """Whether it is the first for its key."""
    hold(db, tenant, name)
    now = now_ms()
    values = {"payload": payload, "created_at": now, "expires_at": now + lifetime_ms}
    query = insert(db, signals).values(tenant=tenant, name=name, **values)
    upsert = query.on_conflict_do_update(
        index_elements=["tenant", "name"], set_=values, where=c.expires_at <= now
    )
    if db.scalar(upsert.returning(c.created_at)) is None:
        return False
    calls = _awaiting.where(actions.c.name == name)
    waits.make_due(db, waits.c.id.in_(calls) & (waits.c.tenant == tenant))
    return True


def in_time(
    db: sa.Connection, tenant: str, name: str, since: int, until: int | None
) -> Signal | None:
    """The signal that ends a wait from `since` to `until`, if it has come."""
    query = sa.select(c.payload).where(c.tenant == tenant, c.name == name, c.expires_at > since)
    return fetch.first(db, Signal, query if until is None else query.where(c.created_at <= until))


def remove_expired(db: sa.Connection) -> None:
    """But for those whose call has yet to read them."""
    unread = _awaiting.where(actions.c.name == c.name).where(
        sa.exists()
        .where(waits.c.id == actions.c.call, waits.c.tenant == c.tenant, waits.is_open)
        .correlate_except(waits.waits)
    )
    db.execute(signals.delete().where(c.expires_at <= now_ms(), ~unread.exists()))
