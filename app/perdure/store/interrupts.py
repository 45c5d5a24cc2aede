"""Questions that wait for a person, and their answers."""

from collections.abc import Sequence

import sqlalchemy as sa

from perdure.core.errors import NotFound
from perdure.core.identity import User
from perdure.core.values import Json, now_ms
from perdure.core.webhooks import NoticeType
from perdure.store import fetch, notices, waits
from perdure.store.rows import DescribedInterrupt, InterruptRow
from perdure.store.tables import (
    ACTIVE,
    EXPIRING,
    FOR_APPROVERS,
    among,
    insert,
    interrupts,
    runs,
    threads,
)
from perdure.store.threads import Level, family_of, reach, reachable
from perdure.store.threads import get as get_thread

_open = sa.text("interrupts.status = 'open'")
_of_a_turn = interrupts.c.wait.is_(None)  # The others are waiting calls'.
_tops = threads.alias("tops")
_top_id = sa.select(_tops.c.id).where(_tops.c.key == threads.c.root).scalar_subquery()
_taker_id = sa.select(runs.c.id).where(runs.c.key == interrupts.c.resumed_by).scalar_subquery()
_DESCRIBED = (
    sa.select(
        interrupts, sa.func.coalesce(_top_id, threads.c.id).label("thread_id"), threads.c.agent
    )
    .add_columns(sa.select(runs.c.id).where(runs.c.key == interrupts.c.run_key).label("run_id"))
    .add_columns(_taker_id.label("resumed_by_id"))
    .join_from(interrupts, threads)
    .where(threads.c.parent.is_(None) | ~_of_a_turn)  # A delegate's go through its caller's.
)


def add(db: sa.Connection, rows: list[Json]) -> None:
    query = insert(db, interrupts).on_conflict_do_nothing().returning(interrupts.c.id)
    for row in _to_tell(db, list(db.scalars(query, rows)), "approval.requested", "outcome.unknown"):
        about = _about(row) | {"expiresAt": row.body.get("expiresAt")}
        notices.tell_of_run(db, "approval.requested", row.run_key, **about)
        if row.body["reason"] == "unknown_outcome":
            action = row.body["metadata"]["action"]
            notices.tell_of_run(db, "outcome.unknown", row.run_key, **about, action=action)


def _to_tell(db: sa.Connection, ids: list[str], *kinds: NoticeType) -> Sequence[InterruptRow]:
    if not (ids and notices.wanted(db, *kinds)):
        return ()
    query = _DESCRIBED.where(among(db, interrupts.c.id, ids)).order_by(interrupts.c.key)
    return fetch.every(db, DescribedInterrupt, query)


def _about(row: InterruptRow) -> Json:
    tool = row.body.get("metadata", {}).get("tool")
    return {"approvalId": row.id, "reason": row.body["reason"], "tool": tool}


def _close(db: sa.Connection, query: sa.Update) -> list[str]:
    closed = db.execute(query.returning(interrupts.c.id, interrupts.c.expired)).all()
    _tell_of_closing(db, [row.id for row in closed if not row.expired])
    return [row.id for row in closed]


def _tell_of_closing(db: sa.Connection, ids: list[str]) -> None:
    for row in _to_tell(db, ids, "approval.resolved"):
        late = row.status == "open" or (row.status == "cancelled" and row.expires_at <= now_ms())
        decision, by = ("expire", None) if late else (row.decision, row.answered_by)
        about = _about(row) | {"decision": decision, "answeredBy": by}
        notices.tell_of_run(db, "approval.resolved", row.run_key, **about)


def newly_expired(db: sa.Connection, limit: int) -> list[int]:
    c = interrupts.c
    query = sa.select(c.key).where(sa.text(EXPIRING), c.expires_at <= now_ms())
    return list(db.scalars(query.order_by(c.expires_at).limit(limit)))


def mark_expired(db: sa.Connection, keys: list[int]) -> None:
    """But for those that another transaction is closing, or marking."""
    c = interrupts.c
    free = sa.select(c.key).where(c.key.in_(keys), sa.text(EXPIRING))
    locked = db.scalars(free.with_for_update(skip_locked=True)).all()
    query = interrupts.update().where(c.key.in_(locked))
    _tell_of_closing(db, list(db.scalars(query.values(expired=True).returning(c.id))))


def get(db: sa.Connection, user: User, interrupt_id: str, level: Level) -> DescribedInterrupt:
    row = reach(
        db, DescribedInterrupt, _DESCRIBED.where(interrupts.c.id == interrupt_id), user, level
    )
    if row is None:
        raise NotFound(f"There is no approval {interrupt_id!r}.", code="approval_not_found")
    return row


def _answerable() -> sa.ColumnElement[bool]:
    return sa.and_(_open, interrupts.c.expires_at > now_ms())


def of_waiting_call(db: sa.Connection, tenant: str, interrupt_id: str) -> DescribedInterrupt | None:
    """For the caller to judge who may see it, since its approvers need not reach its thread."""
    query = _DESCRIBED.where(interrupts.c.id == interrupt_id, interrupts.c.tenant == tenant)
    return fetch.first(db, DescribedInterrupt, query.where(~_of_a_turn))


def rules_in_use(db: sa.Connection, tenant: str) -> list[str]:
    """The `approvers` of those of a tenant's questions that can be answered."""
    c = interrupts.c
    query = sa.select(c.approvers).where(c.tenant == tenant, c.expires_at > now_ms())
    return list(db.scalars(query.where(sa.text(FOR_APPROVERS)).distinct()))


