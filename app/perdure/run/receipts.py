"""What a thread keeps of the calls that changed something, so that a repeat can be recognised.

A receipt is `{id, tool, effect, fingerprints}`, stored privately with the call's result.
"""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import sqlalchemy as sa

from perdure.core.data import as_data
from perdure.core.messages import ToolCall
from perdure.core.slots import Slot
from perdure.core.values import Json, digest
from perdure.run.checkpoint import Checkpoint
from perdure.store import delegations, earlier_calls, log, messages, runs, threads
from perdure.store.rows import (
    MessageRow,
    RunRow,
    ThreadRow,
)

# Set on a thread that may have earlier calls. Any other makes no query for them.
WATCHED = Slot[bool]("watch_for_repeats", lasts="thread")
HAS_WAITED = Slot[bool]("has_waited", lasts="thread")  # Likewise, for waiting calls.
LEFT_RUNNING = Slot[list[str]]("left_running", lasts="thread")  # See `keep_doubts_of_lost_run`.


def fingerprint(arguments: object) -> str:
    """The same for arguments that differ only in their order, or in 5 against 5.0."""
    plain = json.loads(json.dumps(as_data(arguments)), parse_float=_whole_if_possible)
    return digest(json.dumps(plain, sort_keys=True))


def _whole_if_possible(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() else number


def of_intent(intent: Json) -> Json:
    effect = "write" if intent["effect"] == "durable" else intent["effect"]
    return {name: intent[name] for name in ("id", "tool", "fingerprints")} | {"effect": effect}


def is_in_doubt(intent: Json) -> bool:
    """Whether a call that stops at this point leaves open what it has done."""
    return bool(intent.get("cut")) if intent["effect"] == "durable" else "fingerprints" in intent


def keep_if_partly_done(db: sa.Connection, top: int, intent: Json) -> None:
    """For a durable call that has stopped. Settling its doubt does not undo its other actions."""
    if intent["effect"] == "durable" and (intent.get("wrote") or intent.get("cut")):
        receipt = of_intent(intent) | {"id": f"{intent['id']}-stopped"}
        earlier_calls.add(db, top, [receipt], "stopped")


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
        found += (row.private or {}).get("delegated", ())
        if receipt := (row.private or {}).get("receipt"):
            found.append(receipt)
        elif (call := calls.get((row.thread_key, message.tool_call_id))) and not (
            message.failed or message.waiting or (row.private or {}).get("inert")
        ):
            found.append(as_written(call, message.id))  # 0.1.0 stored no receipts.
    return found


def with_delegates(db: sa.Connection, top: int, rows: list[MessageRow]) -> list[Json]:
    """The receipts in these messages, and in the threads of the delegates that they called."""
    return _in(rows) + of_delegates(db, top, {row.run_key for row in rows})


def of_delegates(db: sa.Connection, top: int, run_keys: set[int | None]) -> list[Json]:
    return _in(messages.of_threads(db, delegations.threads_below(db, top, run_keys)))


def with_delegates_inlined(
    db: sa.Connection, top: int, rows: Sequence[MessageRow]
) -> list[MessageRow]:
    """For a copy of these messages, from which the delegates' threads cannot be found."""
    callers = delegations.callers(db, top)
    last = {row.run_key: row.seq for row in rows if row.run_key in callers}
    inlined = []
    for row in rows:
        if last.get(row.run_key) == row.seq:
            delegated = of_delegates(db, top, {row.run_key})
            row = replace(row, private=(row.private or {}) | {"delegated": delegated})
        inlined.append(row)
    return inlined


def keep_for_abandoned_branch(db: sa.Connection, thread: ThreadRow, new_head: int) -> None:
    left, _ = messages.parting(db, thread.key, thread.head, new_head)
    earlier_calls.add(db, thread.key, with_delegates(db, thread.key, left), "unseen")


def hand_on(db: sa.Connection, source: ThreadRow, thread_key: int) -> None:
    """Another thread goes on with this one's work, and is not shown what it did."""
    thread = threads.lock(db, thread_key)
    assert thread is not None
    earlier_calls.copy(db, source.key, thread)
    done = with_delegates(db, source.key, list(messages.of_threads(db, [source.key])))
    earlier_calls.add(db, thread_key, done, "unseen")
    threads.update(db, thread_key, slots=(thread.slots or {}) | {WATCHED.name: True})


def keep_for_unfinished_delegates(db: sa.Connection, top: int, thread_keys: list[int]) -> None:
    """Their callers are not told what they had done."""
    if rows := list(messages.of_threads(db, thread_keys)):
        earlier_calls.add(db, top, with_delegates(db, top, rows), "unseen")


def keep_if_unheard(db: sa.Connection, run_key: int, thread: ThreadRow) -> None:
    """For a delegate that finishes just as its caller is stopped."""
    if (run := runs.by_key(db, run_key)) and run.cancelling:
        keep_for_unfinished_delegates(db, thread.top, [thread.key])


def keep_doubts_of_lost_run(db: sa.Connection, run: RunRow, thread: ThreadRow) -> None:
    """For a run that ends without giving its calls their results."""
    stored = log.checkpoint(db, run.key)
    if not (intents := Checkpoint.load(stored).intents if stored else {}):
        return
    whose = {"requester": run.owner, "run_id": run.id}
    doubts = [of_intent(each) | whose for each in intents.values() if is_in_doubt(each)]
    earlier_calls.add(db, thread.top, doubts, "unknown")
    for intent in intents.values():
        keep_if_partly_done(db, thread.top, intent)
    slots = (thread.slots or {}) | {WATCHED.name: True, LEFT_RUNNING.name: list(intents)}
    threads.update(db, thread.key, slots=slots)
