"""The loop. It reads where it is from the history, so it can begin at any point of a run."""

from collections.abc import Sequence

from perdure.core.errors import RunFailed
from perdure.core.events import EventType
from perdure.core.messages import unanswered_calls
from perdure.run import slips
from perdure.run.calls import run_calls
from perdure.run.capability import Capability, Outcome
from perdure.run.context import Parked
from perdure.run.inbox import take_inbox
from perdure.run.inheritance import is_out_of_steps, max_steps
from perdure.run.receipts import HAS_WAITED
from perdure.run.run import Run
from perdure.run.step import ask_model
from perdure.store import waits


async def loop(run: Run, capabilities: Sequence[Capability]) -> Outcome:
    began_at = run.record.checkpoint.step
    if wait := run.record.wait:
        await run_calls(run, capabilities, wait.message_id, [wait.call])
    if run.record.stands_aside:  # The model hears of it when that turn goes on.
        return Outcome("waiting" if run.record.checkpoint.paused else "completed")
    while True:
        if calls := unanswered_calls(run.record.history):
            message_id = next(m.id for m in reversed(run.record.history) if m.role == "assistant")
            if asking := await run_calls(run, capabilities, message_id, calls):
                return asking
        if await _waits(run):
            return Outcome("waiting")
        if not calls and await _is_answered(run, capabilities):
            return Outcome()
        _finish_step(run)
        if is_out_of_steps(run):
            return _out_of_steps(run)
        # The first request needs no commit before it: redoing it repeats nothing but itself.
        if run.record.checkpoint.step > began_at or run.record.checkpoint.calls:
            await run.record.commit()
            await take_inbox(run)
            if run.replica.draining:
                await run.record.commit()
                raise Parked
        run.record.emit(
            {"type": EventType.STEP_STARTED, "stepName": f"step-{run.record.checkpoint.step}"}
        )
        await ask_model(run, capabilities)


async def _waits(run: Run) -> bool:
    """A delegate answers its caller once, so it waits for all of its thread's calls."""
    if run.record.checkpoint.paused:
        return True
    if run.row.parent is None or not HAS_WAITED.get(run):
        return False
    await run.record.commit()
    key = run.thread.key
    return bool(await run.database.read(lambda db: waits.find(db, waits.is_open, thread_key=key)))


async def _is_answered(run: Run, capabilities: Sequence[Capability]) -> bool:
    if not run.record.history or run.record.history[-1].role != "assistant":
        return False
    if run.record.checkpoint.step == 0:  # The request brought nothing new.
        return True
    answer = run.record.history[-1]
    for capability in capabilities:
        if not await capability.review(answer):
            return False
    if slips.try_again(run, answer):
        return False
    return is_out_of_steps(run) or not await take_inbox(run)


def _finish_step(run: Run) -> None:
    for closer in run.record.open_items.closers():
        run.record.emit(closer)


def _out_of_steps(run: Run) -> Outcome:
    message = f"The run reached its limit of {max_steps(run)} steps before it had finished."
    if run.agent.on_step_limit == "fail":
        raise RunFailed(message, code="step_limit")
    run.warn(message)
    run.record.metadata["stopReason"] = "max_steps"
    return Outcome()
