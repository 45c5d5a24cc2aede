"""What a run knows beyond its thread's messages. It is private: no event or route holds it."""

import json
from dataclasses import dataclass, field

from perdure.core.errors import ConfigError
from perdure.core.usage import Usage
from perdure.core.values import Json, dumps

VERSION = 1


def _fields(value: "Checkpoint | Usage") -> Json:
    """`asdict` would copy deeply, at every step."""
    return {name: getattr(value, name) for name in value.__slots__}


@dataclass(slots=True)
class Checkpoint:
    clock: int  # Read once, when the run began.
    turn: int  # The key of the run that this one resumes, or its own.
    step: int = 0  # Finished model calls.
    calls: int = 0  # Finished tool calls.
    started: list[str] = field(default_factory=list)  # Calls begun, whose results are not in.
    unsure: list[str] = field(default_factory=list)  # Tools with a call of unknown outcome.
    usage: dict[str, Usage] = field(default_factory=dict)  # By model.
    metadata: Json = field(default_factory=dict)  # Public, once the run ends.
    private: Json = field(default_factory=dict)  # By capability.

    def dump(self) -> str:
        usage = {model: _fields(used) for model, used in self.usage.items()}
        return dumps({**_fields(self), "usage": usage, "version": VERSION})

    @classmethod
    def load(cls, text: str) -> "Checkpoint":
        values = json.loads(text)
        if values.pop("version") > VERSION:
            raise ConfigError("A newer release of Perdure began this run.")
        usage = {model: Usage(**used) for model, used in values.pop("usage").items()}
        return cls(**values, usage=usage)
