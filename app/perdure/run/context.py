"""One tool call: what its tool is given, and how it asks a person something."""

import asyncio
import json
import uuid
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from perdure.core.data import Printed, as_data
from perdure.core.errors import ToolError
from perdure.core.events import EventType
from perdure.core.identity import User
from perdure.core.messages import Source
from perdure.core.sources import MAX_TITLE
from perdure.core.tools import ActionEffect, Tool, ToolResult
from perdure.core.values import Json, digest, dumps, iso_time, now_ms, well_formed
from perdure.run.options import METADATA, UNATTENDED
from perdure.run.receipts import fingerprint
from perdure.run.run import Run
from perdure.run.shared_state import StateCopy
from perdure.store.rows import ThreadRow
from perdure.store.waits import Awaited

# Set inside a tool, so that an agent which it runs acts for the same person.
current_user: ContextVar[User | None] = ContextVar("current_user", default=None)


class Suspend(BaseException):
    """Ends the run with these interrupts. Once they are answered, the call is made again."""

    def __init__(self, interrupts: list[Json]) -> None:
        self.interrupts = interrupts


class Pause(BaseException):
    """Leaves the call waiting, while its thread goes on. A later run makes the call again."""

    def __init__(self, awaits: Sequence[Awaited] = (), questions: Sequence[Json] = ()) -> None:
        self.awaits, self.questions = awaits, questions


class Parked(BaseException):
    """The server is stopping, and leaves the run at its checkpoint for another."""


@dataclass(frozen=True, slots=True)
class Answer:
    payload: Any
    cancelled: bool  # Dismissed, or left to expire.
    void: bool  # The agent's definition, or the tool's, changed after it asked.
    by: str | None
    shown: Json  # The question's metadata.
    approvers: str | None  # The rule by which its answerer was chosen.


def derived_id(thread: ThreadRow, message_id: str, call_id: str, slot: str = "") -> str:
    """The same for each attempt at a call. With no slot, it is the call's own id."""
    name = f"{thread.key}/{thread.created_at}/{message_id}/{call_id}/{slot}"
    return _named_id(name)


