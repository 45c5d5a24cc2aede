"""What is fixed for the whole of a run. Features may narrow it, once, before the run begins."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from perdure.core.agent import AgentDefinition
from perdure.core.host import Dependencies
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.core.values import Json
from perdure.project.catalog import Project
from perdure.run.options import INLINE
from perdure.run.record import Record
from perdure.run.secrets import Secrets
from perdure.store.database import Database
from perdure.store.rows import RunRow, ThreadRow


class Replica(Protocol):
    """The little that a run needs to know of where it runs."""

    @property
    def durable(self) -> bool:
        """Whether this is a server, whose runs outlive it."""

    @property
    def draining(self) -> bool:
        """Whether it is stopping, and hands its runs over."""

    @property
    def executor(self) -> str:
        """Its id among the replicas."""

    async def wait(self, key: int) -> None:
        """Until that run has ended."""

    def keep_objects(self, wait_id: str, local: Mapping[str, Any]) -> None:
        """A call waits. If its agent was built in this process, the next run will need that."""


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Facts:
    record: Record
    user: User
    definition: AgentDefinition  # As it was written.
    agent: AgentDefinition  # As it binds this run.
    model_name: str
    local: Mapping[str, Any]  # The caller's own objects, which a takeover loses.
    secrets: Secrets
    settings: Settings
    project: Project
    database: Database
    replica: Replica
    dependencies: Dependencies | None

    @property
    def row(self) -> RunRow:
        return self.record.row

    @property
    def thread(self) -> ThreadRow:
        return self.record.thread

    @property
    def id(self) -> str:
        return self.record.row.id

    @property
    def thread_id(self) -> str:
        return self.record.thread.id

    @property
    def options(self) -> Mapping[str, Any]:
        return self.record.options

    @property
    def turn_data(self) -> Json:
        return self.record.turn_data

    @property
    def thread_data(self) -> Json:
        return self.record.thread_data

    @property
    def has_stored_things(self) -> bool:
        """Whether what is stored under its agent's id is its own. One built in Python picks any."""
        known = not INLINE.get(self) or self.agent.id in self.project.agents
        return self.replica.durable and known

    def warn(self, message: str) -> None:
        """Report, once, what was asked for and cannot be honoured."""
        self.record.warn(self.secrets.masked(message))
