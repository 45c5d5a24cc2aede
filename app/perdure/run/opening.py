"""Turning what is stored into a run's record: at its beginning, or after a takeover."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from perdure.core.events import Event, EventType, read_event
from perdure.core.messages import Message, unanswered_calls
from perdure.core.values import new_id, now_ms
from perdure.run import events, lost_calls, prompt, receipts
from perdure.run.cancelling import withdraw_questions
from perdure.run.checkpoint import Checkpoint
from perdure.run.journal import RunLog
from perdure.run.options import STATE, TIME_ZONE
from perdure.run.placement import Placement
from perdure.run.record import JOINED_TURN, Record
from perdure.run.results import settle_calls
from perdure.run.start import Start
from perdure.run.wait_texts import in_words
from perdure.store import messages, waits
from perdure.store.ledger import ModelCall


def open_record(start: Start, log: RunLog) -> Record:
    if start.checkpoint is None:
        checkpoint = Checkpoint(clock=now_ms(), turn=start.run.key)
    else:
        checkpoint = Checkpoint.load(start.checkpoint)
    record = Record(start.run, start.thread, log, checkpoint)
    record.load(start.branch)
    record.answers = {row.id: row for row in start.interrupts}
    record.wait, record.wait_answers = start.wait, {row.id: row for row in start.wait_questions}
    if start.continued:
        record.first_run, record.earlier_steps = start.continued[0], start.earlier_steps
    if start.refusal:
        if not start.entries:
            record.emit(events.run_started(record.thread.id, record.row.id))
    elif start.placement is None:
        _recover(record, [read_event(entry.body) for entry in start.entries], start.model_calls)
    else:
        _announce(record, start.placement)
        if start.run.continues is None:
            _begin(record, start, start.placement)
        else:
            _go_on_with_wait(record, start)
        record.log.batch.run.update(start_head=record.head, input=None)
    record.save()
    return record


def _announce(record: Record, placement: Placement) -> None:
    clock = prompt.runtime_context(record.checkpoint.clock, TIME_ZONE.get(record))
    record.metadata["runtimeContext"] = clock
    record.emit(events.run_started(record.thread.id, record.row.id))
    record.emit(events.custom("runtime_context", clock))
    _take_state(record, placement)
    # The time is set once for a run, since it is indexed and so dear to change.
    record.log.batch.thread.update(head=placement.anchor, updated_at=now_ms())


def _take_state(record: Record, placement: Placement) -> None:
    """A client that knows nothing of the state sends `{}`, and so does one that has cleared it."""
    state = STATE.get(record)
    if state is None or state == record.state == {}:
        return
    last = next((message.seq for message in reversed(record.history) if not message.hidden), 0)
    if state or (placement.anchor == record.thread.head and placement.last_seen == last):
        record.state = record.log.batch.thread["state"] = state
    else:
        record.emit({"type": EventType.STATE_SNAPSHOT, "snapshot": record.state})


def _go_on_with_wait(record: Record, start: Start) -> None:
    if start.branch and (turn := start.branch[-1].turn):
        JOINED_TURN.set(record, turn)
    if not record.stands_aside:
        settle_calls(record, "the conversation went on without it")
    _tell_of_waits(record, start)
    if start.wait and start.wait.intent:
        record.checkpoint.begin(start.wait.call_id, start.wait.intent)


def _tell_of_waits(record: Record, start: Start) -> None:
    """A stand-in in the history must never be the last word on a call that has ended."""
    waiting = {message.tool_call_id for message in record.history if message.waiting}
    for row in start.left_behind:
        if (news := messages.from_row(row)).tool_call_id in waiting:
            record.add_message(replace(news, id=new_id()), False, **(row.private or {}))
    for wait in start.still_waiting:
        if wait.call_id not in waiting:  # It was made on another branch, and goes on all the same.
            stand_in = Message("tool", wait.news, tool_call_id=wait.call_id, waiting=True)
            record.add_message(replace(stand_in, hidden=True, late=in_words(wait.call)))
    for wait in start.stopped:
        late, unknown = in_words(wait.call), bool(wait.intent and receipts.is_in_doubt(wait.intent))
        record.add_message(
            Message(
                "tool",
                wait.news,
                tool_call_id=wait.call_id,
                failed=True,
                unknown=unknown,
                late=late,
            )
        )
    if start.stopped:
        record.also(partial(waits.delete, ids=[wait.id for wait in start.stopped]))


def _begin(record: Record, start: Start, placement: Placement) -> None:
    waiting = record.thread.waiting
    answered = any(
        row.resumed_by == record.row.key and row.status == "resolved"
        for row in record.answers.values()
    )
    goes_on = (
        bool(waiting)
        and placement.anchor == record.thread.head
        and (answered or not placement.has_user_message)
    )
    if waiting and goes_on:
        record.checkpoint.turn, record.checkpoint.private = waiting["turn"], waiting["private"]
    elif waiting:
        record.answers = {}
        record.also(partial(withdraw_questions, thread=record.thread))
    if waiting:
        record.log.batch.thread["waiting"] = None

    if placement.anchor != record.thread.head:
        receipts.WATCHED.set(record, True)
        record.also(
            lambda db: receipts.keep_for_abandoned_branch(db, record.thread, placement.anchor)
        )

    if record.thread.size == 0:  # The client's earlier messages are plain history.
        for message in placement.new:
            record.add_message(message)
        for call in unanswered_calls(record.history):
            record.add_message(prompt.missing_result(call))
    else:
        for message in placement.new:
            if message.role == "tool":
                record.add_message(message)
        if not goes_on:
            settle_calls(record, "the conversation went on without it")
        _tell_of_waits(record, start)
        for message in placement.new:
            if message.role == "user":
                record.add_message(message, placement.is_edit and message is placement.new[0])
        seen = placement.last_seen if receipts.HAS_WAITED.get(record) else None
        if seen and any(m.late and not m.hidden and m.seq > seen for m in record.history):
            record.snapshot()  # The client was not there when these came.


def _recover(record: Record, earlier: list[Event], model_calls: Sequence[ModelCall]) -> None:
    """Take back from clients whatever the last replica sent and did not finish."""
    record.earlier_events = earlier
    lost_calls.reread(record, earlier, model_calls)
    in_mid_step = bool(unanswered_calls(record.history))
    for closer in record.open_items.closers():
        if "subagentRunId" not in closer and not (
            in_mid_step and closer["type"] == EventType.STEP_FINISHED
        ):
            record.emit(closer)

    own = [event for event in earlier if "subagentRunId" not in event]
    kept = {
        name
        for m in record.history
        for name in (m.id, m.reasoning_id, *(c.id for c in m.tool_calls))
    }

    def abandoned(kind: EventType, field: str) -> list[str]:
        names = (str(event.get(field)) for event in own if event["type"] == kind)
        return [name for name in dict.fromkeys(names) if name not in kept]

    calls, answered = (
        abandoned(EventType.TOOL_CALL_START, "toolCallId"),
        abandoned(EventType.TOOL_CALL_RESULT, "toolCallId"),
    )
    thoughts = abandoned(EventType.REASONING_MESSAGE_START, "messageId")
    if calls or thoughts or abandoned(EventType.TEXT_MESSAGE_START, "messageId"):
        record.take_back([call_id for call_id in calls if call_id not in answered], thoughts)
    record.emit(
        events.custom("takeover", {"step": record.checkpoint.step, "crashes": record.row.crashes})
    )
