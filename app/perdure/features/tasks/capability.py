"""Tasks: work that is handed to an agent with nobody watching."""

from collections.abc import Iterable
from dataclasses import replace

import sqlalchemy as sa

from perdure.core.errors import Conflict, ToolError
from perdure.core.identity import User
from perdure.core.slots import Slot
from perdure.core.tools import Tool
from perdure.core.values import Json, now_ms
from perdure.features.tasks import store, tools
from perdure.features.tasks.starter import TASK, TaskRound, TaskStarter
from perdure.features.tasks.store import TaskRow
from perdure.run.capability import Capability
from perdure.run.context import Call
from perdure.run.run import Run
from perdure.store import audit
from perdure.toolkit.unattended import Unattended

# So that a run with which a person steps in can finish the task too.
TASK_OF_THREAD = Slot[TaskRound]("task", lasts="thread")
GUIDE = (
    "You are working on a task, and nobody is watching. It is finished only when you call "
    "submit_task with the result. If you cannot finish it, call report_stuck."
)


class OnTask(Capability):
    def __init__(
        self, run: Run, task: TaskRow, starter: TaskStarter, unattended: Unattended
    ) -> None:
        self._run, self._task, self._starter, self._unattended = run, task, starter, unattended
        # After a crash, a call that had already closed the task must still get its answer.
        self._open = task.status == "working" or bool(run.record.checkpoint.started)

    def tools(self) -> Iterable[Tool]:
        if self._open:
            yield replace(tools.SUBMIT, run=self._submit)
            yield replace(tools.REPORT, run=self._report)

    def sections(self) -> Iterable[str]:
        return [GUIDE] if self._open else []

    async def _submit(self, arguments: Json, call: Call) -> Json:
        status = "needs_check" if self._task.checker else "done"
        return await self._close(call, "submit", status=status, reason=None, **arguments)

    async def _report(self, arguments: Json, call: Call) -> Json:
        known = self._run.secrets.values.values()
        said = {name: self._unattended.masked(text, *known) for name, text in arguments.items()}
        return await self._close(call, "block", status="stuck", **said)

    async def _close(self, call: Call, move: str, **values: object) -> Json:
        def close(db: sa.Connection) -> TaskRow:
            task = store.by_key(db, self._task.key)
            if task and task.round == self._task.round and task.status == "working":
                return store.move(db, task, move, **values)
            if task and call.repeated and all(getattr(task, k) == v for k, v in values.items()):
                return task
            raise ToolError("This task is no longer open to you. Stop working on it.")

        task = await self._run.database.write(close)
        self._open = False
        self._starter.nudged.set()
        return {"status": task.status}


async def tasks(run: Run, starter: TaskStarter, unattended: Unattended) -> Capability | None:
    if (given := TASK.get(run) or TASK_OF_THREAD.get(run)) is None:
        return None
    TASK_OF_THREAD.set(run, given)
    task = await run.database.read(store.by_key, given["key"])
    if task is None or task.round != given["round"]:
        return None
    if task.status == "stuck" and _is_reply(run, task):
        task = await run.database.write(_unblock, run.user, task)
        starter.nudged.set()
    return OnTask(run, task, starter, unattended)


def _is_reply(run: Run, task: TaskRow) -> bool:
    """Whether someone who may unblock the task has written to its thread since it got stuck."""
    last = run.record.history[-1].origin if run.record.history else None
    brought_message = last and last.run_id == run.id and run.record.history[-1].role == "user"
    may_unblock = run.user.admin or run.user.id == task.owner
    in_time = run.row.created_at >= task.updated_at
    return bool(brought_message and may_unblock and in_time and run.thread_id == task.thread_id)


def _unblock(db: sa.Connection, user: User, task: TaskRow) -> TaskRow:
    deadline = task.deadline if (task.deadline or 0) > now_ms() else None
    try:
        going = store.move(
            db, task, "unblock", status="working", reason=None, fix=None, deadline=deadline
        )
    except Conflict:  # A person has moved it meanwhile.
        return task
    audit.record(db, user, "task.unblock", task.id)
    return going