def rules_of(db: sa.Connection, ids: Sequence[str]) -> dict[str, str]:
    """The `approvers` of those of these questions that have any."""
    c = interrupts.c
    query = sa.select(c.id, c.approvers).where(among(db, c.id, ids), c.approvers.is_not(None))
    return {row.id: row.approvers for row in db.execute(query)}


def awaiting(user: User, as_approver: sa.ColumnElement[bool]) -> fetch.Query:
    asked: sa.ColumnElement[bool] = interrupts.c.approvers.is_(None)
    if user.admin:
        asked &= interrupts.c.tenant == user.tenant
    else:
        asked &= reachable(user, "contribute") & (interrupts.c.requester == user.id)
    return _DESCRIBED.where(_answerable(), asked | as_approver)


def on_thread(db: sa.Connection, user: User, thread_id: str) -> fetch.Query:
    """Open or not, with those of its delegates' waiting calls."""
    family = db.scalars(family_of(get_thread(db, user, thread_id, "view").key))
    return _DESCRIBED.where(among(db, interrupts.c.thread_key, family))


def unsettled(tenant: sa.Column[str], thread_id: sa.Column[str]) -> sa.Exists:
    """Whether that thread has a run in progress, or one that waits."""
    running = sa.exists().where(runs.c.thread_key == threads.c.key, sa.text(f"runs.{ACTIVE}"))
    asking = sa.exists().where(interrupts.c.thread_key == threads.c.key, _answerable())
    waiting = sa.exists().where(waits.c.thread_key == threads.c.key, waits.is_open)
    return sa.exists().where(
        threads.c.tenant == tenant, threads.c.id == thread_id, running | asking | waiting
    )


def _of_thread(
    db: sa.Connection, thread_key: int, which: sa.ColumnElement[bool]
) -> Sequence[InterruptRow]:
    query = sa.select(interrupts).where(interrupts.c.thread_key == thread_key, _of_a_turn, which)
    return fetch.every(db, InterruptRow, query.order_by(interrupts.c.key))


def unanswered(db: sa.Connection, thread_key: int) -> Sequence[InterruptRow]:
    return _of_thread(db, thread_key, interrupts.c.status == "open")


def named(db: sa.Connection, thread_key: int, ids: list[str]) -> Sequence[InterruptRow]:
    return _of_thread(db, thread_key, among(db, interrupts.c.id, ids))


def of_turn(db: sa.Connection, thread_key: int, turn: int) -> Sequence[InterruptRow]:
    return _of_thread(db, thread_key, interrupts.c.turn == turn)


def of_wait(db: sa.Connection, wait_id: str) -> Sequence[InterruptRow]:
    return fetch.every(db, InterruptRow, interrupts.select().where(interrupts.c.wait == wait_id))


def of_waits_on(db: sa.Connection, thread_key: int) -> Sequence[InterruptRow]:
    query = interrupts.select().where(interrupts.c.thread_key == thread_key, ~_of_a_turn)
    return fetch.every(db, InterruptRow, query.order_by(interrupts.c.key))


def cancel_of_wait(
    db: sa.Connection, wait_id: str, by: User | None, kept: Sequence[str] = ()
) -> list[str]:
    """Those that were still open."""
    query = interrupts.update().where(
        interrupts.c.wait == wait_id, _answerable(), interrupts.c.id.not_in(kept)
    )
    return _close(db, query.values(status="cancelled", answered_by=by and by.id))


def answer(db: sa.Connection, key: int, **values: object) -> bool:
    """False if the host has been told that it expired, after which it can only be cancelled."""
    query = interrupts.update().where(interrupts.c.key == key)
    if values["status"] == "resolved":
        query = query.where(~interrupts.c.expired)
    return bool(_close(db, query.values(values)))


def give_answer_to(db: sa.Connection, key: int, run_key: int) -> None:
    db.execute(interrupts.update().where(interrupts.c.key == key).values(resumed_by=run_key))


def _cancel(db: sa.Connection, which: sa.ColumnElement[bool], by: User | None) -> list[str]:
    query = interrupts.update().where(which, _open, _of_a_turn)
    return _close(db, query.values(status="cancelled", answered_by=by and by.id))


def cancel_all(db: sa.Connection, thread_key: int, by: User | None) -> None:
    _cancel(db, interrupts.c.thread_key == thread_key, by)


def cancel_on(db: sa.Connection, thread_keys: list[int], by: User) -> None:
    """Those of waiting calls too."""
    query = interrupts.update().where(among(db, interrupts.c.thread_key, thread_keys), _open)
    _close(db, query.values(status="cancelled", answered_by=by.id))


def cancel_named(db: sa.Connection, thread_key: int, ids: list[str], by: User | None) -> list[str]:
    """Those that were still open."""
    return _cancel(
        db, (interrupts.c.thread_key == thread_key) & among(db, interrupts.c.id, ids), by
    )


def reopen_answered_by(db: sa.Connection, thread_key: int, run_key: int) -> list[str]:
    """Take back the answers that a run brought, and will not act on."""
    theirs = (interrupts.c.thread_key == thread_key) & (interrupts.c.resumed_by == run_key)
    blank = dict.fromkeys(("payload", "answered_by", "resumed_by"))
    query = interrupts.update().where(theirs).values(status="open", **blank)
    return list(db.scalars(query.returning(interrupts.c.id)))


def asked_by(db: sa.Connection, tenant: str, **equal: object) -> Sequence[InterruptRow]:
    """The open questions of the runs with these values, delegates' included."""
    filters = (runs.c[name] == value for name, value in equal.items())
    is_theirs = sa.exists().where(
        runs.c.key == interrupts.c.run_key, runs.c.tenant == tenant, *filters
    )
    return fetch.every(db, InterruptRow, interrupts.select().where(_open, _of_a_turn, is_theirs))
