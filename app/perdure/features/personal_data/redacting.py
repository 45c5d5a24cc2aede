"""Taking a person out of someone else's thread, which keeps its shape and can go on."""

import json
from collections.abc import Sequence

import sqlalchemy as sa

from perdure.core.messages import Message, ToolCall
from perdure.core.values import Json, dumps
from perdure.features.personal_data import words
from perdure.features.personal_data.store import Erasure
from perdure.run import receipts
from perdure.run.context import derived_id
from perdure.run.gate import APPROVED
from perdure.run.record import OPEN_NOTES
from perdure.run.start import FLOOR
from perdure.store import fetch, messages, ownership, tables, threads, waits
from perdure.store.earlier_calls import earlier_calls
from perdure.store.personal import ERASED
from perdure.store.rows import MessageRow, RunRow, ThreadRow
from perdure.store.tables import actions, among, interrupts, prompts, run_events, runs

SUMMARY_SLOT = "history"  # The history feature's. The next run makes a new summary.
_m = tables.messages.c


def redact(db: sa.Connection, erasure: Erasure, thread_key: int, quoting: list[str]) -> None:
    """`quoting` are the ids of others' tool results that hold the person's words."""
    if (thread := threads.lock(db, thread_key)) is None:
        return
    on_thread = runs.select().where(runs.c.thread_key == thread_key, runs.c.owner == erasure.owner)
    their_runs = fetch.every(db, RunRow, on_thread.order_by(runs.c.key).with_for_update())
    for run in their_runs:
        if run.status == "running":
            receipts.keep_doubts_of_lost_run(db, run, thread)
    if their_runs and thread.parent is not None:  # A delegate's thread is about one task.
        threads.delete(db, thread_key)
        return

    theirs = words.turns_in(db, erasure.person, thread_key)
    results = [place.seq for place in messages.named(db, thread_key, quoting)]
    news = words.news_of_calls(db, thread_key, theirs)
    if theirs or results:
        # Another's live run holds the words in memory. It goes on from the log, as after a crash.
        ownership.release(db, runs.c.thread_key == thread_key, runs.c.status == "running")
    if 1 in theirs:
        _forget_what_was_copied(db, erasure, thread)
    _forget_calls(db, thread, their_runs, theirs)
    _forget_prompts(db, erasure, thread_key, theirs, first=min(theirs + results, default=None))
    for row in words.rows_at(db, thread_key, theirs + results + news):
        _blank(db, erasure, row, keeps_private=row.seq not in theirs)
    if results:
        _blank_result_events(db, thread, quoting)
    _forget_slots(db, erasure, thread_key, has_words=bool(theirs or results))
    if thread.head in theirs:
        threads.update(db, thread_key, waiting=None)
    keys = [run.key for run in their_runs]
    asked = (interrupts.c.thread_key == thread_key) & (interrupts.c.requester == erasure.owner)
    db.execute(interrupts.delete().where(asked))
    db.execute(run_events.delete().where(among(db, run_events.c.run_key, keys)))
    db.execute(runs.delete().where(among(db, runs.c.key, keys)))


def forget_answers(db: sa.Connection, erasure: Erasure) -> None:
    """A yes or a no stays. Any other answer counts as dismissed."""
    for row in words.answers_in_words(db, erasure.person):
        left: Json = {"payload": None, "status": "cancelled"}
        if row.body["reason"] == "tool_call":
            left = {"payload": {k: v for k, v in row.payload.items() if k != "reason"}}
        db.execute(interrupts.update().filter_by(key=row.key).values(left))


def _blank(db: sa.Connection, erasure: Erasure, row: MessageRow, keeps_private: bool) -> None:
    was = messages.from_row(row)
    blank = Message(
        was.role,
        ERASED if was.content else "",
        was.id,
        tuple(ToolCall(call.id, call.name, "{}") for call in was.tool_calls),
        was.tool_call_id,
        failed=was.failed,
        hidden=was.hidden,
        unknown=was.unknown,
        late=was.late and ERASED,
    )
    values: Json = {"body": messages.to_body(blank)}
    if not keeps_private:
        turn = (row.private or {}).get("turn")
        values |= {"lineage": "", "private": turn and {"turn": turn}}
    if row.digest:
        values |= {"digest": f"{messages.ERASED_DIGEST}{row.seq}", "author": erasure.pseudonym}
    _update(db, row.thread_key, row.seq, values)


