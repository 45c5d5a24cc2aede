"""Runs and their results, as callers see them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from perdure.cluster.following import Stopping
from perdure.cluster.runs import Submitted
from perdure.cluster.runtime import Runtime
from perdure.core.errors import NotFound, PerdureError, RunFailed, Unavailable
from perdure.core.messages import Message, Origin, ToolCall
from perdure.core.usage import Usage
from perdure.core.values import Json, iso_time, parse_untrusted
from perdure.run import events
from perdure.store import messages, runs
from perdure.store.rows import RunRow

PAGE_BYTES = 8 << 20


def describe_run(run: RunRow) -> Json:
    outcome = run.outcome or {}
    return {
        "id": run.id,
        "threadId": run.thread_id,
        "threadTitle": run.thread_title,
        "parentRunId": run.parent_id,
        "agent": run.agent,
        "version": run.version,
        "user": run.owner,
        "status": run.status,
        "createdAt": iso_time(run.created_at),
        "endedAt": run.ended_at and iso_time(run.ended_at),
        "error": outcome.get("error"),
        "interrupts": outcome.get("interrupts", []),
        "usage": outcome.get("usage") or Usage().json(),
        "metadata": outcome.get("metadata", {}),
    }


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
        earlier = map(messages.from_row, messages.backwards(db, run.thread_key, run.start_head))
        asking = next((message.tool_calls for message in earlier if message.tool_calls), ())
        calls = [*(call for call in asking if call.id in resumed), *calls]
    described = describe_run(run)
    return {
        "runId": run.id,
        "text": next((m.text for m in reversed(shown) if m.role == "assistant" and m.text), ""),
        "object": (run.outcome or {}).get("result"),
        "toolCalls": [_call(c, results.get(c.id)) for c in calls],
        "messages": events.to_agui(shown),
    } | {
        name: described[name]
        for name in ("threadId", "status", "error", "interrupts", "usage", "metadata")
    }


async def answer(runtime: Runtime, run: Submitted) -> Json:
    """Wait for a run's result. A failure is raised, with the run's ids."""
    failure: PerdureError
    try:
        await runtime.wait(run.key)
    except Stopping:
        message = "This server is stopping. The run goes on, and /api/runs will have its result."
        failure = Unavailable(message, code="shutting_down")
    else:
        made = await runtime.database.read(result, run.key)
        if not (error := made.pop("error")):
            return made
        failure = RunFailed(error["message"], code=error["code"])
    failure.details = {"runId": run.id, "threadId": run.thread_id}
    raise failure


def _call(call: ToolCall, result: Message | None) -> Json:
    arguments: Any = call.arguments
    with suppress(ValueError):
        arguments = parse_untrusted(arguments)
    answer: Json = {"result": result and result.content, "failed": bool(result and result.failed)}
    if result and result.unknown:
        answer["outcome"] = "unknown"
    return {"id": call.id, "name": call.name, "arguments": arguments, **answer}


def history_page(
    db: sa.Connection, thread_key: int, head: int, limit: int
) -> tuple[list[Message], int]:
    """The last messages on the way to `head`, and the head of those before them, or 0."""
    count = messages.fitting(db, thread_key, head, limit, PAGE_BYTES)
    rows = messages.branch(db, thread_key, head, count)
    return [messages.from_row(row) for row in rows], rows[0].parent if rows else 0


def describe_messages(history: Sequence[Message], thread_url: str) -> list[Json]:
    described = []
    for message in history:
        origin = message.origin or Origin(None, None, None)
        created_at = origin.created_at and iso_time(origin.created_at)
        about = {"author": origin.author, "runId": origin.run_id, "createdAt": created_at}
        described += [entry | about for entry in events.to_agui([message], thread_url)]
    return described


def history(db: sa.Connection, thread_key: int, head: int, limit: int = 2**31 - 1) -> list[Message]:
    return [messages.from_row(row) for row in messages.branch(db, thread_key, head, limit)]
