"""Typed places in the JSON that is stored with a run or its thread."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, Literal, Protocol, TypeVar

from perdure.core.values import Json

T = TypeVar("T")


class HasOptions(Protocol):
    @property
    def options(self) -> Mapping[str, Any]: ...


class HasData(Protocol):
    @property
    def turn_data(self) -> Json: ...

    @property
    def thread_data(self) -> Json: ...


class StoredThread(Protocol):
    @property
    def slots(self) -> Json | None: ...


@dataclass(frozen=True)
class Option(Generic[T]):
    """A choice that is made when a run is submitted, and passes to the runs that resume it."""

    name: str

    def get(self, run: HasOptions) -> T | None:
        value: T | None = run.options.get(self.name)
        return value

    def given(self, value: T | None) -> Json:
        """For `Submission.options`, which is a union of these. None gives nothing."""
        return {} if value is None else {self.name: value}


@dataclass(frozen=True)
class Slot(Generic[T]):
    """JSON data that a feature keeps privately. A change is stored by the record's next `save`.

    What lasts a turn survives a takeover, and passes to the runs that resume this one.
    """

    name: str
    lasts: Literal["turn", "thread"]

    def get(self, run: HasData) -> T | None:
        value: T | None = self._data(run).get(self.name)
        return value

    def stored_on(self, thread: StoredThread) -> T | None:
        value: T | None = (thread.slots or {}).get(self.name)
        return value

    def set(self, run: HasData, value: T) -> None:
        self._data(run)[self.name] = value

    def setdefault(self, run: HasData, value: T) -> T:
        kept: T = self._data(run).setdefault(self.name, value)
        return kept

    def clear(self, run: HasData) -> None:
        self._data(run).pop(self.name, None)

    def _data(self, run: HasData) -> Json:
        return run.turn_data if self.lasts == "turn" else run.thread_data
