"""The caller's side: the tools, and the run that each call starts, resumes or rejoins."""

import asyncio
import contextlib
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import sqlalchemy as sa

from perdure.cluster.runs import Runs
from perdure.core.agent import AgentDefinition
from perdure.core.errors import ToolError
from perdure.core.messages import Message
from perdure.core.tools import Tool, ToolResult
from perdure.core.values import Json, dumps
from perdure.features.delegates import child
from perdure.features.delegates.relay import Relay
from perdure.features.delegates.report import report
from perdure.features.delegates.tools import SPAWN, for_delegate
from perdure.features.delegates.transcript import Transcript
from perdure.run import receipts, wait_texts
from perdure.run.capability import Capability, Outcome
from perdure.run.context import Call, Parked, Pause, Suspend
from perdure.run.gate import APPROVED
from perdure.run.run import Run
from perdure.run.stopping import hand_over
from perdure.run.submission import Submission
from perdure.store import delegations, threads, waits
from perdure.store.rows import DescribedRun, RunRow
from perdure.store.waits import Awaited, Wait

LOOK_SECONDS = 0.25  # How often a waiting call looks whether the server is stopping.
STOP_SECONDS = 2  # How long an ending run waits for the delegates that it has cancelled.


class Delegates(Capability):
    def __init__(self, run: Run, runs: Runs, agents: Sequence[AgentDefinition]) -> None:
        self._run, self._runs, self._transcript = run, runs, Transcript(run)
        self._relays: dict[int, Relay] = {}
        made = (replace(for_delegate(a), run=partial(self._delegate, a)) for a in agents)
        self._tools = {tool.name: tool for tool in made}
        self._spawn = replace(SPAWN, run=self._spawn_helper)

    def tools(self) -> Iterable[Tool]:
        return self._tools.values()

    def resolve(self, name: str) -> Tool | None:
        return self._spawn if name == SPAWN.name else self._tools.get(name)

    async def _delegate(self, agent: AgentDefinition, arguments: Json, call: Call) -> ToolResult:
        row = await self._child_run(call, agent.id, {})
        return await self._join(row, call, agent.id)

    async def _spawn_helper(self, arguments: Json, call: Call) -> ToolResult:
        run = self._run
        options = child.helper_options(run, arguments.get("tools"))
        row = await self._child_run(call, run.local.get("agent") or run.agent.id, options)
        return await self._join(row, call, "helper")

    async def _child_run(
        self, call: Call, agent: str | AgentDefinition, options: Json
    ) -> DescribedRun:
        """A call has one thread, and in it one run for each of the caller's that makes the call."""
        run, thread_id = self._run, call.idempotency_key
        latest = partial(run.database.read, delegations.latest_run, run.row, thread_id)
        if not receipts.WATCHED.get(run):  # Stored first, whatever becomes of this run.
            receipts.WATCHED.set(run, True)
            await run.record.commit()
        last = await latest()
        if last and last.parent == run.row.key:
            return last
        below = (
            await run.database.read(waits.of_delegate, run.thread.key, thread_id) if last else ()
        )
        questions = last and last.outcome and last.outcome.get("interrupts")
        ready = None if questions else next((w for w in below if w.status == "ready"), None)
        if below and not (ready or questions):
            raise _still_waiting(below)
        submission = Submission(
            agent,
            run.user,
            [] if last else [Message("user", call.arguments["input"])],
            thread_id,
            str(uuid.uuid5(uuid.UUID(thread_id), str(run.row.key))),
            child.options_for_child(run) | options,
            resume=_answers(call, last) if last and not ready else (),
            resume_in_part=True,
            parent=run.row,
            continues=last.key if last and ready else None,
            also=partial(_take, ready) if ready else None,
        )
        await self._runs.submit(submission)
        if started := await latest():
            return started
        raise ToolError("The delegate's thread was deleted.")

    async def _join(self, row: DescribedRun, call: Call, name: str) -> ToolResult:
        run, database = self._run, self._run.database
        relay = self._relays[row.key] = Relay(call, row, name, self._transcript, self._runs)
        await self._unless_stopping(relay)
        del self._relays[row.key]
        result, interrupts, call.sources = await database.read(report, row.key)
        if thread := await database.read(threads.by_key, row.thread_key):
            child.add_approvals(run, APPROVED.stored_on(thread) or [])
        if interrupts:
            raise Suspend([relay.question(asked) for asked in interrupts])
        if below := await database.read(waits.of_delegate, run.thread.key, call.idempotency_key):
            raise _still_waiting(below)
        return ToolResult(dumps(result), failed=result["status"] != "completed")

    async def _unless_stopping(self, relay: Relay) -> None:
        """Once a stopping server has handed the delegate on, the caller goes after it."""
        task = asyncio.create_task(relay.to_the_end())
        try:
            while not task.done():
                if self._runs.draining and relay.child.key not in self._runs.driven:
                    await self._run.record.commit()
                    raise Parked
                await asyncio.wait([task], timeout=LOOK_SECONDS)
            task.result()
        finally:
            task.cancel()

    async def ended(self, outcome: Outcome) -> None:
        """Stop the delegates that still work, and count what they used."""
        relays = list(self._relays.values())
        if not relays:
            return
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(STOP_SECONDS):
                for relay in relays:
                    await self._runs.cancel(relay.child.key)
                for relay in relays:
                    await relay.to_the_end()


def _still_waiting(below: Sequence[Wait]) -> Pause:
    about = (f"{wait.tool} waits for {wait_texts.waits_for(wait.awaits)}" for wait in below)
    return Pause([Awaited(kind="delegate", name=name, until=None) for name in about])


def _take(wait: Wait, db: sa.Connection, run: RunRow) -> None:
    for unchanged in waits.find(db, id=wait.id, status="ready", lock=True):
        hand_over(db, unchanged, run)


def _answers(call: Call, last: DescribedRun) -> list[Json]:
    """What people have answered to the delegate's questions. With nothing yet, asks again."""
    questions = last.outcome and last.outcome.get("interrupts")
    if not questions:
        raise ToolError(f"The delegate no longer waits for an answer: its run is {last.status}.")
    entries = []
    for asked in questions:
        if answer := call.answer(asked["id"]):
            status = "cancelled" if answer.cancelled else "resolved"
            entries.append(
                {"interruptId": asked["id"], "status": status, "payload": answer.payload}
                | {"by": answer.by}
            )
    if not entries:
        rows = (call.run.record.asked(call.derived_id(asked["id"])) for asked in questions)
        raise Suspend([row.body for row in rows if row])
    return entries