@lru_cache(maxsize=256)  # A call's own is asked for several times.
def _named_id(name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def as_json(value: object, printed: Printed = lambda name: None) -> Any:
    """A copy that can be stored."""
    try:
        return json.loads(dumps(as_data(value, printed)))
    except (ValueError, RecursionError):  # Such as a number with thousands of digits.
        printed(type(value).__name__)
        return f"<{type(value).__name__}>"


class Call:
    """The ToolContext that tools get. Those of capabilities may use the rest of it too."""

    def __init__(self, run: Run, message_id: str, call_id: str, tool: Tool) -> None:
        self.run, self.id, self.tool = run, call_id, tool
        self.raw_arguments: Json = {}  # JSON data, as the model or an approver wrote them.
        self.arguments: Json = {}  # As the tool's validation returned them.
        self.run_id, self.thread_id, self.user = run.id, run.thread_id, run.user
        self.asks_by_default = False  # What the tool's own `approval` says of these arguments.
        self.cancelled = False
        self.edited = False  # Whether an approver changed the model's arguments.
        self.repeated = call_id in run.record.checkpoint.started  # A crash or a wait caught it.
        self.repeats: str | None = None  # The id of an equal call that the model has not seen end.
        self.result: ToolResult | None = None  # Once the tool has given one.
        self.message_id = message_id
        self.approved_by: str | None = None
        self.deps: Any = None
        self.pausing = False  # Whether it is being left, to be entered again.
        self.sources: list[Source] = []
        self._loop = asyncio.get_running_loop()
        self._state: StateCopy | None = None

    @property
    def idempotency_key(self) -> str:
        if self.repeated and (intent := self.run.record.checkpoint.intents.get(self.id)):
            return str(intent.get("id") or self.derived_id(""))
        return (self.tool.effect == "idempotent" and self.repeats) or self.derived_id("")

    def derived_id(self, slot: str) -> str:
        return derived_id(self.run.thread, self.message_id, self.id, slot)

    @property
    def has_effect(self) -> bool:
        """Whether a repeat could matter. A feature's idempotent tools see to that themselves."""
        tool = self.tool
        if tool.effect == "idempotent":
            return not (tool.source == "feature" or tool.delegates)
        return tool.effect != "read"

    @property
    def fingerprints(self) -> list[str]:
        """As written, and as validated: with defaults, and with each value in one form."""
        if repr(self.arguments) == repr(self.raw_arguments):  # Not ==, for which true is 1.
            return [fingerprint(self.raw_arguments)]
        return sorted({fingerprint(self.raw_arguments), fingerprint(self.arguments)})

    @cached_property
    def signature(self) -> str:
        """Of all that gives the arguments their meaning, defaults included."""
        return digest(json.dumps(self.tool.parameters, sort_keys=True))

    @property
    def metadata(self) -> Mapping[str, Any]:
        return dict(METADATA.get(self.run) or {})

    @property
    def state(self) -> Json:
        if self._state is None:
            self._state = StateCopy(self.run.record.state)
        return self._state

    @property
    def uses_state(self) -> bool:
        return self._state is not None

    def drop_stale_state(self) -> bool:
        """Whether another call has since changed what this one used of the state."""
        if self._state is None or not self._state.is_behind(self.run.record.state):
            return False
        self._state = None
        return True

    def keep_state(self) -> None:
        if self._state is not None:
            after = self.run.secrets.masked({str(k): as_json(v) for k, v in self._state.items()})
            state, patch = self._state.applied(after, self.run.record.state)
            if patch:
                self.run.record.set_state(state, patch)

    def once(
        self,
        name: str,
        fn: Callable[..., Any],
        /,
        *args: Any,
        effect: ActionEffect = "write",
        **kwargs: Any,
    ) -> Coroutine[Any, Any, Any]:
        raise self._not_durable("once")

    def sleep(self, name: str, seconds: float) -> Coroutine[Any, Any, None]:
        raise self._not_durable("sleep")

    def wait_for(self, key: str, timeout: float | None = None) -> Coroutine[Any, Any, Any]:
        raise self._not_durable("wait_for")

    def _not_durable(self, method: str) -> ToolError:
        return ToolError(
            f'ctx.{method} needs a durable tool. Give {self.tool.name} @tool(effect="durable").'
        )

    def progress(self, message: str = "", **data: Any) -> None:
        content = self.run.secrets.masked(
            {k: as_json(v) for k, v in (data | {"message": message}).items()}
        )
        content["toolCallId"] = self.id
        self._loop.call_soon_threadsafe(self._emit_progress, content)

    def _emit_progress(self, content: Json) -> None:
        # A thread that the tool left behind could report after the result, or the run's ending.
        if not self.cancelled and self.id in self.run.record.checkpoint.started:
            self.run.record.emit(
                {
                    "type": EventType.ACTIVITY_SNAPSHOT,
                    "messageId": f"{self.id}-progress",
                    "activityType": "progress",
                    "content": content,
                }
            )

    def cite(self, title: str, url: str) -> None:
        title, url = self.run.secrets.masked([well_formed(str(v or "")) for v in (title, url)])
        self.sources.append({"url": url, "title": title[:MAX_TITLE]})

    def secret(self, name: str) -> str:
        return self.run.secrets.get(name)

    def answer(self, slot: str) -> Answer | None:
        """The answer to this call's question of that name, if it has one."""
        row = self.run.record.asked(self.derived_id(slot))
        if row is None or (row.status == "open" and row.expires_at > now_ms()):
            return None
        void = row.version != self.run.agent.version or row.signature not in (None, self.signature)
        shown = row.body["metadata"]
        return Answer(
            row.payload, row.status != "resolved", void, row.answered_by, shown, row.approvers
        )

    def question(self, slot: str, reason: str, message: str, schema: Json, **metadata: Any) -> Json:
        """An AG-UI interrupt whose id is the same at each attempt at this call."""
        message, schema, metadata = self.run.secrets.masked([message, schema, metadata])
        lifetime = round(self.run.settings.approval_expiry_seconds * 1000)
        self.run.record.signatures[self.derived_id(slot)] = self.signature
        if self.run.settings.sign_in_is_on(self.user):
            metadata["requester"] = self.user.id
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
        if UNATTENDED.get(self.run):
            raise ToolError(
                "This call needs a person's answer, and nobody can give one in this run."
            )
        raise Suspend([self.question(slot, reason, message, schema, **metadata)])
