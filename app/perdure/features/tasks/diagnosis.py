"""Why a task is stuck and what to do about it, in plain words."""

from typing import NamedTuple

from perdure.store.rows import RunRow


class Diagnosis(NamedTuple):
    reason: str
    fix: str


RAISE_LIMIT = "Raise that limit in the agent's definition or split the task, then unblock it."
OTHERWISE = "Read the task's thread, correct the cause, then unblock the task."
FIXES = {
    "model_auth": "Replace the provider's API key with a valid one, then unblock the task.",
    "model_unavailable": "Check the provider's status and your credit, then unblock the task.",
    "model_error": "Check the agent's model and its settings, then unblock the task.",
    "context_overflow": "Split the task, or give the agent a model with a larger context window.",
    "configuration_error": "Correct the agent's definition or the settings, then unblock the task.",
    "agent_not_found": "Restore the agent or your access to it, or unblock the task with another.",
    "creator_revoked": "Give its creator a new key, then unblock the task.",
    "run_crashed": "Look in the server's log for what stops it, then unblock the task.",
}
LATE = Diagnosis(
    "The task's deadline passed before it was finished.",
    "Unblock the task to go on without a deadline, or skip it.",
)


def _fix(code: str) -> str:
    return FIXES.get(code, RAISE_LIMIT if "limit" in code else OTHERWISE)


def not_woken(code: str, message: str) -> Diagnosis:
    return Diagnosis(f"The agent could not be started, in two tries. {message}", _fix(code))


def stopped(run: RunRow | None) -> Diagnosis:
    """`run` is the last on the task's thread."""
    if run is None:
        return Diagnosis("The task's thread was deleted.", "Unblock the task to start it afresh.")
    outcome = run.outcome
    if outcome and (error := outcome.get("error")):
        return Diagnosis(error["message"], _fix(error["code"]))
    if run.status == "cancelled":
        return Diagnosis("The run was cancelled.", "Unblock the task to go on, or skip it.")
    if run.status == "interrupted":
        return Diagnosis(
            "The agent asked for an approval or an answer, and nobody gave one in time, "
            "or the agent was taken away first.",
            "Unblock the task, and answer when the agent asks again.",
        )
    if outcome and (limit := outcome.get("metadata", {}).get("stopReason")):
        named = limit.removeprefix("max_").replace("_", "-")
        return Diagnosis(
            f"The run reached its limit on {named} before it had finished.", RAISE_LIMIT
        )
    return Diagnosis(
        "The agent stopped without submitting a result.",
        "Read the task's thread, then unblock the task with a note that says what is missing.",
    )
