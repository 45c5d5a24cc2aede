"""During a deploy replicas have different agents. A run goes to one that has those it needs."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from perdure.cluster.agents import Agents
from perdure.core.errors import Forbidden, PerdureError
from perdure.core.settings import Settings
from perdure.project.catalog import Project
from perdure.run.options import INLINE
from perdure.run.submission import Submission
from perdure.store import ownership, replica_agents, runs
from perdure.store.database import Database
from perdure.store.replica_agents import Need
from perdure.store.rows import RunRow

logger = logging.getLogger("perdure")

LOOK_SECONDS = 0.5
RELEASED_AT_ONCE = 1000


def _of_files(versions: Iterable[Need]) -> set[Need]:
    """Every replica has the stored ones, whose version is a number. A file's is a digest."""
    return {need for need in versions if not (need.version.isdecimal() and len(need.version) < 10)}


class Needs(NamedTuple):
    """What a run asks of a replica, the weightiest first. It waits for all but the last."""

    own_agent: set[Need]
    working_delegates: set[Need]
    versions: set[Need]  # Under any other, an answer would be void or an option refused.
    preferred: set[Need]


class Routing:
    def __init__(
        self, database: Database, settings: Settings, project: Project, agents: Agents
    ) -> None:
        self._database, self._settings, self._agents = database, settings, agents
        self._project = project
        self.stopping = False
        self._announced: set[Need] = set()

    @cached_property
    def _here(self) -> set[Need]:
        agents = self._project.agents.values()
        return {need for agent in agents for need in Need.met_by(agent.id, agent.version)}

    async def worth_waiting_for(self, agent: str, version: str = "") -> bool:
        """Whether an agent that this replica lacks is on another, or lately was."""
        need, wait = Need(agent, version), self._settings.agent_wait_seconds
        return await self._database.read(replica_agents.worth_waiting_for, need, wait)

    async def asked_by_another_version(self, submission: Submission) -> bool:
        """Whether answers must go through the queue, to a replica like the one that asked."""
        if not (self._database.shared and submission.resume) or submission.parent:
            return False
        thread = submission.user.tenant, submission.thread_id
        asked = await self._database.read(replica_agents.versions_that_ask, *thread)
        return not INLINE.get(submission) and not _of_files(asked) <= self._here

    async def pass_on(self, key: int, epoch: int, hold: bool) -> bool:
        """Whether a run from the queue went to another replica, or was set aside for one.

        With `hold`, returns when it stops there, so that it keeps its one place in the queue.
        """
        database, here = self._database, self._here
        run = await database.read(runs.by_key, key)
        if run is None or run.epoch != epoch or run.cancelling or INLINE.get(run):
            return False
        needs = await self._needs(run)
        if (wanted := set().union(*needs)) <= here:
            return False
        holders = await database.read(replica_agents.holders, wanted, self._settings.lease_seconds)
        # Not for what living replicas have between them: each would release it to the other.
        for need in sorted(set().union(*needs[:-1]).difference(here, *holders.values())):
            if await self.worth_waiting_for(*need):
                await database.write(ownership.set_aside, run, need)
                return True

        def fitness(has: set[Need]) -> list[int]:
            return [len(kind & has) for kind in needs]

        best = max(holders, key=lambda replica: fitness(holders[replica]), default=None)
        if best is None or fitness(holders[best]) <= fitness(here):
            return False
        await database.write(ownership.hand_to, run, best)
        while hold and await self._still_there(key, best):
            await asyncio.sleep(LOOK_SECONDS)
        return True

    async def _needs(self, run: RunRow) -> Needs:
        read, own = self._database.read, _of_files([Need(run.agent, run.version)])
        below = await read(ownership.working_delegates, run.key) if run.status == "running" else ()
        delegates = _of_files(Need(each.agent, each.version) for each in below)
        versions = _of_files(await read(replica_agents.versions_answered, run))
        preferred = {
            need for need in (own | delegates) - self._here if await self.worth_waiting_for(*need)
        }
        try:
            agent = await self._agents.for_run(run)
            if agent.version == run.version:  # As it is on any replica, if its thread is pinned.
                versions, preferred = versions - own, preferred - own
            preferred |= set(map(Need, agent.delegates))
        except Forbidden:
            versions |= own
        except PerdureError:  # Unless its agent is elsewhere, it will fail with that.
            pass
        own_agent, working = ({Need(need.agent) for need in kind} for kind in (own, delegates))
        return Needs(own_agent, working, versions, preferred)

    async def _still_there(self, key: int, replica: str) -> bool:
        return not self.stopping and await self._database.read(ownership.is_with, key, replica)

    async def release_awaiting(self, released: Callable[[], object]) -> None:
        """Back to the queue with runs whose agent is here, and with those that waited in vain."""
        awaited = await self._database.read(ownership.awaited_agents)
        self._announced.intersection_update(awaited)
        for need in () if self.stopping else awaited:
            if need in self._here or not await self.worth_waiting_for(*need):
                await self._database.write(ownership.release_awaiting, need, RELEASED_AT_ONCE)
                released()
            elif need not in self._announced:
                self._announced.add(need)
                logger.warning(
                    "Runs wait for a replica that has the agent %r%s, until none has had it for "
                    "%g s (agent_wait_seconds).",
                    need.agent,
                    need.version and f" in version {need.version}",
                    self._settings.agent_wait_seconds,
                )
