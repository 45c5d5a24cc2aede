"""One tool call: what its tool is given, and how it asks a person something."""

import asyncio
import json
import uuid
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from perdure.core.errors import ToolError
from perdure.core.identity import User
from perdure.core.tools import Tool
from perdure.core.values import Json, dumps, iso_time, now_ms

if TYPE_CHECKING:
    from perdure.runs.run import Run

# Set inside a tool, so that an agent which it runs acts for the same person.
current_user: ContextVar[User | None] = ContextVar("current_user", default=None)


class Suspend(BaseException):
    """Ends the run with these interrupts. Once they are answered, the call is made again."""

    def __init__(self, interrupts: list[Json]) -> None:
        self.interrupts = interrupts


class Parked(BaseException):
    """The server is stopping, and leaves the run at its checkpoint for another."""


@dataclass(frozen=True, slots=True)
class Answer:
    payload: Any
    cancelled: bool  # Dismissed, or left to expire.
    void: bool  # The agent's definition changed after it asked.


class Call:
    """The ToolContext that tools get. Those of capabilities may use the rest of it too."""

    def __init__(self, run: "Run", message_id: str, call_id: str, tool: Tool) -> None:
        self.run, self.id, self.tool = run, call_id, tool
        self.raw_arguments: Json = {}  # JSON data, as the model or an approver wrote them.
        self.arguments: Json = {}  # As the tool's validation returned them.
        self.run_id, self.thread_id, self.user = run.id, run.thread_id, run.user
        self.asks_by_default = False  # What the tool's own `approval` says of these arguments.
        self.cancelled = False
        self.edited = False  # Whether an approver changed the model's arguments.
        self.repeated = call_id in run.checkpoint.started  # Caught by a crash, and made again.
        self._name = f"{run.thread.key}/{run.thread.created_at}/{message_id}/{call_id}"
        self._loop = asyncio.get_running_loop()
        self._state: tuple[Json, Json] | None = None

    @property
    def idempotency_key(self) -> str:
        return self.derived_id("")

    def derived_id(self, slot: str) -> str:
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self._name}/{slot}"))

    @property
    def state(self) -> Json:
        # A copy, so that a call which fails or is abandoned changes nothing.
        if self._state is None:
            self._state = self.run.state, json.loads(dumps(self.run.state))
        return self._state[1]

    def keep_state(self) -> None:
        """Apply this call's changes to the run's state, key by key."""
        if self._state is None:
            return
        before, after = self._state[0], self.run.masked(json.loads(dumps(self._state[1])))
        state, patch = dict(self.run.state), list[Json]()
        for key in before | after:
            path = "/" + key.replace("~", "~0").replace("/", "~1")
            if key in after and (key not in before or dumps(before[key]) != dumps(after[key])):
                state[key] = after[key]
                patch.append({"op": "add", "path": path, "value": after[key]})
            elif key not in after and key in state:
                del state[key]
                patch.append({"op": "remove", "path": path})
        if patch:
            self.run.set_state(state, patch)

    def progress(self, message: str = "", **data: Any) -> None:
        content = self.run.masked(json.loads(dumps({**data, "message": message})))
        content["toolCallId"] = self.id
        self._loop.call_soon_threadsafe(self._emit_progress, content)

    def _emit_progress(self, content: Json) -> None:
        # A thread that the tool left behind could report after the result, or the run's ending.
        if not self.cancelled and self.id in self.run.checkpoint.started:
            named = {"messageId": f"{self.id}-progress", "activityType": "progress"}
            self.run.emit({"type": "ACTIVITY_SNAPSHOT", **named, "content": content})

    def secret(self, name: str) -> str:
        return self.run.loaded_secret(name)

    def answer(self, slot: str) -> Answer | None:
        """The answer to this call's question of that name, if it has one."""
        row = self.run.answers.get(self.derived_id(slot))
        if row is None or (row.status == "open" and row.expires_at > now_ms()):
            return None
        void = row.version != self.run.agent.version
        return Answer(row.payload, row.status != "resolved", void)

    def question(self, slot: str, reason: str, message: str, schema: Json, **metadata: Any) -> Json:
        """An AG-UI interrupt whose id is the same at each attempt at this call."""
        message, schema, metadata = self.run.masked([message, schema, metadata])
        lifetime = round(self.run.runtime.settings.approval_expiry_seconds * 1000)
        return {
            "id": self.derived_id(slot),
            "reason": reason,
            "message": message,
            "toolCallId": self.id,
            "responseSchema": schema,
            "expiresAt": iso_time(now_ms() + lifetime),
            "metadata": {"tool": self.tool.name, "arguments": self.raw_arguments, **metadata},
        }

    def ask(self, slot: str, reason: str, message: str, schema: Json, **metadata: Any) -> Answer:
        """A person's answer. Without one yet, suspends the run, or fails if nobody attends it."""
        if answer := self.answer(slot):
            return answer
        if self.run.options.get("unattended"):
            raise ToolError(
                "This call needs a person's answer, and nobody can give one in this run."
            )
        raise Suspend([self.question(slot, reason, message, schema, **metadata)])
