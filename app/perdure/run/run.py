"""A run in progress: what the loop and the capabilities read, and how they add to it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from perdure.core.agent import AgentDefinition
from perdure.core.errors import ToolError
from perdure.core.masking import Mask
from perdure.core.messages import Message, Origin
from perdure.core.model import Model, SystemPart
from perdure.core.reply import Reply
from perdure.core.usage import Usage
from perdure.core.values import Json, dumps, now_ms
from perdure.run import events
from perdure.run.capability import Capability
from perdure.run.checkpoint import Checkpoint
from perdure.run.journal import DELTAS, RunLog
from perdure.run.toolbox import Toolbox
from perdure.store import messages, runs
from perdure.store.tables import Encoded, Row

if TYPE_CHECKING:
    from perdure.cluster.runtime import Runtime


class Run:
    agent: AgentDefinition
    model: Model
    system: Sequence[SystemPart]  # The agent's own, without the capabilities' sections.

    def __init__(
        self, runtime: "Runtime", row: Row, thread: Row, log: RunLog, checkpoint: Checkpoint
    ) -> None:
        self.runtime, self.row, self.thread, self.log = runtime, row, thread, log
        self.id: str = row.id
        self.thread_id: str = thread.id
        self.user = runs.owner_of(row)
        self.options: Json = row.options  # See Submission.
        self.local: Mapping[str, Any] = {}
        self.checkpoint = checkpoint
        self.carry: Json = thread.carry or {}
        self.state: Json = thread.state or {}
        self.context: list[Json] = list(self.options.get("context", ()))  # {description, value}
        self.history: list[Message] = []  # The branch, from `carry["floor"]` if that is set.
        self.answers: dict[str, Row] = {}  # This turn's interrupts, by id.
        self.signatures: dict[str, str] = {}  # Of the tools that ask, by interrupt.
        self.acting: set[str] = set()  # Calls that may be changing something at this moment.
        self.on_acted: Callable[[], object] = lambda: None  # Called when the last of them ends.
        self.capabilities: list[Capability] = []
        self.toolbox = Toolbox(self)
        self.holds_text = False  # Whether each message is delivered whole, or never if hidden.
        self.reply: Reply | None = None  # The one that is streaming to clients.
        self.open_items = events.OpenItems()
        self.state_sent = False
        self.snapshot_at_end = False
        self.other_messages: Callable[[], Sequence[Json]] = tuple  # Shown, but not the thread's.
        self.earlier_events: Sequence[Json] = ()  # After a takeover, what the log already held.
        self.ready = False  # Whether `agent`, `model`, `system` and `capabilities` are all set.
        self.secrets: Mapping[str, str] = {}
        self.load_secrets: Callable[[], Awaitable[object]] | None = None  # Fills `secrets`.
        self.mask: Mask | None = None  # Set with them, for whatever comes back from a tool.
        self._size: int = thread.size
        self._lineage = ""
        self._saved_carry = dumps(self.carry)

    @property
    def private(self) -> Json:
        """Capabilities' JSON data, each under a key of its own. A resuming run inherits it."""
        return self.checkpoint.private

    @property
    def metadata(self) -> Json:
        """Becomes the result's `metadata`."""
        return self.checkpoint.metadata

    @property
    def usage(self) -> Usage:
        return sum(self.checkpoint.usage.values(), Usage())

    @property
    def has_stored_things(self) -> bool:
        """Whether what is stored under its agent's id is its own. One built in Python picks any."""
        known = not self.options.get("inline") or self.agent.id in self.runtime.project.agents
        return self.runtime.durable and known

    @property
    def head(self) -> int:
        return self.history[-1].seq if self.history else 0

    def add_usage(self, model: str, usage: Usage) -> None:
        self.checkpoint.usage[model] = self.checkpoint.usage.get(model, Usage()) + usage

    def emit(self, event: Json) -> None:
        if event["type"] not in DELTAS:
            self.open_items.see(event)
        self.log.emit(event)

    def warn(self, message: str) -> None:
        """Report, once, what was asked for and cannot be honoured."""
        warnings, message = self.metadata.setdefault("warnings", []), self.masked(message)
        if message not in warnings:
            warnings.append(message)
            self.emit(events.custom("warning", {"message": message}))

    def also(self, query: Callable[[sa.Connection], object]) -> None:
        """Add a write to the run's next commit. It must be safe to repeat."""
        self.log.batch.queries.append(query)

    async def secret(self, name: str) -> str:
        if self.load_secrets:
            await self.load_secrets()
        return self.loaded_secret(name)

    def loaded_secret(self, name: str) -> str:
        if name not in self.secrets:
            raise ToolError(f"No secret named {name!r} is assigned to this agent for this user.")
        return self.secrets[name]

    def masked(self, data: Any) -> Any:
        return self.mask.data(data) if self.mask else data

    def load(self, branch: Sequence[Row]) -> None:
        self.history = [messages.from_row(row) for row in branch]
        self._lineage = branch[-1].lineage if branch else ""

    def add_message(self, message: Message, is_edit: bool = False, **private: object) -> Message:
        """Join a message to the thread. Emit its events and `save` before the next `await`."""
        self._size += 1
        self._lineage = messages.lineage_after(self._lineage, message)
        if message.opaque:
            private["opaque"] = message.opaque
        author = self.row.owner if message.role == "user" else self.row.agent
        origin = Origin(author, self.id, now_ms())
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
                "turn": self.checkpoint.turn,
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
        if self.state_sent:
            self.emit({"type": "STATE_DELTA", "delta": patch})
        else:  # A patch needs a base, and this client may have none.
            self.emit({"type": "STATE_SNAPSHOT", "snapshot": state})
        self.state = self.log.batch.thread["state"] = state
        self.state_sent = True

    def snapshot(self, *extra: Json) -> None:
        """Tell clients the whole history. The log keeps only where it ends."""
        kept = [*self.options.get("client_messages", ()), *self.other_messages(), *extra]
        self.emit(events.snapshot_at(self.head, kept))

    def save(self) -> None:
        """Put the checkpoint and `carry`, as they are now, in the next commit."""
        self.log.batch.checkpoint = self.checkpoint.dump()
        if (carry := dumps(self.carry)) != self._saved_carry:
            self.log.batch.thread["carry"] = Encoded(carry)
            self._saved_carry = carry

    async def commit(self) -> None:
        self.save()
        await self.log.commit()

    def note_progress(self) -> None:
        """Only crashes with nothing finished between them count against a run."""
        if self.row.crashes:
            self.log.batch.run["crashes"] = 0
