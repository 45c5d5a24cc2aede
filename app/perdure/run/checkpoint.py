"""What a run knows beyond its thread's messages. It is private: no event or route holds it."""

import json
from dataclasses import dataclass, field

from perdure.core.usage import Usage
from perdure.core.values import Json, dumps


def _fields(value: "Checkpoint | Usage") -> Json:
    """`asdict` would copy deeply, at every step."""
    return {name: getattr(value, name) for name in value.__slots__}


@dataclass(slots=True)
class Checkpoint:
    """Neighbouring releases read each other's, so a field may be added, and never changed."""

    clock: int  # Read once, when the run began.
    turn: int  # The key of the run that this one resumes, or its own.
    step: int = 0  # Finished model calls.
    calls: int = 0  # Finished tool calls.
    started: list[str] = field(default_factory=list)  # Calls begun, whose results are not in.
    intents: dict[str, Json] = field(default_factory=dict)  # What each of those set out to do.
    paused: bool = False  # Whether it has left a call waiting.
    usage: dict[str, Usage] = field(default_factory=dict)  # By model.
    billed: list[str] = field(default_factory=list)  # Its own calls that are in `usage`.
    metadata: Json = field(default_factory=dict)  # Public, once the run ends.
    private: Json = field(default_factory=dict)  # By capability.
    foreign: Json = field(default_factory=dict)  # Another release's fields, kept for it.

    def begin(self, call_id: str, intent: Json) -> None:
        self.started.append(call_id)
        self.intents[call_id] = intent

    def forget(self, call_id: str) -> Json | None:
        self.started = [other for other in self.started if other != call_id]
        return self.intents.pop(call_id, None)

    def dump(self) -> str:
        values = _fields(self)
        values["usage"] = {model: _fields(used) for model, used in self.usage.items()}
        return dumps(values.pop("foreign") | values)

    @classmethod
    def load(cls, text: str) -> "Checkpoint":
        stored = json.loads(text)
        usage = {model: Usage.load(used) for model, used in stored.pop("usage").items()}
        known = {name: stored.pop(name) for name in cls.__slots__ if name in stored}
        return cls(**known, usage=usage, foreign=stored)
