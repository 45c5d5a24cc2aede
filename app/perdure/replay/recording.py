"""The file that holds a run, and reading one out of the database."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import sqlalchemy as sa
import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from perdure.core.errors import ConfigError, Conflict
from perdure.core.identity import User
from perdure.core.masking import Mask
from perdure.core.messages import Content, Message, ToolCall
from perdure.core.secrets import SHORTEST, secret_settings
from perdure.core.settings import Settings
from perdure.core.values import Json, parse_untrusted
from perdure.project.files import read_text
from perdure.project.problems import FileError
from perdure.store import interrupts, messages, runs
from perdure.store.rows import InterruptRow, MessageRow, RunRow

KEPT_OPTIONS = (
    "model",
    "project",
    "context",
    "client_tools",
    "state",
    "time_zone",
    "output_schema",
    "unattended",
)
SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
MAX_BYTES = 256 << 20


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid")


class RecordedCall(Part):
    id: str
    name: str
    arguments: Json | str  # Text where the model wrote no JSON object.
    approval: Literal["asked", "approved", "edited", "denied"] | None = None
    # Of a call that waited. It has a result only if that had come by the end of the run.
    waited: bool = False
    result: Content | None = None
    failed: bool = False


class Step(Part):
    inbox: list[Content] = []  # What arrived after the answer before this one.
    system: list[str] | None = None  # Left out while it stays the same, like the next two.
    data: list[str] | None = None  # The rest of the prompt: memories, overlays and the like.
    tools: list[str] | None = None
    reasoning: str = ""
    text: str = ""
    calls: list[RecordedCall] = []


class Recording(Part):
    format: Literal[1]
    agent: str
    user: User
    clock: str
    options: Json = {}
    history: list[Json] = []
    input: list[Json]
    steps: list[Step]
    status: str
    error: Json | None = None
    result: Any = None

    def dump(self, secrets: Mask) -> str:
        data = self.model_dump(mode="json", exclude_defaults=True)
        return yaml.dump(
            secrets.data(data), Dumper=_Readable, sort_keys=False, allow_unicode=True, width=100
        )

    @classmethod
    def load(cls, file: Path) -> "Recording":
        try:
            return cls.model_validate(yaml.safe_load(read_text(file, MAX_BYTES)))
        except FileError as error:
            raise ConfigError(f"{file}: {error.message}") from None
        except (yaml.YAMLError, ValidationError, RecursionError) as error:
            raise ConfigError(f"{file} is not a run from `perdure export`. {error}") from None


class _Readable(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def known_secrets(settings: Settings, environ: Mapping[str, str]) -> Mask:
    """The vault's never reach the log. These could, if a tool or a person repeats one."""
    values = {value for name, value in environ.items() if SECRET_NAME.search(name)}
    values.update(secret_settings(settings))
    return Mask(("", value) for value in values if len(value.strip()) >= SHORTEST)


def record(db: sa.Connection, run: RunRow) -> Recording:
    """The run, with those that it resumed or continued. Turns in between are left out."""
    outcome = run.outcome
    if outcome is None or run.status == "cancelled" or run.start_head is None:
        raise Conflict(
            f"The run is {run.status}. Only one that reached its own end can be replayed."
        )
    added = messages.of_run(db, run)
    branch = messages.branch(db, run.thread_key, added[-1].seq if added else run.start_head)
    first, turns = run, []
    while True:
        own = (_turn_of(row) for row in reversed(branch) if row.run_key == first.key)
        turns.append(next(own, None) or first.key)
        first = runs.by_key(db, turns[-1]) or first
        if not (first.continues and (earlier := runs.by_key(db, first.continues))):
            break
        first = earlier
    start = first.start_head or 0
    given = [messages.to_body(messages.from_row(row)) for row in branch if row.seq <= start]
    answered = max((at + 1 for at, body in enumerate(given) if body["role"] != "user"), default=0)
    asked = [row for turn in turns for row in interrupts.of_turn(db, run.thread_key, turn)]
    asked += interrupts.of_waits_on(db, run.thread_key)
    approvals = {
        row.body["toolCallId"]: _approval(row) for row in asked if row.body["reason"] == "tool_call"
    }
    waiting = {row.body["tool_call_id"] for row in branch if row.body.get("waiting")}
    ended = {row.body["tool_call_id"] for row in branch if row.body.get("late")}
    approvals |= dict.fromkeys(approvals.keys() & waiting - ended, "asked")  # When the run ended.
    return Recording(
        format=1,
        agent=run.agent,
        user=runs.owner_of(first),
        clock=(first.outcome or outcome)["metadata"]["runtimeContext"]["currentTimeUtc"],
        options={name: first.options[name] for name in KEPT_OPTIONS if name in first.options},
        history=given[:answered],
        input=given[answered:],
        steps=_steps(
            db, [row for row in branch if row.seq > start and _turn_of(row) in turns], approvals
        ),
        status="waiting"
        if run.status == "completed" and "waiting" in outcome["metadata"]
        else run.status,
        error=outcome["error"],
        result=outcome["result"],
    )


def _turn_of(row: MessageRow) -> int | None:
    """Its run's, where it has joined another for clients' sake."""
    return (row.private or {}).get("turn") or row.turn


def _approval(interrupt: InterruptRow) -> str:
    if interrupt.status == "open":
        return "asked"
    if not (interrupt.payload or {}).get("approved"):
        return "denied"
    return "approved" if interrupt.payload.get("editedArgs") is None else "edited"


def _steps(
    db: sa.Connection, rows: Sequence[MessageRow], approvals: Mapping[str, Any]
) -> list[Step]:
    steps: list[Step] = []
    inbox: list[Content] = []
    calls: dict[str | None, RecordedCall] = {}
    sent: Json = {"data": []}
    for row in rows:
        message = messages.from_row(row)
        if message.role == "user" and not message.hidden:
            inbox.append(message.content)
        elif call := calls.get(message.tool_call_id):
            call.waited |= message.waiting
            if not message.waiting:
                call.result, call.failed = message.content, message.failed
        elif digest := (row.private or {}).get("prompt"):
            prompt = _prompt(json.loads(messages.prompt(db, row.thread_key, digest)))
            changed = {name: value for name, value in prompt.items() if sent.get(name) != value}
            made = [_recorded(c, approvals.get(c.id)) for c in message.tool_calls]
            calls |= {call.id: call for call in made}
            said: Json = {"reasoning": message.reasoning, "text": message.text}
            steps.append(Step(inbox=inbox, **changed, **said, calls=made))
            sent, inbox = prompt, []
    return steps


def _prompt(stored: Json) -> Json:
    texts, quoted = stored["system"], stored["quoted"]
    return {
        "system": [text for index, text in enumerate(texts) if index not in quoted],
        "data": [texts[index] for index in quoted],
        "tools": sorted(stored["tools"]),
    }


def _recorded(call: ToolCall, approval: Any) -> RecordedCall:
    arguments: Json | str = call.arguments
    with suppress(ValueError):
        parsed = parse_untrusted(call.arguments)
        arguments = parsed if isinstance(parsed, dict) else arguments
    return RecordedCall(id=call.id, name=call.name, arguments=arguments, approval=approval)


def incoming(recording: Recording) -> list[Message]:
    return [messages.from_body(body) for body in (*recording.history, *recording.input)]
