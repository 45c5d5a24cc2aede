"""Tasks, the moves between their states, and the order in which they wait for each other."""

from collections.abc import Sequence
from typing import Any, Literal

import sqlalchemy as sa

from perdure.core.errors import Conflict, InvalidRequest, NotFound
from perdure.core.identity import User
from perdure.core.values import new_id, now_ms
from perdure.store import audit, interrupts, runs
from perdure.store.paging import Page, Paging
from perdure.store.tables import (
    JsonText,
    Millis,
    Row,
    SafeText,
    key,
    metadata,
    part_of,
    partial_index,
    required,
    threads,
)

Status = Literal["waiting", "ready", "working", "needs_check", "stuck", "done", "skipped"]
FINISHED = ("done", "skipped")
# The states from which each move may be made.
MOVES: dict[str, tuple[Status, ...]] = {
    "wake": ("ready",),
    "submit": ("working",),
    "approve": ("needs_check",),
    "reject": ("needs_check",),
    "block": ("waiting", "ready", "working"),
    "unblock": ("stuck",),
    "skip": ("waiting", "ready", "working", "needs_check", "stuck"),
}
WATCHED = "status IN ('waiting', 'ready', 'working')"
FRESH_MS = 24 * 3600 * 1000  # For how long a ready task wakes its agent.

tasks = sa.Table(
    "tasks",
    metadata,
    key(),
    required("tenant"),
    required("id"),
    required("owner"),
    required("agent"),
    required("title"),
    required("details"),
    required("after", JsonText),  # The ids as given. `task_waits` has those still unfinished.
    sa.Column("checker", SafeText),
    required("wake", sa.Boolean),
    sa.Column("deadline", Millis),
    required("status", sa.Text),
    required("round", sa.Integer, default=0),  # How many times it has woken an agent.
    required("wake_failed", sa.Boolean, default=False),
    required("ready_at", Millis),
    sa.Column("thread_id", SafeText),
    sa.Column("note", SafeText),  # From whoever sent it back or unblocked it, for the agent.
    sa.Column("result", SafeText),
    sa.Column("reason", SafeText),
    sa.Column("fix", SafeText),
    required("created_at", Millis),
    required("updated_at", Millis),
    sa.Index("tasks_by_id", "tenant", "id", unique=True),
    sa.Index("tasks_by_owner", "tenant", "owner", "key"),
    sa.Index("tasks_by_checker", "tenant", "checker", "key"),
    partial_index("tasks_watched", "key", where=WATCHED),
    sqlite_autoincrement=True,
)
task_waits = sa.Table(
    "task_waits",
    metadata,
    part_of("tasks", "task_key", primary_key=True),
    part_of("tasks", "for_key", primary_key=True),
    sa.Index("task_waits_by_target", "for_key"),
)
_c, _waits = tasks.c, task_waits.c
_watched = sa.text(f"tasks.{WATCHED}")


def _visible(user: User) -> sa.ColumnElement[bool]:
    in_tenant = _c.tenant == user.tenant
    return (
        in_tenant if user.admin else in_tenant & ((_c.owner == user.id) | (_c.checker == user.id))
    )


def get(db: sa.Connection, user: User, task_id: str, lock: bool = False) -> Row:
    query = tasks.select().where(_c.id == task_id, _visible(user))
    row = db.execute(query.with_for_update() if lock else query).first()
    if row is None:
        raise NotFound(f"There is no task {task_id!r}.", code="task_not_found")
    return row


def by_key(db: sa.Connection, task_key: int) -> Row | None:
    return db.execute(tasks.select().where(_c.key == task_key)).first()


def listing(db: sa.Connection, /, user: User, paging: Paging, **equal: str | None) -> Page:
    filters = (_c[name] == value for name, value in equal.items() if value is not None)
    return paging.fetch(db, tasks.select().where(_visible(user), *filters), _c.key)


def earlier(db: sa.Connection, task: Row) -> Sequence[Row]:
    """Those in its `after` that are done."""
    named = (_c.tenant == task.tenant) & _c.id.in_(task.after) & (_c.status == "done")
    return db.execute(tasks.select().where(named).order_by(_c.key)).all()


