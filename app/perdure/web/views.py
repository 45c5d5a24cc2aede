"""Runs and their results, as callers see them."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from perdure.core.errors import NotFound
from perdure.core.messages import Message, ToolCall
from perdure.core.usage import Usage
from perdure.core.values import Json, parse_untrusted
from perdure.run import events
from perdure.run.options import METADATA
from perdure.store import messages, runs
from perdure.store.rows import RunRow

PAGE_BYTES = 8 << 20


def result(db: sa.Connection, key: int) -> Json:
    """What an ended run made. `text` is that of its last message which has any."""
    run = runs.by_key(db, key)
    if run is None:
        raise NotFound("The run's thread was deleted.", code="run_not_found")
    added = [messages.from_row(row) for row in messages.of_run(db, run)]
    shown = [message for message in added if not message.hidden]
    results = {message.tool_call_id: message for message in shown}
    calls = [call for message in shown for call in message.tool_calls]
    if resumed := results.keys() - {None, *(call.id for call in calls)}:
        calls = [*_earlier_calls(db, run, resumed), *calls]
    return {
        "runId": run.id,
        "text": next((m.text for m in reversed(shown) if m.role == "assistant" and m.text), ""),
        "object": run.outcome.get("result") if run.outcome else None,
        "toolCalls": [_call(c, results.get(c.id)) for c in calls],
        "messages": events.to_agui(shown),
        "threadId": run.thread_id,
        "status": run.status,
        **ending_of(run),
    }


def _earlier_calls(db: sa.Connection, run: RunRow, ids: set[str | None]) -> list[ToolCall]:
    """Those that a run answered, after an approval or a wait, but that its model did not make."""
    found: list[ToolCall] = []
    for row in messages.backwards(db, run.thread_key, run.start_head or 0):
        found[:0] = (call for call in messages.from_row(row).tool_calls if call.id in ids)
        if len(found) >= len(ids):
            break
    return found


def ending_of(run: RunRow) -> Json:
    outcome: Mapping[str, Any] = run.outcome or {}
    return {
        "error": outcome.get("error"),
        "interrupts": outcome.get("interrupts", []),
        "usage": outcome.get("usage") or Usage().json(),
        "metadata": (METADATA.get(run) or {}) | outcome.get("metadata", {}),
    }


def _call(call: ToolCall, result: Message | None) -> Json:
    arguments: Any = call.arguments
    with suppress(ValueError):
        arguments = parse_untrusted(arguments)
    answer: Json = {"result": result and result.content, "failed": bool(result and result.failed)}
    if result:
        answer |= events.outcome_of(result)
    return {"id": call.id, "name": call.name, "arguments": arguments, **answer}


def history_page(
    db: sa.Connection, thread_key: int, head: int, limit: int
) -> tuple[list[Message], int]:
    """The last messages on the way to `head`, and the head of those before them, or 0."""
    count = messages.fitting(db, thread_key, head, limit, PAGE_BYTES)
    rows = messages.branch(db, thread_key, head, count)
    return [messages.from_row(row) for row in rows], rows[0].parent if rows else 0


def history(db: sa.Connection, thread_key: int, head: int, limit: int = 2**31 - 1) -> list[Message]:
    return [messages.from_row(row) for row in messages.branch(db, thread_key, head, limit)]
