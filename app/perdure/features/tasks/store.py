"""Tasks, the moves between their states, and the order in which they wait for each other."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa

from perdure.core.errors import Conflict, InvalidRequest, NotFound
from perdure.core.identity import LOCAL_USER, User
from perdure.core.values import Json, dumps, now_ms
from perdure.core.webhooks import NoticeType
from perdure.store import audit, fetch, interrupts, notices, runs, threads
from perdure.store.paging import Page, Paging
from perdure.store.rows import RunRow, ThreadRow
from perdure.store.tables import (
    JsonText,
    Millis,
    SafeText,
    advisory_lock,
    among,
    key,
    metadata,
    part_of,
    partial_index,
    required,
)

Status = Literal["waiting", "ready", "working", "needs_check", "stuck", "done", "skipped"]
FINISHED = ("done", "skipped")
NEEDING_SOMEONE: dict[Status, NoticeType] = {
    "needs_check": "task.needs_check",
    "stuck": "task.stuck",
}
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
SENT_BACK = "Your result was sent back: "  # Before a checker's reason, in a task's note.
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


@dataclass(frozen=True, slots=True)
class TaskRow:
    key: int
    tenant: str
    id: str
    owner: str
    agent: str
    title: str
    details: str
    after: list[str]
    checker: str | None
    wake: bool
    deadline: int | None
    status: Status
    round: int
    wake_failed: bool
    thread_id: str | None
    note: str | None
    result: str | None
    reason: str | None
    fix: str | None
    created_at: int
    updated_at: int


def _visible(user: User) -> sa.ColumnElement[bool]:
    in_tenant = _c.tenant == user.tenant
    return (
        in_tenant if user.admin else in_tenant & ((_c.owner == user.id) | (_c.checker == user.id))
    )


def get(db: sa.Connection, user: User, task_id: str, lock: bool = False) -> TaskRow:
    query = tasks.select().where(_c.id == task_id, _visible(user))
    row = fetch.first(db, TaskRow, query.with_for_update() if lock else query)
    if row is None:
        raise NotFound(f"There is no task {task_id!r}.", code="task_not_found")
    return row


def by_key(db: sa.Connection, task_key: int) -> TaskRow | None:
    return fetch.first(db, TaskRow, tasks.select().where(_c.key == task_key))


def listing(db: sa.Connection, /, user: User, paging: Paging, **equal: str | None) -> Page[TaskRow]:
    filters = (_c[name] == value for name, value in equal.items() if value is not None)
    return paging.fetch(db, TaskRow, tasks.select().where(_visible(user), *filters), _c.key)


def needing(user: User, agents: Collection[str]) -> fetch.Query:
    """An admin is not needed for others' work."""
    to_check = _c.status == "needs_check"
    if user != LOCAL_USER:  # Who is everybody.
        to_check &= _c.checker == user.id
    stuck = (_c.status == "stuck") & (_c.owner == user.id)
    return tasks.select().where(_c.tenant == user.tenant, to_check | stuck)


def earlier(db: sa.Connection, task: TaskRow) -> Sequence[TaskRow]:
    """Those in its `after` that are done."""
    named = (_c.tenant == task.tenant) & _c.id.in_(task.after) & (_c.status == "done")
    older = _c.key < task.key  # A deleted task's id may have been given to a later one.
    return fetch.every(db, TaskRow, tasks.select().where(named, older).order_by(_c.key))


def create(db: sa.Connection, /, user: User, **values: Any) -> TaskRow:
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
    task = fetch.one(db, TaskRow, added.returning(tasks))
    audit.record(db, user, "task.create", task.id, agent=task.agent)
    if awaited:
        db.execute(task_waits.insert(), [{"task_key": task.key, "for_key": k} for k in awaited])
    return task


def _already_created(db: sa.Connection, user: User, values: Json) -> TaskRow | None:
    advisory_lock(db, f"tasks/{user.tenant}/{values['id']}")
    named = (_c.tenant == user.tenant) & (_c.id == values["id"])
    known = fetch.first(db, TaskRow, tasks.select().where(named))
    if known and any(getattr(known, k) != v for k, v in (values | {"owner": user.id}).items()):
        message = "A task with this id has been created already, and it differs."
        raise Conflict(message, code="id_taken")
    return known