def create(db: sa.Connection, /, user: User, after: list[str], **values: object) -> Row:
    """`after` can only name tasks that exist and never changes, so no cycle can form."""
    named = sa.select(_c.key, _c.id, _c.status).where(_c.id.in_(after), _visible(user))
    # Locked, or one could finish unaware of the task that is about to wait for it.
    found = db.execute(named.order_by(_c.key).with_for_update(read=True)).all()
    if missing := set(after) - {row.id for row in found}:
        raise InvalidRequest(f"after: there is no task {min(missing)!r}.")
    awaited, now = [row.key for row in found if row.status not in FINISHED], now_ms()
    values |= {"tenant": user.tenant, "owner": user.id, "id": new_id(), "after": after}
    values |= {"ready_at": now, "created_at": now, "updated_at": now}
    added = tasks.insert().values(status="waiting" if awaited else "ready", **values)
    task = db.execute(added.returning(tasks)).one()
    audit.record(db, user, "task.create", task.id, agent=task.agent)
    if awaited:
        db.execute(task_waits.insert(), [{"task_key": task.key, "for_key": k} for k in awaited])
    return task


def move(db: sa.Connection, /, task: Row, name: str, *where: Any, **values: object) -> Row:
    """Make a move, if it is legal and the task is still as it was read."""
    if task.status not in MOVES[name]:
        legal = " or ".join(MOVES[name])
        message = f"The task is {task.status}. To {name} it, it must be {legal}."
        raise Conflict(message, code="illegal_move")
    unchanged = (_c.key == task.key) & (_c.status == task.status) & (_c.round == task.round)
    unchanged &= (_c.agent == task.agent) & (_c.wake_failed == task.wake_failed)
    query = tasks.update().where(unchanged, *where).values(updated_at=now_ms(), **values)
    moved = db.execute(query.returning(tasks)).first()
    if moved is None:
        raise Conflict("The task changed meanwhile.", code="illegal_move")
    if moved.status in FINISHED:
        _release_followers(db, task.key)
    return moved


def _release_followers(db: sa.Connection, task_key: int) -> None:
    followers = _c.key.in_(sa.select(_waits.task_key).where(_waits.for_key == task_key))
    # Locked first, so that of two tasks that finish together the second sees the first.
    db.execute(sa.select(_c.key).where(followers).order_by(_c.key).with_for_update())
    others = sa.exists().where(_waits.task_key == _c.key, _waits.for_key != task_key)
    free = tasks.update().where(followers, _c.status == "waiting", ~others)
    db.execute(free.values(status="ready", ready_at=now_ms(), updated_at=now_ms()))
    db.execute(task_waits.delete().where(_waits.for_key == task_key))


def waits(db: sa.Connection, task: Row) -> bool:
    return bool(db.scalar(sa.select(sa.exists().where(_waits.task_key == task.key))))


def delete(db: sa.Connection, task: Row) -> None:
    follows = (_waits.task_key == _c.key) & (_waits.for_key == task.key)
    if follower := db.scalar(sa.select(_c.id).where(follows, _c.status != "skipped").limit(1)):
        message = f"The task {follower!r} waits for this one. Skip this one, or delete that first."
        raise Conflict(message, code="task_awaited")
    db.execute(tasks.delete().where(_c.key == task.key))


def abandoned() -> sa.ColumnElement[bool]:
    """It is `working`, but nothing runs on its thread and no person is being asked."""
    return (_c.status == "working") & ~interrupts.unsettled(_c.tenant, _c.thread_id)


def needing_attention(db: sa.Connection, limit: int) -> Sequence[Row] | None:
    """Those to wake, and those that are stuck without saying so. None if no task is open."""
    if db.scalar(sa.select(_c.key).where(_watched).limit(1)) is None:
        return None
    now = now_ms()
    to_wake = (_c.status == "ready") & _c.wake & _c.ready_at.between(now - FRESH_MS, now)
    query = tasks.select().where(_watched, to_wake | abandoned() | (_c.deadline <= now))
    return db.execute(query.order_by(_c.key).limit(limit)).all()


def _thread_key(db: sa.Connection, task: Row) -> int | None:
    named = (threads.c.tenant == task.tenant) & (threads.c.id == task.thread_id)
    thread_key: int | None = db.scalar(sa.select(threads.c.key).where(named))
    return thread_key


def last_run(db: sa.Connection, task: Row) -> Row | None:
    thread_key = _thread_key(db, task)
    return None if thread_key is None else runs.latest(db, thread_key)


def withdraw(db: sa.Connection, task: Row) -> list[int]:
    """Take back what its thread is asking of people. Returns the runs to cancel."""
    if task.status != "working" or (thread_key := _thread_key(db, task)) is None:
        return []
    interrupts.cancel_all(db, thread_key)
    return [run.key for run in runs.line(db, thread_key)]
