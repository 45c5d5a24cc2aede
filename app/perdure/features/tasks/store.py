"""Tasks, the moves between their states, and the order in which they wait for each other."""

from collections.abc import Sequence
from typing import Any, Literal

import sqlalchemy as sa

from perdure.core.errors import Conflict, InvalidRequest, NotFound
from perdure.core.identity import User
from perdure.core.values import Json, dumps, now_ms
from perdure.store import audit, interrupts, runs
from perdure.store.paging import Page, Paging
from perdure.store.tables import (
    JsonText,
    Millis,
    Row,
    SafeText,
    advisory_lock,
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


def listing(db: sa.Connection, /, user: User, paging: Paging, **equal: str | None) -> Page[Any]:
    filters = (_c[name] == value for name, value in equal.items() if value is not None)
    return paging.fetch(db, sa.Row, tasks.select().where(_visible(user), *filters), _c.key)


def earlier(db: sa.Connection, task: Row) -> Sequence[Row]:
    """Those in its `after` that are done."""
    named = (_c.tenant == task.tenant) & _c.id.in_(task.after) & (_c.status == "done")
    older = _c.key < task.key  # A deleted task's id may have been given to a later one.
    return db.execute(tasks.select().where(named, older).order_by(_c.key)).all()


def create(db: sa.Connection, /, user: User, **values: Any) -> Row:
    """`after` can only name tasks that exist and never changes, so no cycle can form."""
    if known := _already_created(db, user, values):
        return known
    after, deadline = values["after"], values["deadline"]
    if deadline is not None and deadline <= now_ms():
        raise InvalidRequest("deadline: this time has passed.")
    named = sa.select(_c.key, _c.id, _c.status).where(_c.id.in_(after), _visible(user))
    # Locked, or one could finish unaware of the task that is about to wait for it.
    found = db.execute(named.order_by(_c.key).with_for_update(read=True)).all()
    if missing := set(after) - {row.id for row in found}:
        raise InvalidRequest(f"after: there is no task {min(missing)!r}.")
    awaited, now = [row.key for row in found if row.status not in FINISHED], now_ms()
    values |= {"tenant": user.tenant, "owner": user.id}
    values |= {"ready_at": now, "created_at": now, "updated_at": now}
    added = tasks.insert().values(status="waiting" if awaited else "ready", **values)
    task = db.execute(added.returning(tasks)).one()
    audit.record(db, user, "task.create", task.id, agent=task.agent)
    if awaited:
        db.execute(task_waits.insert(), [{"task_key": task.key, "for_key": k} for k in awaited])
    return task


def _already_created(db: sa.Connection, user: User, values: Json) -> Row | None:
    advisory_lock(db, f"tasks/{user.tenant}/{values['id']}")
    named = (_c.tenant == user.tenant) & (_c.id == values["id"])
    known = db.execute(tasks.select().where(named)).first()
    if known and any(known._mapping[k] != v for k, v in (values | {"owner": user.id}).items()):
        message = "A task with this id has been created already, and it differs."
        raise Conflict(message, code="id_taken")
    return known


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
    if task.status != "skipped" and (follower := _unfinished_follower(db, task)):
        message = (
            f"The task {follower!r} needs this one's result. Let it finish, or skip it first."
            if task.status == "done"
            else f"The task {follower!r} waits for this one. Skip this one, or delete that first."
        )
        raise Conflict(message, code="task_awaited")
    db.execute(tasks.delete().where(_c.key == task.key))


def _unfinished_follower(db: sa.Connection, task: Row) -> str | None:
    """Also one that has begun, since each of its rounds is given the results anew."""
    follows = sa.type_coerce(_c.after, sa.Text).contains(dumps(task.id), autoescape=True)
    later = (_c.tenant == task.tenant) & (_c.key > task.key) & _c.status.not_in(FINISHED)
    follower: str | None = db.scalar(sa.select(_c.id).where(later, follows).limit(1))
    return follower


def abandoned() -> sa.ColumnElement[bool]:
    """It is `working`, but nothing runs on its thread and no person is being asked."""
    return (_c.status == "working") & ~interrupts.unsettled(_c.tenant, _c.thread_id)


def needing_attention(db: sa.Connection, limit: int, *where: Any) -> Sequence[Row] | None:
    """Those to wake, and those that are stuck without saying so. None if no task is open."""
    if db.scalar(sa.select(_c.key).where(_watched).limit(1)) is None:
        return None
    now = now_ms()
    to_wake = (_c.status == "ready") & _c.wake & _c.ready_at.between(now - FRESH_MS, now)
    query = tasks.select().where(_watched, to_wake | abandoned() | (_c.deadline <= now), *where)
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
    return [run.key for run in runs.unfinished_on(db, thread_key)]
