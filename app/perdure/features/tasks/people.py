"""What people do with tasks. None of it completes one that its agent has not submitted."""

import sqlalchemy as sa

from perdure.cluster.runtime import Runtime
from perdure.core.errors import Conflict, Forbidden
from perdure.core.identity import User
from perdure.core.values import Json, iso_time, now_ms
from perdure.features.tasks import store
from perdure.features.tasks.waker import Waker
from perdure.store import audit
from perdure.store.tables import Row


def describe(task: Row) -> Json:
    named = ("id", "title", "details", "agent", "status", "round", "after", "checker", "wake")
    return {name: task._mapping[name] for name in (*named, "result", "reason", "fix")} | {
        "user": task.owner,
        "threadId": task.thread_id,
        "deadline": task.deadline and iso_time(task.deadline),
        "createdAt": iso_time(task.created_at),
        "updatedAt": iso_time(task.updated_at),
    }


class Tasks:
    """One person's view of them. `seen` is the round that they decided about, if they say."""

    def __init__(self, runtime: Runtime, user: User) -> None:
        self._runtime, self._user = runtime, user
        self._waker = runtime.service(Waker)

    async def create(self, agent: str, **values: object) -> Row:
        await self._runtime.agents.get(self._user, agent)
        task = await self._runtime.database.write(store.create, self._user, agent=agent, **values)
        self._waker.nudge()
        return task

    async def wake(self, task_id: str, seen: int | None) -> Row:
        return await self._move(task_id, seen, "wake", wake=True, ready_at=now_ms())

    async def approve(self, task_id: str, seen: int | None) -> Row:
        return await self._move(task_id, seen, "approve", status="done")

    async def reject(self, task_id: str, seen: int | None, reason: str) -> Row:
        note = f"Your result was sent back: {reason}\nPut that right, and submit again."
        return await self._move(task_id, seen, "reject", **_again(note), reason=reason)

    async def unblock(
        self, task_id: str, seen: int | None, note: str | None, agent: str | None
    ) -> Row:
        values = _again(f"You were stuck, and a person has unblocked you. {note or 'Try again.'}")
        if agent is not None:
            values["agent"] = (await self._runtime.agents.get(self._user, agent)).id
        return await self._move(task_id, seen, "unblock", **values, reason=None, fix=None)

    async def skip(self, task_id: str, seen: int | None) -> Row:
        return await self._move(task_id, seen, "skip", status="skipped")

    async def delete(self, task_id: str) -> None:
        def remove(db: sa.Connection) -> list[int]:
            task = self._permitted(db, task_id, "delete")
            store.delete(db, task)
            audit.record(db, self._user, "task.delete", task.id)
            return store.withdraw(db, task)

        await self._waker.cancel(await self._runtime.database.write(remove))

    async def _move(self, task_id: str, seen: int | None, move: str, **values: object) -> Row:
        def make(db: sa.Connection) -> tuple[Row, list[int]]:
            task, changes = self._permitted(db, task_id, move), dict(values)
            if seen is not None and seen != task.round:
                message = f"The task has been worked on since you saw it. Read it, then {move} it."
                raise Conflict(message, code="task_changed")
            if changes.get("status") == "ready":
                if store.waits(db, task):
                    changes["status"] = "waiting"
                if task.deadline is not None and task.deadline <= now_ms():
                    changes["deadline"] = None
            audit.record(db, self._user, f"task.{move}", task.id)
            return store.move(db, task, move, **changes), store.withdraw(db, task)

        moved, live = await self._runtime.database.write(make)
        await self._waker.cancel(live)
        self._waker.nudge()
        return moved

    def _permitted(self, db: sa.Connection, task_id: str, move: str) -> Row:
        task = store.get(db, self._user, task_id, lock=True)
        role = "checker" if task.checker and move in ("approve", "reject") else "owner"
        if self._user.id != task._mapping[role] and not self._user.admin:
            raise Forbidden(f"Only the task's {role}, {task._mapping[role]!r}, may {move} it.")
        return task


def _again(note: str) -> Json:
    return {"status": "ready", "ready_at": now_ms(), "wake_failed": False, "note": note}
