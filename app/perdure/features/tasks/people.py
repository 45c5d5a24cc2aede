"""What people do with tasks. None of it completes one that its agent has not submitted."""

import sqlalchemy as sa

from perdure.cluster.agents import Agents
from perdure.core.errors import Conflict, Forbidden
from perdure.core.identity import User
from perdure.core.values import Json, now_ms
from perdure.features.tasks import store
from perdure.features.tasks.starter import TaskStarter, stop_work
from perdure.features.tasks.store import TaskRow
from perdure.store import audit
from perdure.store.database import Database


class Tasks:
    """One person's view of them. `seen` is the round that they decided about, if they say."""

    def __init__(
        self, user: User, database: Database, agents: Agents, starter: TaskStarter
    ) -> None:
        self._user, self._database, self._agents, self._starter = user, database, agents, starter

    async def create(self, agent: str, **values: object) -> TaskRow:
        await self._agents.get(self._user, agent)
        task = await self._database.write(store.create, self._user, agent=agent, **values)
        self._starter.nudged.set()
        return task

    async def wake(self, task_id: str, seen: int | None) -> TaskRow:
        return await self._move(task_id, seen, "wake", wake=True, ready_at=now_ms())

    async def approve(self, task_id: str, seen: int | None) -> TaskRow:
        return await self._move(task_id, seen, "approve", status="done")

    async def reject(self, task_id: str, seen: int | None, reason: str) -> TaskRow:
        note = f"{store.SENT_BACK}{reason}\nPut that right, and submit again."
        return await self._move(task_id, seen, "reject", **_again(note), reason=reason)

    async def unblock(
        self, task_id: str, seen: int | None, note: str | None, agent: str | None
    ) -> TaskRow:
        values = _again(f"You were stuck, and a person has unblocked you. {note or 'Try again.'}")
        if agent is not None:
            values["agent"] = (await self._agents.get(self._user, agent)).id
        return await self._move(task_id, seen, "unblock", **values, reason=None, fix=None)

    async def skip(self, task_id: str, seen: int | None) -> TaskRow:
        return await self._move(task_id, seen, "skip", status="skipped")

    async def delete(self, task_id: str) -> None:
        def remove(db: sa.Connection) -> list[int]:
            task = self._permitted(db, task_id, "delete")
            store.delete(db, task)
            audit.record(db, self._user, "task.delete", task.id)
            return stop_work(db, task, self._user)

        await self._starter.cancel(await self._database.write(remove))

    async def _move(self, task_id: str, seen: int | None, move: str, **values: object) -> TaskRow:
        def make(db: sa.Connection) -> tuple[TaskRow, list[int]]:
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
            return store.move(db, task, move, **changes), stop_work(db, task, self._user)

        moved, live = await self._database.write(make)
        await self._starter.cancel(live)
        self._starter.nudged.set()
        return moved

    def _permitted(self, db: sa.Connection, task_id: str, move: str) -> TaskRow:
        task = store.get(db, self._user, task_id, lock=True)
        role = "checker" if task.checker and move in ("approve", "reject") else "owner"
        if self._user.id != getattr(task, role) and not self._user.admin:
            raise Forbidden(f"Only the task's {role}, {getattr(task, role)!r}, may {move} it.")
        return task


def _again(note: str) -> Json:
    return {"status": "ready", "ready_at": now_ms(), "wake_failed": False, "note": note}
