"""Starting ready tasks, and noticing those that have stopped.

A task becomes `working` in the transaction that creates its run. How it fared is read from its
thread afterwards, so no way for a run to end, and no crash, can leave it `working`.
"""

import asyncio
import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import TypedDict

import sqlalchemy as sa

from perdure.cluster.routing import Routing
from perdure.cluster.runs import Runs
from perdure.core.chores import Chores
from perdure.core.errors import Conflict, Unavailable
from perdure.core.identity import User
from perdure.core.messages import Message
from perdure.core.slots import Option
from perdure.core.values import now_ms
from perdure.features.tasks import diagnosis, store
from perdure.features.tasks.store import TaskRow
from perdure.run import receipts
from perdure.run.cancelling import abandon_work
from perdure.run.submission import Submission
from perdure.store.database import Database
from perdure.store.rows import RunRow
from perdure.toolkit.postponing import Postponed
from perdure.toolkit.unattended import BATCH, IDLE_SECONDS, Unattended

OPEN_SECONDS = 1.0
EARLIER_RESULTS_CHARS = 100_000  # Shared among them.
EARLIER_RESULT_CHARS = 4000  # The least that each gets.


class TaskRound(TypedDict):
    key: int
    id: str
    round: int


TASK = Option[TaskRound]("task")


class TaskStarter:
    def __init__(
        self, database: Database, runs: Runs, routing: Routing, unattended: Unattended
    ) -> None:
        self._database, self._runs, self._unattended = database, runs, unattended
        self._postponed = Postponed(routing, store.tasks)
        self.nudged = asyncio.Event()

    async def look(self) -> float:
        if self._runs.draining:
            return IDLE_SECONDS
        columns = store.tasks.c
        to_see = self._postponed.others() | (columns.status != "ready")
        due = await self._database.read(
            store.needing_attention, BATCH, to_see | (columns.deadline <= now_ms())
        )
        if due is None:
            return IDLE_SECONDS
        for task in due:
            with suppress(Conflict):  # Another replica, or a person, moved it first.
                if task.deadline is not None and task.deadline <= now_ms():
                    await self.cancel(await self._database.write(_expire, task))
                elif task.status == "ready":
                    await self._wake(task)
                else:
                    await self._database.write(self._give_up, task)
        return 0 if self._postponed.rotate_tenants(due, len(due) == BATCH) else OPEN_SECONDS

    async def cancel(self, run_keys: Sequence[int]) -> None:
        for key in run_keys:
            await self._runs.cancel(key)

    async def _wake(self, task: TaskRow) -> None:
        if task in self._postponed:
            return
        thread_id = str(uuid.uuid5(uuid.UUID(task.id), f"{task.key}/{task.agent}"))
        working = {"status": "working", "round": task.round + 1, "thread_id": thread_id}

        def begin(db: sa.Connection, run: RunRow) -> None:
            store.move(db, task, "wake", **working, wake_failed=False)
            if task.thread_id != thread_id and (former := store.thread_of(db, task)):
                receipts.hand_on(db, former, run.thread_key)  # Another agent takes it over.

        try:
            earlier = await self._database.read(store.earlier, task) if task.after else ()
            submission = Submission(
                task.agent,
                await self._unattended.acting_for(task.owner, task.tenant),
                [Message("user", _brief(task, earlier))],
                thread_id,
                options=TASK.given(TaskRound(key=task.key, id=task.id, round=task.round + 1)),
                background=True,
                on_busy="queue",
                also=begin,
            )
            await self._runs.submit(submission)
        except Unavailable:  # The server's trouble, and not the task's.
            raise
        except Exception as error:
            if await self._postponed.takes(task, error):
                return
            if getattr(error, "code", None) != "illegal_move":
                await self._failed_to_wake(task, error)

    async def _failed_to_wake(self, task: TaskRow, error: Exception) -> None:
        if not task.wake_failed:
            retry_at = now_ms() + round(OPEN_SECONDS * 1000)
            await self._database.write(
                store.move, task, "wake", wake_failed=True, ready_at=retry_at
            )
            return
        why = diagnosis.not_woken(getattr(error, "code", ""), self._unattended.explained(error))
        await self._database.write(store.move, task, "block", status="stuck", **why._asdict())

    def _give_up(self, db: sa.Connection, task: TaskRow) -> None:
        reason, fix = map(self._unattended.masked, diagnosis.stopped(store.last_run(db, task)))
        store.move(db, task, "block", store.abandoned(), status="stuck", reason=reason, fix=fix)


def start(starter: TaskStarter, chores: Chores) -> None:
    chores.poll(starter.look, starter.nudged)


def stop_work(db: sa.Connection, task: TaskRow, by: User | None = None) -> list[int]:
    """Returns the runs to cancel."""
    thread = store.thread_of(db, task) if task.status == "working" else None
    return abandon_work(db, thread, by) if thread else []


def _expire(db: sa.Connection, task: TaskRow) -> list[int]:
    store.move(db, task, "block", status="stuck", **diagnosis.LATE._asdict())
    return stop_work(db, task)


def _brief(task: TaskRow, earlier: Sequence[TaskRow]) -> str:
    """Whole each time, since the thread may be new, deleted or shortened."""
    parts = [f"Task: {task.title}", task.details]
    for done in earlier:
        room = max(EARLIER_RESULTS_CHARS // len(earlier), EARLIER_RESULT_CHARS)
        result = done.result or ""
        shown, more = result[:room], len(result) - room
        shown += f"\n[Cut: {more:,} more characters.]" if more > 0 else ""
        parts.append(f"The result of the earlier task {done.title!r}:\n{shown}")
    return "\n\n".join(filter(None, [*parts, task.note]))
