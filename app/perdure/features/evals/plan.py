"""How cases are to be run."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from perdure.core.errors import ConfigError

CURRENT = "current"  # As a version.


@dataclass(frozen=True, slots=True)
class Variant:
    """What is on trial. None is what the project has today."""

    model: str | None
    version: str | None

    @property
    def name(self) -> str:
        return ", ".join(filter(None, [self.version, self.model])) or CURRENT


@dataclass(frozen=True, slots=True)
class Plan:
    models: Sequence[str]
    versions: Sequence[str]
    repeat: int
    concurrency: int
    timeout: float  # In seconds, for one try.
    judge: str | None  # A model. None is the `model` setting.
    real_tools: bool

    def __post_init__(self) -> None:
        if min(self.repeat, self.concurrency) < 1:
            raise ConfigError("repeat and concurrency must be 1 or more.")

    @property
    def variants(self) -> list[Variant]:
        models: list[str | None] = [*self.models] or [None]
        versions: list[str | None] = [*self.versions] or [None]
        return [Variant(model, version) for version in versions for model in models]


def read_rate(text: str) -> float:
    with suppress(ValueError):
        rate = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        if 0 <= rate <= 1:
            return rate
    raise ConfigError(f"The least pass rate is {text!r}. Give it as 0.9, or as 90%.")
