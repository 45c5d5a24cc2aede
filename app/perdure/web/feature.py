"""All that a feature can add. A function's further parameters are parts, handed to it by type.

Its pages are the files of a folder named `console` beside its `feature.py`.
"""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Concatenate, Protocol, Self, TypeVar

import sqlalchemy as sa
from fastapi import APIRouter

from perdure.core.agent import AgentDefinition
from perdure.core.errors import ConfigError
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.core.tools import Tool
from perdure.project.provided import DisabledFeature, Provided
from perdure.run.capability import Capability, Stage
from perdure.run.facts import Facts
from perdure.run.record import Record
from perdure.run.run import Run
from perdure.store.personal import PersonalData

T = TypeVar("T")

MakeCapability = Callable[Concatenate[Run, ...], Awaitable[Capability | None]]
Prepare = Callable[Concatenate[Facts, ...], Awaitable[Facts]]
Observe = Callable[Concatenate[Record, ...], Capability | None]
ForgetAgent = Callable[[sa.Connection, str, str], object]  # Of a tenant, by its id.


class Need(Protocol):
    """A response model with a `kind` of its own."""

    @classmethod
    def of(cls, row: Any, /) -> Self: ...


@dataclass(frozen=True, slots=True)
class NeedList:
    """Rows that wait for a person, for "Needs you"."""

    # Of a person, and the ids of the agents that they may use. It selects an integer `key`.
    query: Callable[[User, Collection[str]], sa.Select[*tuple[Any, ...]]]
    since: str  # Its column of the time since when.
    row: type[Any]  # The dataclass of its rows.
    item: type[Need]


@dataclass(frozen=True, slots=True)
class Feature:
    name: str
    # Each returns None for a run that does not use the feature.
    capabilities: Mapping[Stage, MakeCapability] = field(default_factory=dict)
    prepares: Mapping[Stage, Prepare] = field(default_factory=dict)  # Narrow a run's facts.
    observer: Observe | None = None  # Also sees a run that ends before it has an agent.
    tools: Sequence[Tool] = ()  # With their traits, known without a run.
    routers: Sequence[APIRouter] = ()
    # Awaited before a server takes any run or request, even while the feature is switched off.
    before_serving: Callable[..., Awaitable[object]] | None = None
    start: Callable[..., object] | None = None  # Called as a server starts, to begin its chores.
    forget_agent: ForgetAgent | None = None  # Removes what it holds of a deleted agent.
    personal: PersonalData = field(default_factory=PersonalData)  # To export, and to erase.
    needs_you: NeedList | None = None
    replaces: Mapping[type, type] = field(default_factory=dict)  # Parts, by subclasses of its own.
    # Values that the database works out as it inserts a run's row.
    run_columns: Mapping[str, sa.ColumnElement[Any]] = field(default_factory=dict)
    # The key of an agent's definition that needs this feature. Naming one of `tools` does too.
    needed_by: Callable[[AgentDefinition], str | None] = lambda agent: None
    always_on: bool = False  # Others rely on it, or switching it off would lift a restriction.


class Features:
    def __init__(self, features: Iterable[Feature], settings: Settings) -> None:
        self.all = sorted(features, key=lambda feature: feature.name)
        optional = [feature.name for feature in self.all if not feature.always_on]
        for name in settings.disabled_features:
            if name not in optional:
                raise ConfigError(
                    f"disabled_features: {name!r} is not a feature that can be switched off. "
                    f"Those are: {', '.join(optional)}."
                )
        self.enabled = [each for each in self.all if each.name not in settings.disabled_features]
        self.disabled = [each for each in self.all if each.name in settings.disabled_features]

    @property
    def provided(self) -> Provided:
        return Provided(
            [tool for each in self.all for tool in each.tools],
            [DisabledFeature(each.name, each.tools, each.needed_by) for each in self.disabled],
        )

    def forget_agent(self, db: sa.Connection, tenant: str, agent_id: str) -> None:
        """Those that are switched off too, since they keep their data."""
        for feature in self.all:
            if feature.forget_agent:
                feature.forget_agent(db, tenant, agent_id)

    def by_stage(self, hooks: Callable[[Feature], Mapping[Stage, T]]) -> list[T]:
        """What confines a run holds even if its feature is off: the run may have begun before."""
        staged = [
            (stage, hook)
            for feature in self.all
            for stage, hook in hooks(feature).items()
            if stage == Stage.CONFINE or feature in self.enabled
        ]
        return [hook for _, hook in sorted(staged, key=lambda pair: pair[0])]