def _update(db: sa.Connection, thread_key: int, seq: int, values: Json) -> None:
    db.execute(tables.messages.update().filter_by(thread_key=thread_key, seq=seq).values(values))


def _forget_what_was_copied(db: sa.Connection, erasure: Erasure, fork: ThreadRow) -> None:
    """A fork began with their thread's title, metadata and state."""
    c = tables.threads.c
    has_gone_on = db.scalar(sa.select(sa.exists().where(runs.c.thread_key == fork.key)))

    def is_copy(column: sa.Column[Json], value: Json | None) -> bool:
        same = sa.exists().where(c.tenant == fork.tenant, c.owner == erasure.owner, column == value)
        return bool(value) and (not has_gone_on or bool(db.scalar(sa.select(same))))

    threads.update(db, fork.key, title=ERASED)
    if is_copy(c.state, fork.state):
        threads.update(db, fork.key, state=None)
    if is_copy(c.metadata, fork.metadata):
        threads.set_metadata(db, fork, {})


def _forget_calls(
    db: sa.Connection, thread: ThreadRow, their_runs: Sequence[RunRow], theirs: list[int]
) -> None:
    """That a write's outcome is unknown stays with the thread, without its arguments."""
    calls, run_ids = [], {run.id for run in their_runs}
    for row in words.rows_at(db, thread.key, theirs):
        calls += [(row.id, call.id) for call in messages.from_row(row).tool_calls]
        run_ids.update(filter(None, [row.run_id]))
    made = among(db, actions.c.call, [derived_id(thread, *call) for call in calls])
    db.execute(actions.delete().where(actions.c.thread_key == thread.key, made))
    copied = (waits.c.run_key == 0) & among(db, waits.c.call_id, [call for _, call in calls])
    left = among(db, waits.c.run_key, [run.key for run in their_runs])
    db.execute(waits.waits.delete().where(waits.c.thread_key == thread.key, copied | left))
    c = earlier_calls.c
    doubts = earlier_calls.update().where(c.thread_key == thread.key, among(db, c.run_id, run_ids))
    db.execute(doubts.values(arguments={}))


def _forget_prompts(
    db: sa.Connection, erasure: Erasure, thread_key: int, theirs: list[int], first: int | None
) -> None:
    """What models were told for them alone, and the summaries that cover their words."""
    query = sa.select(_m.seq, _m.private).where(
        _m.thread_key == thread_key, _m.private.is_not(None)
    )
    erased, in_use = set(theirs), set[str]()
    for seq, private in db.execute(query).all():
        if seq in erased:
            continue
        in_use.add(private.get("prompt", ""))
        left = dict(private)
        if first is not None and seq >= first:
            left.pop("summary", None)
        if "notes" in left:
            left["notes"] = [note for note in left["notes"] if note[0] != erasure.owner]
        if left != private:
            _update(db, thread_key, seq, {"private": left})
    if theirs:
        unused = ~among(db, prompts.c.digest, in_use)
        db.execute(prompts.delete().where(prompts.c.thread_key == thread_key, unused))


def _forget_slots(db: sa.Connection, erasure: Erasure, thread_key: int, has_words: bool) -> None:
    thread = threads.by_key(db, thread_key)
    if thread is None or not thread.slots:
        return
    gone = (SUMMARY_SLOT, FLOOR.name, "prompt") if has_words else ()
    slots = {name: value for name, value in thread.slots.items() if name not in gone}
    if grants := APPROVED.stored_on(thread):
        slots[APPROVED.name] = [grant for grant in grants if grant[0] != erasure.owner]
    if told := OPEN_NOTES.stored_on(thread):
        notes = [note for note in told["notes"] if note[0] != erasure.owner]
        slots[OPEN_NOTES.name] = {**told, "notes": notes}
    threads.update(db, thread_key, slots=slots)


def _blank_result_events(db: sa.Connection, thread: ThreadRow, message_ids: list[str]) -> None:
    """Also where a delegate's events were relayed to its callers."""
    family = among(db, runs.c.thread_key, db.scalars(threads.family_of(thread.top)))
    c = run_events.c
    query = run_events.select().where(c.run_key.in_(sa.select(runs.c.key).where(family)))
    for row in db.execute(query.where(c.type == "TOOL_CALL_RESULT")).all():
        if (event := json.loads(row.body))["messageId"] in message_ids:
            same = run_events.update().filter_by(run_key=row.run_key, seq=row.seq)
            db.execute(same.values(body=dumps(event | {"content": ERASED})))
