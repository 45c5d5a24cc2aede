"""What a run has done so far, and how it adds to that. It exists before its agent is known."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict

import sqlalchemy as sa

from perdure.core.events import DELTAS, Event, EventType
from perdure.core.messages import Message, Origin
from perdure.core.reply import Reply
from perdure.core.slots import Slot
from perdure.core.usage import Usage
from perdure.core.values import Json, dumps, now_ms
from perdure.run import events
from perdure.run.caps import Cap
from perdure.run.checkpoint import Checkpoint
from perdure.run.journal import RunLog
from perdure.run.options import CLIENT_MESSAGES, CONTEXT
from perdure.store import messages
from perdure.store.ledger import ModelCall
from perdure.store.rows import (
    InterruptRow,
    MessageRow,
    RunRow,
    ThreadRow,
)
from perdure.store.tables import Encoded
from perdure.store.waits import Wait

# What follows a wait joins the turn before it, so that a client which missed it makes no branch.
JOINED_TURN = Slot[int]("joined_turn", lasts="turn")

# Whose it is, its topic, and its text or the ids that it quotes.
StoredNote = tuple[str | None, str, str | list[str]]


class OpenNotes(TypedDict):
    after: int  # The number of the message that they follow.
    notes: list[StoredNote]


# They move into the next message that joins the thread, and so reach its branches and forks.
OPEN_NOTES = Slot[OpenNotes]("notes", lasts="thread")


class Record:
    def __init__(self, row: RunRow, thread: ThreadRow, log: RunLog, checkpoint: Checkpoint) -> None:
        self.row, self.thread, self.log, self.checkpoint = row, thread, log, checkpoint
        self.options: Mapping[str, Any] = row.options
        self.version: str = row.version  # Of the agent, as it is run here.
        self.thread_data: Json = thread.slots or {}  # Features' slots that last a thread.
        self.state: Json = thread.state or {}
        self.context: list[Json] = [dict(entry) for entry in CONTEXT.get(self) or ()]
        self.history: list[Message] = []  # The branch, from the thread's floor if it has one.
        self.notes_before: dict[int, list[StoredNote]] = {}  # By the number of a message.
        self.answers: dict[str, InterruptRow] = {}  # This turn's interrupts, by id.
        self.signatures: dict[str, str] = {}  # Of the tools that ask, by interrupt.
        self.approvers: dict[str, str] = {}  # Who may answer, by interrupt, if not the requester.
        self.wait: Wait | None = None  # The call that this run goes on with, while it does.
        self.wait_answers: dict[str, InterruptRow] = {}  # That call's questions, by id.
        # A wait renews no limit, or an agent that waits in a loop would never reach one.
        self.first_run, self.earlier_steps = row.key, 0
        self.acting: set[str] = set()  # Calls that may be changing something at this moment.
        self.on_acted: Callable[[], object] = lambda: None  # Called when the last of them ends.
        self.reply: Reply | None = None  # The one that is streaming to clients.
        self.last_step: Json = {}  # What STEP_FINISHED says of the latest answer.
        self.open_items = events.OpenItems()
        self.snapshot_at_end = False
        # Each gives messages that clients show, but that are not the thread's.
        self.other_messages: list[Callable[[], Sequence[Json]]] = []
        self.earlier_events: Sequence[Event] = ()  # After a takeover, what the log already held.
        self.caps: list[Cap] = []  # Those that it shares with other runs, besides budgets.
        self.refuses_call: Callable[[], Exception | None] = lambda: None  # Asked before each.
        self.output_left: Callable[[], int | None] = lambda: None  # In tokens, for its next call.
        self._step_calls: list[ModelCall] = []
        self._state_sent = False
        self._size: int = thread.size
        self._lineage = ""
        self._saved_thread_data = dumps(self.thread_data)

    @property
    def turn_data(self) -> Json:
        """Features' slots that last a turn."""
        return self.checkpoint.private

    @property
    def metadata(self) -> Json:
        """Becomes the result's `metadata`."""
        return self.checkpoint.metadata

    @property
    def usage(self) -> Usage:
        return sum(self.checkpoint.usage.values(), Usage())

    @property
    def head(self) -> int:
        return self.history[-1].seq if self.history else 0

    @property
    def stands_aside(self) -> bool:
        """Whether it only goes on with a wait, while another turn waits for its answers."""
        return self.row.continues is not None and self.thread.waiting is not None

    def asked(self, interrupt_id: str) -> InterruptRow | None:
        return self.answers.get(interrupt_id) or self.wait_answers.get(interrupt_id)

    def continues(self, call_id: str) -> bool:
        return self.wait is not None and self.wait.call_id == call_id

    @property
    def open_notes(self) -> list[StoredNote]:
        """What the model has been told since the last message."""
        kept = OPEN_NOTES.get(self)
        return kept["notes"] if kept and kept["after"] == self.head else []

    @open_notes.setter
    def open_notes(self, notes: list[StoredNote]) -> None:
        if notes:
            OPEN_NOTES.set(self, OpenNotes(after=self.head, notes=notes))
        else:
            OPEN_NOTES.clear(self)

    def add_usage(self, model: str, usage: Usage) -> None:
        self.checkpoint.usage[model] = self.checkpoint.usage.get(model, Usage()) + usage

    def add_call(self, call: ModelCall) -> None:
        """Count a call of its own that has ended, in its usage and in that of the open step."""
        if call.id not in self.checkpoint.billed:
            self.checkpoint.billed.append(call.id)
            if call.usage.total_tokens:
                self.add_usage(call.model, call.usage)
        details = self.open_items.step_details()
        calls = self._step_calls = [*(self._step_calls if "usage" in details else ()), call]
        details["usage"] = sum((each.usage for each in calls), Usage()).json()
        if call.purpose == "step":
            details["model"] = call.model
            details["modelMs"] = (call.ended_at or call.created_at) - call.created_at
        if len(calls) > 1 or call.estimated or (call.purpose, call.status) != ("step", "completed"):
            details["calls"] = [each.json() for each in calls]

    def emit(self, event: Event) -> None:
        if event["type"] not in DELTAS:
            self.open_items.see(event)
        self.log.emit(event)

    def warn(self, message: str) -> None:
        """Report, once, what was asked for and cannot be honoured."""
        warnings = self.metadata.setdefault("warnings", [])
        if message not in warnings:
            warnings.append(message)
            self.emit(events.custom("warning", {"message": message}))

    def also(self, query: Callable[[sa.Connection], object]) -> None:
        """Add a write to the run's next commit. It must be safe to repeat."""
        self.log.batch.queries.append(query)

    def load(self, branch: Sequence[MessageRow]) -> None:
        self.history = [messages.from_row(row) for row in branch]
        self.notes_before = {
            row.seq: row.private["notes"]
            for row in branch
            if row.private and "notes" in row.private
        }
        self._lineage = branch[-1].lineage if branch else ""

    def add_message(self, message: Message, is_edit: bool = False, **private: object) -> Message:
        """Join a message to the thread. Emit its events and `save` before the next `await`."""
        self._size += 1
        if message.role == "user" and not message.hidden:
            JOINED_TURN.clear(self)
        self._lineage = messages.lineage_after(self._lineage, message)
        if JOINED_TURN.get(self):
            private["turn"] = self.checkpoint.turn
        if message.opaque:
            private["opaque"] = message.opaque
        private.pop("notes", None)  # A message that is copied leaves them at its old place.
        if notes := self.open_notes:
            private["notes"] = self.notes_before[self._size] = notes
        self.open_notes = []
        author = self.row.owner if message.role == "user" else self.row.agent
        origin = Origin(author, self.row.id, now_ms())
        # An edit of the files alone has the original's id and text.
        digest = messages.text_digest(message) + (f".{self._size}" if is_edit else "")
        self.log.batch.messages.append(
            {
                "thread_key": self.thread.key,
                "seq": self._size,
                "parent": self.head,
                "id": message.id,
                "digest": digest,
                "lineage": self._lineage,
                "run_key": self.row.key,
                "turn": JOINED_TURN.get(self) or self.checkpoint.turn,
                "body": messages.to_body(message),
                "private": private or None,
                "author": origin.author,
                "run_id": origin.run_id,
                "created_at": origin.created_at,
            }
        )
        self.log.batch.thread.update(head=self._size, size=self._size)
        self.history.append(replace(message, seq=self._size, origin=origin))
        return self.history[-1]

    def set_state(self, state: Json, patch: list[Json]) -> None:
        if self._state_sent:
            self.emit({"type": EventType.STATE_DELTA, "delta": patch})
        else:  # A patch needs a base, and this client may have none.
            self.emit({"type": EventType.STATE_SNAPSHOT, "snapshot": state})
        self.state = self.log.batch.thread["state"] = state
        self._state_sent = True

    def snapshot(self, *extra: Json) -> None:
        """Tell clients the whole history. The log keeps only where it ends."""
        others = (message for shown in self.other_messages for message in shown())
        kept = [*(CLIENT_MESSAGES.get(self) or ()), *others, *extra]
        self.emit(events.snapshot_at(self.head, kept))

    def take_back(self, calls: Sequence[str], thoughts: Sequence[str]) -> None:
        """Have clients drop what was streamed and is not in the history, with these ids in it."""
        for call_id in calls:  # Or a client would count it as its own to run.
            abandoned = Message("tool", "Abandoned.", tool_call_id=call_id, failed=True)
            self.emit(events.tool_result(abandoned))
        # A snapshot removes reasoning only if it holds some, so blank it now and remove it later.
        self.snapshot(*({"id": name, "role": "reasoning", "content": ""} for name in thoughts))
        self.snapshot_at_end = self.snapshot_at_end or bool(thoughts)

    def save(self) -> None:
        """Put the checkpoint and the thread's data, as they are now, in the next commit."""
        self.log.batch.checkpoint = self.checkpoint.dump()
        if (data := dumps(self.thread_data)) != self._saved_thread_data:
            self.log.batch.thread["slots"] = Encoded(data)
            self._saved_thread_data = data

    async def commit(self) -> None:
        self.save()
        await self.log.commit()

    def note_progress(self) -> None:
        """Only crashes with nothing finished between them count against a run."""
        if self.row.crashes:
            self.log.batch.run["crashes"] = 0
