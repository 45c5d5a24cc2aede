"""What keeps a task that is waiting or working from going on."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import sqlalchemy as sa
from pydantic import Field

from perdure.core.identity import User
from perdure.core.values import now_ms
from perdure.features.tasks import store
from perdure.features.tasks.store import TaskRow
from perdure.store import interrupts, waits
from perdure.web.routing import Resource


class Holdup(Resource):
    kind: Literal["task"] | waits.Kind
    name: str | None = Field(description="Of the task, tool or signal, if the caller may see it.")
    task_id: str | None = None


def holdups(db: sa.Connection, user: User, tasks: Sequence[TaskRow]) -> dict[int, list[Holdup]]:
    """By the task's key."""
    found = defaultdict[int, list[Holdup]](list)
    for key, earlier in store.awaited(db, [t.key for t in tasks if t.status == "waiting"]):
        seen = user.admin or user.id in (earlier.owner, earlier.checker)
        name, task_id = (earlier.title, earlier.id) if seen else (None, None)
        found[key].append(Holdup(kind="task", name=name, task_id=task_id))
    for task in tasks:
        if task.status == "working" and (thread := store.thread_of(db, task)):
            seen = user.admin or user.id == task.owner
            found[task.key] = [
                Holdup(kind=kind, name=name if seen else None)
                for kind, name in _on_thread(db, thread.key)
            ]
    return found


def _on_thread(db: sa.Connection, key: int) -> list[tuple[waits.Kind, str]]:
    asked: list[tuple[waits.Kind, str]] = [
        (
            "approval" if row.body["reason"] == "tool_call" else "question",
            row.body["metadata"]["tool"],
        )
        for row in interrupts.unanswered(db, key)
        if row.expires_at > now_ms()
    ]
    return asked + [
        (each["kind"], each["name"])
        for wait in waits.find(db, top=key, status="waiting")
        for each in wait.awaits
        if each["kind"] != "delegate"  # Its own wait is among these.
    ]
