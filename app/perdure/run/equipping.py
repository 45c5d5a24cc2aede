"""Resolving a run's facts, and making its capabilities."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Protocol

from perdure.core.agent import AgentDefinition, ModelPolicy
from perdure.core.errors import RunFailed
from perdure.core.host import Dependencies
from perdure.core.identity import User
from perdure.core.model import Model
from perdure.core.settings import Settings
from perdure.project.catalog import Project
from perdure.run import prompt
from perdure.run.capability import Capability
from perdure.run.facts import Facts, Replica
from perdure.run.metering import Meter
from perdure.run.options import INLINE, MODEL
from perdure.run.record import Record
from perdure.run.run import Run
from perdure.run.secrets import Secrets
from perdure.run.toolbox import Toolbox
from perdure.store import runs
from perdure.store.database import Database
from perdure.store.rows import RunRow

MAX_CRASHES = 3
FACTS = [field.name for field in fields(Facts)]


class ResolveModel(Protocol):
    async def __call__(self, name: str, *, policy: ModelPolicy, user: User) -> Model: ...


@dataclass(frozen=True, slots=True)
class Hooks:
    """How the features join a run, each in the order of its stage."""

    observers: Sequence[Callable[[Record], Capability | None]]
    preparers: Sequence[Callable[[Facts], Awaitable[Facts]]]
    factories: Sequence[Callable[[Run], Awaitable[Capability | None]]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Equipper:
    hooks: Hooks
    meter: Meter
    find_agent: Callable[[RunRow], Awaitable[AgentDefinition]]
    resolve_model: ResolveModel
    server_secrets: Sequence[str]
    settings: Settings
    project: Project
    database: Database
    replica: Replica
    dependencies: Dependencies | None

    def observers(self, record: Record) -> list[Capability]:
        """They need nothing of a run but its record, and so see every ending."""
        return [made for observe in self.hooks.observers if (made := observe(record))]

    async def equip(
        self, record: Record, local: Mapping[str, Any], capabilities: list[Capability]
    ) -> Run:
        """Adds to `capabilities`, so that those made before a failure are told of the ending."""
        facts = await self._facts(record, local)
        for prepare in self.hooks.preparers:
            facts = await prepare(facts)
        record.version = facts.agent.version  # A question is void once this has changed.
        policy = facts.agent.model_policy
        run = Run(
            **{name: getattr(facts, name) for name in FACTS},
            model=await self.resolve_model(facts.model_name, policy=policy, user=facts.user),
            system=await prompt.agent_system(facts),
            toolbox=Toolbox(facts),
            meter=self.meter,
        )
        for make in self.hooks.factories:
            if capability := await make(run):
                capabilities.append(capability)
                run.toolbox.sources.append(capability)
        return run

    async def _facts(self, record: Record, local: Mapping[str, Any]) -> Facts:
        if record.row.crashes >= MAX_CRASHES:
            message = f"The server stopped {MAX_CRASHES} times while it worked on this run."
            raise RunFailed(message, code="run_crashed")
        if INLINE.get(record) and "agent" not in local:
            message = "This agent was built in a process that has stopped, and cannot be rebuilt."
            raise RunFailed(message, code="agent_lost")
        agent = local.get("agent") or await self.find_agent(record.row)
        if agent.version != record.version:
            _change_version(record, agent.version)
        return Facts(
            record=record,
            user=runs.owner_of(record.row),
            definition=agent,
            agent=agent,
            model_name=MODEL.get(record) or agent.model or self.settings.model,
            local=local,
            secrets=Secrets(self.server_secrets),
            settings=self.settings,
            project=self.project,
            database=self.database,
            replica=self.replica,
            dependencies=self.dependencies,
        )


def _change_version(record: Record, version: str) -> None:
    """The agent's file changed while the run was queued, or passed between replicas."""
    if record.checkpoint.step:
        record.metadata.setdefault("earlierVersions", []).append(record.version)
        record.warn("The agent changed during this run. Its later steps follow the new version.")
    record.version = record.log.batch.run["version"] = version
    record.save()
