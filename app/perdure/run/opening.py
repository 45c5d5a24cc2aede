"""Turning what is stored into a run in progress: at its beginning, or after a takeover."""

import json
from functools import partial
from typing import TYPE_CHECKING

from perdure.core.errors import RunFailed
from perdure.core.messages import Message, unanswered_calls
from perdure.core.values import Json, now_ms
from perdure.run import events, prompt, receipts
from perdure.run.cancelling import withdraw_questions
from perdure.run.checkpoint import Checkpoint
from perdure.run.journal import RunLog
from perdure.run.placement import Placement
from perdure.run.results import settle_calls
from perdure.run.run import Run
from perdure.run.start import Start

if TYPE_CHECKING:
    from perdure.cluster.runtime import Runtime

MAX_CRASHES = 3


def open_run(runtime: "Runtime", start: Start, log: RunLog) -> Run:
    if start.checkpoint is None:
        checkpoint = Checkpoint(clock=now_ms(), turn=start.run.key)
    else:
        checkpoint = Checkpoint.load(start.checkpoint)
    run = Run(runtime, start.run, start.thread, log, checkpoint)
    run.load(start.branch)
    run.answers = {row.id: row for row in start.interrupts}
    if start.refusal:
        if not start.entries:
            run.emit(events.run_started(run.thread_id, run.id))
    elif start.placement is None:
        _recover(run, [json.loads(entry.body) for entry in start.entries])
    else:
        _begin(run, start.placement)
    run.save()
    return run


def _begin(run: Run, placement: Placement) -> None:
    clock = prompt.runtime_context(run.checkpoint.clock, run.options.get("time_zone"))
    run.metadata["runtimeContext"] = clock
    run.emit(events.run_started(run.thread_id, run.id))
    run.emit(events.custom("runtime_context", clock))
    if state := run.options.get("state"):
        run.state = run.log.batch.thread["state"] = state
    # The time is set once for a run, since it is indexed and so dear to change.
    run.log.batch.thread.update(head=placement.anchor, updated_at=now_ms())

    waiting = run.thread.waiting
    answered = any(
        row.resumed_by == run.row.key and row.status == "resolved" for row in run.answers.values()
    )
    goes_on = (
        bool(waiting)
        and placement.anchor == run.thread.head
        and (answered or not placement.has_user_message)
    )
    if goes_on:
        run.checkpoint.turn, run.checkpoint.private = waiting["turn"], waiting["private"]
    elif waiting:
        run.answers = {}
        run.also(partial(withdraw_questions, thread=run.thread))
    if waiting:
        run.log.batch.thread["waiting"] = None

    if placement.anchor != run.thread.head:
        run.carry[receipts.WATCHED] = True
        run.also(lambda db: receipts.keep_for_abandoned_branch(db, run.thread, placement.anchor))

    if run.thread.size == 0:  # The client's earlier messages are plain history.
        for message in placement.new:
            run.add_message(message)
        for call in unanswered_calls(run.history):
            run.add_message(prompt.missing_result(call))
    else:
        for message in placement.new:
            if message.role == "tool":
                run.add_message(message)
        if not goes_on:
            settle_calls(run, "the conversation went on without it")
        for message in placement.new:
            if message.role == "user":
                run.add_message(message, placement.is_edit and message is placement.new[0])
    run.log.batch.run.update(start_head=run.head, input=None)


def _recover(run: Run, earlier: list[Json]) -> None:
    """Take back from clients whatever the last replica sent and did not finish."""
    run.earlier_events = earlier
    for event in earlier:
        run.open_items.see(event)
    in_mid_step = bool(unanswered_calls(run.history))
    for closer in run.open_items.closers():
        if "subagentRunId" not in closer and not (
            in_mid_step and closer["type"] == "STEP_FINISHED"
        ):
            run.emit(closer)

    own = [event for event in earlier if "subagentRunId" not in event]
    kept = {
        name for m in run.history for name in (m.id, m.reasoning_id, *(c.id for c in m.tool_calls))
    }

    def abandoned(kind: str, field: str) -> list[str]:
        return list(
            dict.fromkeys(e[field] for e in own if e["type"] == kind and e[field] not in kept)
        )

    calls, answered = (
        abandoned("TOOL_CALL_START", "toolCallId"),
        abandoned("TOOL_CALL_RESULT", "toolCallId"),
    )
    thoughts = abandoned("REASONING_MESSAGE_START", "messageId")
    for call_id in calls:
        if call_id not in answered:  # Or the client would count it as its own to run.
            run.emit(
                events.tool_result(Message("tool", "Abandoned.", tool_call_id=call_id, failed=True))
            )
    if calls or thoughts or abandoned("TEXT_MESSAGE_START", "messageId"):
        # A snapshot removes reasoning only if it holds some, so blank it now and remove it later.
        run.snapshot(*({"id": name, "role": "reasoning", "content": ""} for name in thoughts))
        run.snapshot_at_end = bool(thoughts)
    run.emit(events.custom("takeover", {"step": run.checkpoint.step, "crashes": run.row.crashes}))


def _record_version(run: Run) -> None:
    """The agent's file changed while the run was queued, or passed between replicas."""
    run.log.batch.run["version"] = run.agent.version
    if run.checkpoint.step:
        run.metadata.setdefault("earlierVersions", []).append(run.row.version)
        run.warn("The agent changed during this run. Its later steps follow the new version.")
    run.save()


async def observe(run: Run) -> None:
    """Add the capabilities that need nothing of a run but its row, and so see every ending."""
    for factory in run.runtime.observers:
        if capability := await factory(run):
            run.capabilities.append(capability)


async def equip(run: Run) -> None:
    """Find the run's agent, model and capabilities. Whatever fails here fails the run."""
    runtime = run.runtime
    if run.row.crashes >= MAX_CRASHES:
        message = f"The server stopped {MAX_CRASHES} times while it worked on this run."
        raise RunFailed(message, code="run_crashed")
    if "agent" in run.local:
        run.agent = run.local["agent"]
    elif run.options.get("inline"):
        message = "This agent was built in a process that has stopped, and cannot be rebuilt."
        raise RunFailed(message, code="agent_lost")
    else:
        run.agent = await runtime.agents.for_run(run.row)
    if run.agent.version != run.row.version:
        _record_version(run)
    name = run.options.get("model") or run.agent.model or runtime.settings.model
    run.model = await runtime.models.resolve(
        name, policy=run.agent.model_policy, tenant=run.user.tenant
    )
    run.holds_text = not run.agent.streaming
    run.system = await prompt.agent_system(run)
    for factory in runtime.capabilities:
        if capability := await factory(run):
            run.capabilities.append(capability)
    run.ready = True
