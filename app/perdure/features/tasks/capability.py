"""Tasks: work that is handed to an agent with nobody watching."""

from collections.abc import Iterable
from dataclasses import replace

import sqlalchemy as sa

from perdure.core.errors import ToolError
from perdure.core.tools import Tool
from perdure.core.values import Json
from perdure.features.tasks import store, tools
from perdure.features.tasks.waker import Waker
from perdure.run.capability import Capability
from perdure.run.context import Call
from perdure.run.run import Run
from perdure.store.tables import Row

GUIDE = (
    "You are working on a task, and nobody is watching. It is finished only when you call "
    "submit_task with the result. If you cannot finish it, call report_stuck."
)


class OnTask(Capability):
    def __init__(self, run: Run, task: Row) -> None:
        self._run, self._task = run, task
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
        waker, known = self._run.runtime.service(Waker), self._run.secrets.values.values()
        said = {name: waker.cleaned(text, *known) for name, text in arguments.items()}
        return await self._close(call, "block", status="stuck", **said)

    async def _close(self, call: Call, move: str, **values: object) -> Json:
        def close(db: sa.Connection) -> Row:
            task = store.by_key(db, self._task.key)
            if task and task.round == self._task.round and task.status == "working":
                return store.move(db, task, move, **values)
            if task and call.repeated and all(task._mapping[k] == v for k, v in values.items()):
                return task
            raise ToolError("This task is no longer open to you. Stop working on it.")

        runtime = self._run.runtime
        task = await runtime.database.write(close)
        self._open = False
        runtime.service(Waker).nudge()
        return {"status": task.status}


async def tasks(run: Run) -> Capability | None:
    # Carried, so that a run with which a person steps in can finish the task too.
    given = run.options.get("task") or run.thread_data.get("task")
    if given is None:
        return None
    run.thread_data["task"] = given
    task = await run.database.read(store.by_key, given["key"])
    return OnTask(run, task) if task and task.round == given["round"] else None
