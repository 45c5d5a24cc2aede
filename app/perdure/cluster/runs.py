"""All that a feature or a face may do with runs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

from perdure.cluster.following import Following
from perdure.core.agent import AgentDefinition
from perdure.core.identity import User
from perdure.run.facts import Replica
from perdure.run.submission import Submission
from perdure.run.unstarted import RunOnThread
from perdure.store.rows import DescribedRun


@dataclass(frozen=True, slots=True)
class Submitted:
    key: int
    id: str
    thread_key: int
    thread_id: str
    is_new: bool
    agent: AgentDefinition
    user: User

    @classmethod
    def found(cls, run: DescribedRun, agent: AgentDefinition, user: User) -> Self:
        """One that an earlier request made."""
        return cls(run.key, run.id, run.thread_key, run.thread_id, False, agent, user)


class Runs(Replica, Protocol):
    @property
    def following(self) -> Following:
        """Reads any run's log, live."""

    @property
    def driven(self) -> Collection[int]:
        """The keys of the runs that this replica drives."""

    async def submit(self, submission: Submission) -> Submitted: ...

    async def cancel(self, key: int, by: User | None = None) -> None:
        """Ask a run to stop, or withdraw its questions. The caller has checked that it may."""

    async def deleted(self, unfinished: Sequence[RunOnThread]) -> None:
        """These unfinished runs went with their thread. Stop their workers and their readers."""
