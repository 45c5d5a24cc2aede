"""A durable call's actions in the journal: intent, effect, result."""

import inspect
import json
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any

from perdure.core.calling import call_user
from perdure.core.errors import ToolError
from perdure.core.schemas import schema_errors
from perdure.core.tools import ActionEffect
from perdure.core.values import Json, now_ms
from perdure.run import approvers, events
from perdure.run.action_values import ResultType, dump_error
from perdure.run.context import Call
from perdure.run.failures import log_failure, may_have_acted
from perdure.run.wait_texts import NAMED_ACTIONS
from perdure.store import actions, signals
from perdure.store.actions import Action, Kind

MAX_VALUE_BYTES = 256 << 10  # Of an action's result, or a signal's payload.
COLUMNS = [field.name for field in fields(Action)]
CHOICES = ["again", "happened", "give_up"]


class GaveUp(Exception):
    """A person has ended the call, without saying whether an action took effect."""


@dataclass(frozen=True, slots=True)
class Performance:
    """What `ctx.once` was given."""

    fn: Callable[..., Any]
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    effect: ActionEffect
    result_type: ResultType

    async def run(self, key: str) -> Any:
        kwargs = dict(self.kwargs)
        with suppress(TypeError, ValueError):  # It has no signature, or the call will say why not.
            signature = inspect.signature(self.fn)
            if "idempotency_key" in signature.parameters and (
                "idempotency_key" not in signature.bind_partial(*self.args, **kwargs).arguments
            ):
                kwargs["idempotency_key"] = key
        return await call_user(self.fn, *self.args, **kwargs)