def move(db: sa.Connection, /, task: TaskRow, name: str, *where: Any, **values: object) -> TaskRow:
    """Make a move, if it is legal and the task is still as it was read."""
    if task.status not in MOVES[name]:
        legal = " or ".join(MOVES[name])
        message = f"The task is {task.status}. To {name} it, it must be {legal}."
        raise Conflict(message, code="illegal_move")
    unchanged = (_c.key == task.key) & (_c.status == task.status) & (_c.round == task.round)
    unchanged &= (_c.agent == task.agent) & (_c.wake_failed == task.wake_failed)
    query = tasks.update().where(unchanged, *where).values(updated_at=now_ms(), **values)
    moved = fetch.first(db, TaskRow, query.returning(tasks))
    if moved is None:
        raise Conflict("The task changed meanwhile.", code="illegal_move")
    if moved.status in FINISHED:
        _release_followers(db, task.key)
    if kind := NEEDING_SOMEONE.get(moved.status):
        whose = {"tenant": moved.tenant, "user": moved.owner, "agent": moved.agent}
        about = {"taskId": moved.id, "threadId": moved.thread_id, "checker": moved.checker}
        notices.tell(db, kind, whose | about | {"round": moved.round})
    return moved


def _release_followers(db: sa.Connection, task_key: int) -> None:
    followers = _c.key.in_(sa.select(_waits.task_key).where(_waits.for_key == task_key))
    # Locked first, so that of two tasks that finish together the second sees the first.
    db.execute(sa.select(_c.key).where(followers).order_by(_c.key).with_for_update())
    others = sa.exists().where(_waits.task_key == _c.key, _waits.for_key != task_key)
    free = tasks.update().where(followers, _c.status == "waiting", ~others)
    db.execute(free.values(status="ready", ready_at=now_ms(), updated_at=now_ms()))
    db.execute(task_waits.delete().where(_waits.for_key == task_key))


def waits(db: sa.Connection, task: TaskRow) -> bool:
    return bool(db.scalar(sa.select(sa.exists().where(_waits.task_key == task.key))))


def awaited(db: sa.Connection, task_keys: Sequence[int]) -> list[tuple[int, TaskRow]]:
    """Each of these keys, with each task that it waits for."""
    pairs = db.execute(task_waits.select().where(_waits.task_key.in_(task_keys))).all()
    query = tasks.select().where(among(db, _c.key, {pair.for_key for pair in pairs}))
    found = {row.key: row for row in fetch.every(db, TaskRow, query)}
    return [(key, found[for_key]) for key, for_key in sorted(pairs) if for_key in found]


def delete(db: sa.Connection, task: TaskRow) -> None:
    if task.status != "skipped" and (follower := _unfinished_follower(db, task)):
        message = (
            f"The task {follower!r} needs this one's result. Let it finish, or skip it first."
            if task.status == "done"
            else f"The task {follower!r} waits for this one. Skip this one, or delete that first."
        )
        raise Conflict(message, code="task_awaited")
    db.execute(tasks.delete().where(_c.key == task.key))


def _unfinished_follower(db: sa.Connection, task: TaskRow) -> str | None:
    """Also one that has begun, since each of its rounds is given the results anew."""
    follows = sa.type_coerce(_c.after, sa.Text).contains(dumps(task.id), autoescape=True)
    later = (_c.tenant == task.tenant) & (_c.key > task.key) & _c.status.not_in(FINISHED)
    follower: str | None = db.scalar(sa.select(_c.id).where(later, follows).limit(1))
    return follower


def abandoned() -> sa.ColumnElement[bool]:
    """It is `working`, but nothing runs on its thread and no person is being asked."""
    return (_c.status == "working") & ~interrupts.unsettled(_c.tenant, _c.thread_id)


def needing_attention(db: sa.Connection, limit: int, *where: Any) -> Sequence[TaskRow] | None:
    """Those to wake, and those that are stuck without saying so. None if no task is open."""
    if db.scalar(sa.select(_c.key).where(_watched).limit(1)) is None:
        return None
    now = now_ms()
    to_wake = (_c.status == "ready") & _c.wake & _c.ready_at.between(now - FRESH_MS, now)
    query = tasks.select().where(_watched, to_wake | abandoned() | (_c.deadline <= now), *where)
    return fetch.every(db, TaskRow, query.order_by(_c.key).limit(limit))


def thread_of(db: sa.Connection, task: TaskRow) -> ThreadRow | None:
    return threads.find(db, task.tenant, task.thread_id) if task.thread_id else None


def last_run(db: sa.Connection, task: TaskRow) -> RunRow | None:
    thread = thread_of(db, task)
    return runs.latest(db, thread.key) if thread else None
