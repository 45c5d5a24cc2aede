"""Reading what durable calls have done. The journal writes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from perdure.core.tools import ActionEffect
from perdure.store import fetch
from perdure.store.tables import actions

Kind = Literal["once", "sleep", "signal"]
# A `planned` one is known never to have begun. A `started` one that nobody runs is `unknown`.
Status = Literal["planned", "started", "unknown", "waiting", "done", "failed", "timed_out"]


@dataclass(frozen=True, slots=True)
class Action:
    thread_key: int
    call: str
    name: str
    kind: Kind
    effect: ActionEffect
    position: int
    created_at: int
    status: Status = "planned"
    attempt: int = 0
    result: str | None = None
    due_at: int | None = None

    @property
    def is_over(self) -> bool:
        return self.status in ("done", "failed", "timed_out")


@dataclass(frozen=True, slots=True)
class ActionOutline:
    call: str
    name: str
    kind: Kind
    status: Status


def of_call(db: sa.Connection, thread_key: int, call: str) -> Sequence[Action]:
    query = actions.select().where(actions.c.thread_key == thread_key, actions.c.call == call)
    return fetch.every(db, Action, query.order_by(actions.c.position))


def outlines(db: sa.Connection, calls: Sequence[tuple[int, str]]) -> Sequence[ActionOutline]:
    """Of the calls with these threads and keys. Results are private."""
    c = actions.c
    query = sa.select(c.call, c.name, c.kind, c.status).order_by(c.position)
    theirs = c.thread_key.in_({key for key, _ in calls}), c.call.in_([call for _, call in calls])
    return fetch.every(db, ActionOutline, query.where(*theirs))