class Actions:
    """The call's intent sums them up, so that whoever ends the call need not read them."""

    def __init__(self, call: Call) -> None:
        self._call, self._record = call, call.run.record
        self._known: dict[str, Action] = {}
        self._not_begun: dict[str, Action] = {}  # As they were before their intents.
        self._in_doubt: dict[str, ResultType] = {}  # Writes that have begun and have no result.
        self._intent: Json = {}
        self._since = time.monotonic()
        self._closed = False

    async def load(self) -> None:
        call = self._call
        self._intent = self._record.checkpoint.intents[call.id]
        if call.repeated:
            place = call.run.thread.key, call.idempotency_key
            self._known = {a.name: a for a in await call.run.database.read(actions.of_call, *place)}
        self._since = time.monotonic()

    @property
    def ran_seconds(self) -> float:
        return float(self._intent.get("ran_seconds", 0))

    def restart_clock(self) -> None:
        self._intent["ran_seconds"] = 0

    def named(self, name: str, kind: Kind) -> Action:
        call = self._call
        place = call.run.thread.key, call.idempotency_key
        new = Action(*place, name, kind, "read", len(self._known), now_ms())
        if (action := self._known.setdefault(name, new)).kind != kind:
            raise ToolError(f"{name!r} was another kind of action when this call began. Rename it.")
        return action

    def data(self, action: Action) -> Any:
        return json.loads(action.result or "null")

    async def perform(self, action: Action, performance: Performance) -> Action:
        name, effect = action.name, performance.effect
        if action.status != "planned" and "write" in (effect, action.effect):
            self._in_doubt[name] = performance.result_type
            if (answer := self._call.answer(_slot(action))) is None:
                return await self._commit(replace(action, status="unknown", effect="write"))
            if answer.cancelled or answer.payload["answer"] == "give_up":
                raise GaveUp(f"{answer.by} gave this call up, at its action {name!r}.")
            del self._in_doubt[name]
            if answer.payload["answer"] == "happened":
                result = json.dumps(answer.payload.get("result"))
                return await self._commit(replace(action, status="done", result=result))
        begun = replace(action, status="started", effect=effect, attempt=action.attempt + 1)
        if effect != "read":
            self._not_begun[name] = replace(action, status="planned")
            await self._commit(begun)
            del self._not_begun[name]
        if effect == "write":
            self._in_doubt[name] = performance.result_type
        ended = await self._run(begun, performance)
        if ended.status != "unknown" and not self._closed:
            self._in_doubt.pop(name, None)
        return await self._commit(ended)

    async def _run(self, action: Action, performance: Performance) -> Action:
        try:
            value = await performance.run(self._call.derived_id(f"action/{action.name}"))
        except Exception as error:
            log_failure(self._call.run, f"{self._call.tool.name}'s action {action.name}", error)
            if action.effect != "read" and may_have_acted(error):
                if action.effect == "write":
                    return replace(action, status="unknown")
                self._intent["wrote"] = True
            return self._failed(action, error)
        result = performance.result_type.dump(value)
        if len(result.encode(errors="replace")) <= MAX_VALUE_BYTES:
            return replace(action, status="done", result=result)
        self._note_done(action)
        limit = f"{MAX_VALUE_BYTES >> 10} KiB"
        return self._failed(
            action, ToolError(f"The action {action.name!r} ran, but its result is over {limit}.")
        )

    def _failed(self, action: Action, error: Exception) -> Action:
        stored = self._call.run.secrets.masked(dump_error(error))
        return replace(action, status="failed", result=json.dumps(stored))

    async def wait(self, action: Action, millis: int | None) -> Action:
        """Only this decides between a signal and its timeout, and the decision is recorded."""
        now, run = now_ms(), self._call.run
        if action.status == "planned":
            due_at = None if millis is None else now + millis
            action = replace(action, status="waiting", due_at=due_at, created_at=now)
        if action.kind == "signal":
            span = action.created_at, action.due_at
            if signal := await run.database.read(
                signals.in_time, run.user.tenant, action.name, *span
            ):
                return await self._commit(replace(action, status="done", result=signal.payload))
        if action.due_at is not None and action.due_at <= now:
            return await self._commit(
                replace(action, status="done" if action.kind == "sleep" else "timed_out")
            )
        self._write(action)  # With the pause, or whatever is committed before it.
        return action

    def close(self) -> None:
        """The tool is being left. Nothing that it left running is recorded from here on."""
        for action in self._not_begun.values():  # We know better than their intents.
            self._write(action)
        for name in self._in_doubt:
            self._write(replace(self._known[name], status="unknown"))
        self._count_time()
        self._closed = True

    def questions(self) -> list[Json]:
        return [self._question(self._known[name], kind) for name, kind in self._in_doubt.items()]

    def _question(self, action: Action, result_type: ResultType) -> Json:
        call, result = self._call, result_type.schema()
        schema = {
            "type": "object",
            "properties": {"answer": {"type": "string", "enum": CHOICES}, "result": result},
            "required": ["answer"],
            "$defs": result.pop("$defs"),
        }
        if schema_errors({"answer": "happened", "result": None}, schema):
            happened = {"properties": {"answer": {"const": "happened"}}}
            schema |= {"if": happened, "then": {"required": ["result"]}}
        message = (
            f"The action {action.name!r} of {call.tool.name} may or may not have taken effect. "
            "Run it again, say that it happened, or give up."
        )
        asked = call.question(_slot(action), "unknown_outcome", message, schema, action=action.name)
        self._record.approvers[asked["id"]] = approvers.of_unknown_outcome(call.run, call.tool).text
        del asked["expiresAt"]  # Doubt lasts until a person settles it.
        return asked

    async def _commit(self, action: Action) -> Action:
        self._write(action)
        await self._record.commit()
        return action

    def _write(self, action: Action) -> None:
        if self._closed:
            return
        record, intent, name = self._record, self._intent, action.name
        is_news = self._known[name].status != action.status
        self._known[name] = action
        record.log.batch.actions[action.call, name] = {c: getattr(action, c) for c in COLUMNS}
        intent["cut"] = [other for other in intent.get("cut", ()) if other != name]
        if action.effect != "read" and action.status in ("started", "unknown"):
            intent["cut"].append(name)
        elif action.status == "done" and action.kind == "once":
            self._note_done(action)
        if action.is_over:
            record.note_progress()
        self._count_time()
        if is_news and action.status not in ("planned", "started"):
            shown = {"name": name, "kind": action.kind, "status": action.status}
            shown = self._call.run.secrets.masked(shown)
            record.emit(events.custom("action", {"toolCallId": self._call.id, **shown}))

    def _note_done(self, action: Action) -> None:
        intent, name = self._intent, self._call.run.secrets.masked(action.name)
        intent["done"] = [*intent.get("done", ()), name][-NAMED_ACTIONS:]
        intent["done_count"] = intent.get("done_count", 0) + 1
        intent["wrote"] = intent.get("wrote") or action.effect != "read"

    def _count_time(self) -> None:
        now = time.monotonic()
        self._intent["ran_seconds"], self._since = self.ran_seconds + now - self._since, now


def _slot(action: Action) -> str:
    return f"unknown/{action.attempt}/{action.name}"
