"""Starting a thread from another's history, with the truth about what that one has done."""

from collections.abc import Sequence

import sqlalchemy as sa

from perdure.core.errors import Conflict, NotFound
from perdure.core.identity import User
from perdure.core.messages import Message, ToolCall, unanswered_calls
from perdure.core.values import Json
from perdure.run import receipts
from perdure.run.checkpoint import Checkpoint
from perdure.run.context import derived_id
from perdure.run.failures import UNKNOWN
from perdure.run.results import doubt_about
from perdure.run.toolbox import DENIED_HERE, LOADED
from perdure.store import delegations, earlier_calls, log, messages, queued, runs, threads, waits
from perdure.store.rows import ThreadRow

RUNNING = "This call was still running in the original thread when this one was forked from it."
WAITED = (
    "This thread was forked from another while the call waited. "
    "It may go on there, but its result will not come here."
)
PENDING = (
    "The tool did not run in this thread. It may yet run in the one that this was forked from."
)


def fork(
    db: sa.Connection, user: User, thread_id: str, message_id: str | None, new_id: str
) -> ThreadRow:
    """A new thread of this person's, with the history up to a message and its tool results."""
    source = threads.get(db, user, thread_id, "view")
    top = source.top
    # In this order, a call that ends meanwhile is seen twice, and never missed.
    below = [run.key for run in delegations.unfinished(db, top)]
    in_flight = _in_flight(db, [queued.head(db, source.key), *below])
    source = threads.lock(db, source.key) or source
    in_flight |= _in_flight(db, [queued.head(db, source.key)])
    branch = messages.branch(db, source.key, _head(db, source, message_id))
    history = [messages.from_row(row) for row in branch]
    # Otherwise they ended long ago, without a result, and the next run says so.
    open_calls = unanswered_calls(history) if branch and branch[-1].seq == source.head else []
    size = len(branch) + len(open_calls)
    copied = {
        name: getattr(source, name)
        for name in ("agent", "title", "metadata", "state", "pinned", "pinned_file")
    }
    slots: Json = {receipts.WATCHED.name: True}
    if denied := DENIED_HERE.stored_on(source):  # The skills that deny them are in the history.
        slots[DENIED_HERE.name] = denied
    if loaded := LOADED.stored_on(source):  # Only names, which are looked up for each run.
        slots[LOADED.name] = loaded
    if any(message.waiting for message in history):
        slots[receipts.HAS_WAITED.name] = True
    thread = threads.create(db, user, new_id, **copied, slots=slots, head=size, size=size)
    if thread is None:
        raise Conflict(f"threadId: {new_id!r} is taken.", code="thread_id_taken")
    messages.copy(db, receipts.with_delegates_inlined(db, top, branch), thread.key)
    results = [_result(call, in_flight.get((source.key, call.id))) for call in open_calls]
    if results:
        messages.append(db, thread, len(branch), branch[-1], results)

    earlier_calls.copy(db, top, thread)
    ended = {message.tool_call_id for message in history}
    doubts = [
        intent | {"requester": user.id, "copied": True}
        for (_, call_id), intent in in_flight.items()
        if "fingerprints" in intent and call_id not in ended
    ]
    earlier_calls.add(db, thread.key, doubts, "unknown")
    left, _ = messages.parting(db, source.key, source.head, branch[-1].seq if branch else 0)
    unseen = receipts.with_delegates(db, top, left)
    if open_calls:
        asking = next(row for row in reversed(branch) if row.body["role"] == "assistant")
        unseen += receipts.of_delegates(
            db, top, {row.run_key for row in branch[branch.index(asking) :]}
        )
        pending = [
            receipts.as_written(call, derived_id(source, asking.id, call.id))
            for call in open_calls
            if (source.key, call.id) not in in_flight
        ]
        earlier_calls.add(db, thread.key, pending, "pending")
    earlier_calls.add(db, thread.key, unseen, "unseen")
    _part_from_waits(db, source, thread, history)
    return thread


def _part_from_waits(
    db: sa.Connection, source: ThreadRow, fork: ThreadRow, history: Sequence[Message]
) -> None:
    """A wait stays with its thread. The fork's first run tells its model so."""
    theirs = waits.find(db, top=source.top)
    pending = [
        {"id": wait.id, "tool": wait.tool, "effect": "write", "fingerprints": wait.fingerprints}
        for wait in theirs
        if wait.status != "stopped"
    ]
    earlier_calls.add(db, fork.key, pending, "pending")
    news = {wait.call_id: wait.news for wait in theirs if wait.status == "stopped"}
    last_words = {message.tool_call_id: message for message in history}
    calls = {wait.call_id: wait.call for wait in theirs}  # Some were made on another branch.
    calls |= {call.id: call for message in history for call in message.tool_calls}
    for call in calls.values():
        if (last := last_words.get(call.id)) and last.waiting:
            waits.add_stopped(db, fork, call, news.get(call.id, WAITED))


def _head(db: sa.Connection, source: ThreadRow, message_id: str | None) -> int:
    if message_id is None:
        return source.head
    if not (versions := messages.named(db, source.key, [message_id])):
        raise NotFound(f"The thread has no message {message_id!r}.", code="message_not_found")
    named = versions[-1]
    return named.seq if named.digest else messages.end_of_turn(db, source.key, named)


def _in_flight(db: sa.Connection, run_keys: Sequence[int | None]) -> dict[tuple[int, str], Json]:
    """By thread and call. One that changes something is given as the doubt that it would leave."""
    found = {}
    for key in filter(None, run_keys):
        stored, run = log.checkpoint(db, key), runs.by_key(db, key)
        thread = run and threads.by_key(db, run.thread_key)
        if not (stored and run and thread and (intents := Checkpoint.load(stored).intents)):
            continue
        recent = map(messages.from_row, messages.backwards(db, thread.key, thread.head))
        for call in next((message.tool_calls for message in recent if message.tool_calls), ()):
            if (intent := intents.get(call.id)) and "fingerprints" in intent:
                found[thread.key, call.id] = doubt_about(call, intent) | {"run_id": run.id}
            elif intent:
                found[thread.key, call.id] = intent
    return found


def _result(call: ToolCall, intent: Json | None) -> Message:
    unknown = intent is not None and intent["effect"] != "read"
    text = PENDING if intent is None else f"{RUNNING} {UNKNOWN}" if unknown else RUNNING
    return Message("tool", text, tool_call_id=call.id, failed=True, unknown=unknown)
