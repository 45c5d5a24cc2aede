"""Starting ready tasks, and noticing those that have stopped.

A task becomes `working` in the transaction that creates its run. How it fared is read from its
thread afterwards, so no way for a run to end, and no crash, can leave it `working`.
"""

import uuid
from collections.abc import Sequence
from contextlib import suppress

import sqlalchemy as sa

from perdure.cluster.runtime import Runtime
from perdure.core.errors import Conflict, Unavailable
from perdure.core.messages import Message
from perdure.core.values import now_ms
from perdure.features.tasks import diagnosis, store
from perdure.run.submission import Submission
from perdure.store.tables import Row
from perdure.toolkit.postponing import Postponed
from perdure.toolkit.watch import BATCH, IDLE_SECONDS, Watch

OPEN_SECONDS = 1.0
EARLIER_RESULTS_CHARS = 100_000  # Shared among them.
EARLIER_RESULT_CHARS = 4000  # The least that each gets.


class Waker(Watch):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._postponed = Postponed(runtime, store.tasks)

    async def look(self) -> float:
        columns = store.tasks.c
        to_see = self._postponed.others() | (columns.status != "ready")
        due = await self.database.read(
            store.needing_attention, BATCH, to_see | (columns.deadline <= now_ms())
        )
        if due is None:
            return IDLE_SECONDS
        for task in due:
            with suppress(Conflict):  # Another replica, or a person, moved it first.
                if task.deadline is not None and task.deadline <= now_ms():
                    await self.cancel(await self.database.write(_expire, task))
                elif task.status == "ready":
                    await self._wake(task)
                else:
                    await self.database.write(self._give_up, task)
        return 0 if self._postponed.take_turns(due, len(due) == BATCH) else OPEN_SECONDS

    async def cancel(self, run_keys: Sequence[int]) -> None:
        for key in run_keys:
            await self.runtime.cancel(key)

    async def _wake(self, task: Row) -> None:
        if task in self._postponed:
            return
        thread_id = str(uuid.uuid5(uuid.UUID(task.id), f"{task.key}/{task.agent}"))
        working = {"status": "working", "round": task.round + 1, "thread_id": thread_id}
        try:
            earlier = await self.database.read(store.earlier, task) if task.after else ()
            submission = Submission(
                task.agent,
                await self.creator(task),
                [Message("user", _brief(task, earlier))],
                thread_id,
                options={"task": {"key": task.key, "id": task.id, "round": task.round + 1}},
                background=True,
                on_busy="queue",
                also=lambda db, run: store.move(db, task, "wake", **working, wake_failed=False),
            )
            await self.runtime.submit(submission)
        except Unavailable:  # The server's trouble, and not the task's.
            raise
        except Exception as error:
            if await self._postponed.takes(task, error):
                return
            if getattr(error, "code", None) != "illegal_move":
                await self._failed_to_wake(task, error)

    async def _failed_to_wake(self, task: Row, error: Exception) -> None:
        if not task.wake_failed:
            retry_at = now_ms() + round(OPEN_SECONDS * 1000)
            await self.database.write(store.move, task, "wake", wake_failed=True, ready_at=retry_at)
            return
        why = diagnosis.not_woken(getattr(error, "code", ""), self.explained(error))
        await self.database.write(store.move, task, "block", status="stuck", **why._asdict())

    def _give_up(self, db: sa.Connection, task: Row) -> None:
        reason, fix = map(self.cleaned, diagnosis.stopped(store.last_run(db, task)))
        store.move(db, task, "block", store.abandoned(), status="stuck", reason=reason, fix=fix)


def _expire(db: sa.Connection, task: Row) -> list[int]:
    store.move(db, task, "block", status="stuck", **diagnosis.LATE._asdict())
    return store.withdraw(db, task)


def _brief(task: Row, earlier: Sequence[Row]) -> str:
    """Whole each time, since the thread may be new, deleted or shortened."""
    parts = [f"Task: {task.title}", task.details]
    for done in earlier:
        room = max(EARLIER_RESULTS_CHARS // len(earlier), EARLIER_RESULT_CHARS)
        shown, more = done.result[:room], len(done.result) - room
        shown += f"\n[Cut: {more:,} more characters.]" if more > 0 else ""
        parts.append(f"The result of the earlier task {done.title!r}:\n{shown}")
    return "\n\n".join(filter(None, [*parts, task.note]))
