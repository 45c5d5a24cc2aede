"""What a caller is told of its delegate's run."""

import sqlalchemy as sa

from perdure.core.errors import ToolError
from perdure.core.messages import Message, Source
from perdure.core.values import Json
from perdure.store import messages, runs

SHOWN_CALLS = 20
SHOWN_CHARS = 1000


def report(db: sa.Connection, run_key: int) -> tuple[Json, list[Json], list[Source]]:
    """The call's result, the questions in which the run ended, and its answer's sources."""
    run = runs.by_key(db, run_key)
    if run is None or run.outcome is None:
        raise ToolError("The delegate's thread was deleted.")
    outcome = run.outcome
    made = [m for m in map(messages.from_row, messages.of_run(db, run)) if not m.hidden]
    text = next((m.text for m in reversed(made) if m.role == "assistant" and m.text), "")
    result: Json = {"text": text, "status": run.status}
    if error := outcome["error"]:
        result["error"] = error["message"]
    if outcome["result"] is not None:
        result["object"] = outcome["result"]
    if stop_reason := outcome["metadata"].get("stopReason"):
        result["stopReason"] = stop_reason
    if (stop_reason or run.status in ("cancelled", "failed")) and (
        calls := _calls_made([*map(messages.from_row, messages.of_threads(db, [run.thread_key]))])
    ):
        result["calls"] = calls
    return result, outcome["interrupts"], outcome["metadata"].get("sources", [])


def _calls_made(history: list[Message]) -> list[Json]:
    """A delegate that did not finish never said what it had done."""
    names = {call.id: call.name for message in history for call in message.tool_calls}
    return [
        {"tool": names[message.tool_call_id], "result": message.text[:SHOWN_CHARS]}
        for message in history
        if message.tool_call_id in names
    ][-SHOWN_CALLS:]
