"""A task, as the API gives it."""

from collections.abc import Sequence
from typing import Literal, Self

from perdure.core.values import iso_time
from perdure.features.tasks.holdups import Holdup
from perdure.features.tasks.store import Status, TaskRow
from perdure.web.routing import Resource


class Task(Resource):
    id: str
    title: str
    details: str
    agent: str
    status: Status
    round: int
    after: list[str]
    waits_for: list[Holdup]
    checker: str | None
    wake: bool
    result: str | None
    reason: str | None
    fix: str | None
    user: str
    thread_id: str | None
    deadline: str | None
    created_at: str
    updated_at: str

    @classmethod
    def of(cls, task: TaskRow, waits_for: Sequence[Holdup] = ()) -> Self:
        return cls(
            waits_for=list(waits_for),
            id=task.id,
            title=task.title,
            details=task.details,
            agent=task.agent,
            status=task.status,
            round=task.round,
            after=task.after,
            checker=task.checker,
            wake=task.wake,
            result=task.result,
            reason=task.reason,
            fix=task.fix,
            user=task.owner,
            thread_id=task.thread_id,
            deadline=None if task.deadline is None else iso_time(task.deadline),
            created_at=iso_time(task.created_at),
            updated_at=iso_time(task.updated_at),
        )


class TaskNeed(Task):
    kind: Literal["check", "stuck"] = "stuck"

    @classmethod
    def of(cls, task: TaskRow, waits_for: Sequence[Holdup] = ()) -> Self:
        need = super().of(task)
        need.kind = "check" if task.status == "needs_check" else "stuck"
        return need
