"""Calls that wait between runs. A wait is this row, and nothing in any process's memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NotRequired, TypedDict

import sqlalchemy as sa

from perdure.core.identity import User
from perdure.core.messages import ToolCall
from perdure.core.values import Json, new_id, now_ms
from perdure.store import fetch
from perdure.store.paging import Page, Paging
from perdure.store.rows import ThreadRow
from perdure.store.tables import (
    JsonText,
    Key,
    Millis,
    SafeText,
    advisory_lock,
    among,
    insert,
    key,
    metadata,
    part_of,
    partial_index,
    required,
    runs,
    threads,
)
from perdure.store.threads import reachable

# A delegate's is `ready` until its caller goes on with it. A `stopped` one has yet to be told.
Status = Literal["waiting", "ready", "resumed", "stopped"]
Kind = Literal["sleep", "signal", "approval", "question", "unknown_outcome", "delegate"]
NOW = 0  # As a `due_at`.


class Awaited(TypedDict):
    """One thing that would let a call go on."""

    kind: Kind
    name: str
    until: int | None
    since: NotRequired[int]  # A signal's: one that had expired by then does not count.
    question: NotRequired[str]  # An interrupt's id.


waits = sa.Table(
    "waits",
    metadata,
    key(),
    required("id", sa.Text, unique=True),  # The call's idempotency key.
    part_of("threads", "thread_key"),
    required("top", Key),
    required("tenant"),
    required("run_key", Key),  # The latest run that had the call.
    required("message_id"),
    required("call_id"),
    required("tool"),
    required("arguments"),
    required("fingerprints", JsonText),
    sa.Column("intent", JsonText),  # As in a checkpoint, once the tool has been entered.
    required("awaits", JsonText),
    required("status", sa.Text),
    sa.Column("news", SafeText),  # What the model is told of it.
    required("failures", sa.Integer),  # Of runs, one after another, that were to go on with it.
    sa.Column("due_at", Millis),  # When to look whether it can go on.
    required("created_at", Millis),
    sa.Index("waits_by_thread", "thread_key"),
    sa.Index("waits_by_top", "top"),
    sa.Index("waits_by_run", "run_key"),
    sa.Index("waits_by_tenant", "tenant", "key"),
    partial_index("waits_due", "due_at", where="due_at IS NOT NULL"),
    sqlite_autoincrement=True,
)
c = waits.c
is_open = c.status != "stopped"


@dataclass(frozen=True, slots=True)
class Wait:
    key: int
    id: str
    thread_key: int
    top: int
    tenant: str
    run_key: int
    message_id: str
    call_id: str
    tool: str
    arguments: str
    fingerprints: list[str]
    intent: Json | None
    awaits: list[Awaited]
    status: Status
    news: str
    failures: int
    due_at: int | None
    created_at: int

    @property
    def call(self) -> ToolCall:
        return ToolCall(self.call_id, self.tool, self.arguments)


@dataclass(frozen=True, slots=True)
class DescribedWait(Wait):
    thread_id: str
    agent: str
    run_id: str
    requester: str


def put(db: sa.Connection, values: Json) -> None:
    """A repeat of this changes nothing once another run has the call."""
    values = values | {"status": "waiting", "failures": 0}
    query = insert(db, waits).values(**values, created_at=now_ms())
    unmoved = c.run_key == values["run_key"]
    db.execute(query.on_conflict_do_update(index_elements=["id"], set_=values, where=unmoved))


def add_stopped(db: sa.Connection, thread: ThreadRow, call: ToolCall, news: str) -> None:
    """For a thread whose history has a call that waits elsewhere."""
    where = {"thread_key": thread.key, "top": thread.top, "tenant": thread.tenant, "run_key": 0}
    about = {"message_id": "", "call_id": call.id, "tool": call.name, "arguments": call.arguments}
    state = {"status": "stopped", "news": news, "fingerprints": [], "awaits": [], "failures": 0}
    db.execute(waits.insert().values(id=new_id(), created_at=now_ms(), **where, **about, **state))


def find(
    db: sa.Connection, /, *where: sa.ColumnElement[bool], lock: bool = False, **equal: object
) -> Sequence[Wait]:
    filters = (c[name] == value for name, value in equal.items())
    query = waits.select().where(*where, *filters).order_by(c.key)
    return fetch.every(db, Wait, query.with_for_update() if lock else query)


def still_open(db: sa.Connection, ids: set[str]) -> set[str]:
    return set(db.scalars(sa.select(c.id).where(among(db, c.id, ids), is_open)))


def of_delegate(db: sa.Connection, caller_thread: int, call: str) -> Sequence[Wait]:
    """The open waits of the delegate that a call started. Its thread has the call's key as id."""
    thread = sa.select(threads.c.key).where(threads.c.parent == caller_thread, threads.c.id == call)
    return find(db, c.thread_key.in_(thread), is_open)


def update(db: sa.Connection, wait: Wait, **values: object) -> None:
    db.execute(waits.update().where(c.key == wait.key).values(values))


def delete(db: sa.Connection, ids: Sequence[str]) -> None:
    db.execute(waits.delete().where(c.id.in_(ids)))


def hold(db: sa.Connection, wait_id: str) -> None:
    """Whoever looks at a wait and whoever changes its delegate's take turns, so that one of them
    sees the other even if the wait is only now being stored."""
    advisory_lock(db, f"waits/{wait_id}")


def make_due(db: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    db.execute(waits.update().where(which, c.status == "waiting").values(due_at=NOW))


_NEXT = sa.select(c.id, c.due_at).where(sa.text("due_at IS NOT NULL")).order_by(c.due_at)


def next_due(db: sa.Connection, limit: int) -> list[tuple[str, int]]:
    return [(wait_id, due_at) for wait_id, due_at in db.execute(_NEXT.limit(limit))]


def listing(
    db: sa.Connection, user: User, paging: Paging, thread_id: str | None
) -> Page[DescribedWait]:
    """A thread's include those of its delegates."""
    query = (
        sa.select(waits, threads.c.id.label("thread_id"), runs.c.agent)
        .add_columns(runs.c.id.label("run_id"), runs.c.owner.label("requester"))
        .join_from(waits, threads, threads.c.key == c.top)
        .join(runs, runs.c.key == c.run_key)
        .where(c.tenant == user.tenant, is_open, reachable(user, "view"))
    )
    if thread_id is not None:
        query = query.where(threads.c.id == thread_id)
    return paging.fetch(db, DescribedWait, query, c.key)
