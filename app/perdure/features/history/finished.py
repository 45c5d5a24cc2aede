"""`mark_task_done`: the model's own summary takes the place of the steps that it worked through."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from perdure.core.function_tool import tool
from perdure.core.messages import Message


@tool(effect="read")
async def mark_task_done(detail: Annotated[str, Field(min_length=1)]) -> str:
    """Close a finished task. Your earlier tool calls and their results leave your context.

    Args:
        detail: All that you will still need of them: what was done, found and decided.
    """
    return "The task is closed. Of its calls and results, only your summary remains."


def without_finished(messages: Sequence[Message]) -> Sequence[Message]:
    """The call holds the summary, so this needs no state and holds on every branch and fork."""
    marks = {c.id for m in messages for c in m.tool_calls if c.name == "mark_task_done"}
    if not marks:
        return messages
    closed = marks.intersection(m.tool_call_id for m in messages if not m.failed)
    kept: list[Message] = []
    settled = 0
    for message in messages:
        if any(call.id in closed for call in message.tool_calls):
            kept[settled:] = [m for m in kept[settled:] if not m.tool_calls and m.role != "tool"]
            settled = len(kept) + 1 + len(message.tool_calls)
        kept.append(message)
    return kept
