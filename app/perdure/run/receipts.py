"""What a thread keeps of the calls that changed something, so that a repeat can be recognised.

A receipt is `{id, tool, effect, fingerprints}`, stored privately with the call's result.
"""

import json
from collections.abc import Iterable
from contextlib import suppress

import sqlalchemy as sa

from perdure.core.messages import ToolCall
from perdure.core.slots import Slot
from perdure.core.tools import as_data
from perdure.core.values import Json, digest
from perdure.store import delegations, earlier_calls, messages
from perdure.store.rows import (
    MessageRow,
    ThreadRow,
)

# Set on a thread that may have earlier calls. Any other makes no query for them.
WATCHED = Slot[bool]("watch_for_repeats", lasts="thread")


def fingerprint(arguments: object) -> str:
    """The same for arguments that differ only in their order, or in 5 against 5.0."""
    plain = json.loads(json.dumps(as_data(arguments)), parse_float=_whole_if_possible)
    return digest(json.dumps(plain, sort_keys=True))


def _whole_if_possible(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() else number


def of_intent(intent: Json) -> Json:
    return {name: intent[name] for name in ("id", "tool", "effect", "fingerprints")}


def as_written(call: ToolCall, receipt_id: str) -> Json:
    """For a call of which only the model's words are known. It is taken for a write."""
    fingerprints = []
    with suppress(ValueError, RecursionError):
        fingerprints.append(fingerprint(json.loads(call.arguments)))
    return {"id": receipt_id, "tool": call.name, "effect": "write", "fingerprints": fingerprints}


def _in(rows: Iterable[MessageRow]) -> list[Json]:
    calls: dict[tuple[int, str | None], ToolCall] = {}
    found = []
    for row in sorted(rows, key=lambda row: row.seq):
        message = messages.from_row(row)
        calls |= {(row.thread_key, call.id): call for call in message.tool_calls}
        if receipt := (row.private or {}).get("receipt"):
            found.append(receipt)
        elif (call := calls.get((row.thread_key, message.tool_call_id))) and not message.failed:
            found.append(as_written(call, message.id))  # 0.1.0 stored no receipts.
    return found


def with_delegates(db: sa.Connection, top: int, rows: list[MessageRow]) -> list[Json]:
    """The receipts in these messages, and in the threads of the delegates that they called."""
    return _in(rows) + of_delegates(db, top, {row.run_key for row in rows})


def of_delegates(db: sa.Connection, top: int, run_keys: set[int | None]) -> list[Json]:
    return _in(messages.of_threads(db, delegations.threads_below(db, top, run_keys)))


def keep_for_abandoned_branch(db: sa.Connection, thread: ThreadRow, new_head: int) -> None:
    left, _ = messages.parting(db, thread.key, thread.head, new_head)
    earlier_calls.add(db, thread.key, with_delegates(db, thread.key, left), "unseen")


def keep_for_unfinished_delegates(db: sa.Connection, top: int, thread_keys: list[int]) -> None:
    """Their callers are not told what they had done."""
    if rows := list(messages.of_threads(db, thread_keys)):
        earlier_calls.add(db, top, with_delegates(db, top, rows), "unseen")
