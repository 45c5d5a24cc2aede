"""The loop. It reads where it is from the history, so it can begin at any point of a run."""

from perdure.core.errors import RunFailed
from perdure.core.messages import unanswered_calls
from perdure.run.calls import run_calls
from perdure.run.capability import Outcome
from perdure.run.context import Parked
from perdure.run.inbox import take_inbox
from perdure.run.run import Run
from perdure.run.step import ask_model


async def loop(run: Run) -> Outcome:
    began_at = run.checkpoint.step
    while True:
        if calls := unanswered_calls(run.history):
            if waiting := await run_calls(run, calls):
                return waiting
        elif await _is_answered(run):
            return Outcome()
        _finish_step(run)
        if run.checkpoint.step >= run.agent.max_steps:
            return _out_of_steps(run)
        # The first request needs no commit before it: redoing it repeats nothing but itself.
        if run.checkpoint.step > began_at or run.checkpoint.calls:
            await run.commit()
            await take_inbox(run)
            if run.runtime.dispatcher.draining:
                await run.commit()
                raise Parked
        run.emit({"type": "STEP_STARTED", "stepName": f"step-{run.checkpoint.step}"})
        await ask_model(run)


async def _is_answered(run: Run) -> bool:
    if not run.history or run.history[-1].role != "assistant":
        return False
    if run.checkpoint.step == 0:  # The request brought nothing new.
        return True
    answer = run.history[-1]
    for capability in run.capabilities:
        if not await capability.review(answer):
            return False
    return run.checkpoint.step >= run.agent.max_steps or not await take_inbox(run)


def _finish_step(run: Run) -> None:
    for closer in run.open_items.closers():
        run.emit(closer)


def _out_of_steps(run: Run) -> Outcome:
    message = f"The run reached its limit of {run.agent.max_steps} steps before it had finished."
    if run.agent.on_step_limit == "fail":
        raise RunFailed(message, code="step_limit")
    run.warn(message)
    run.metadata["stopReason"] = "max_steps"
    return Outcome()
