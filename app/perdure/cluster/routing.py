"""During a deploy replicas have different agents. A run goes to one that has those it needs."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from perdure.cluster.agents import Agents
from perdure.core.errors import PerdureError
from perdure.core.settings import Settings
from perdure.project.catalog import Project
from perdure.run.options import INLINE
from perdure.store import ownership, replica_agents, runs
from perdure.store.database import Database
from perdure.store.rows import (
    RunRow,
)

logger = logging.getLogger("perdure")

LOOK_SECONDS = 0.5
RELEASED_AT_ONCE = 1000


def _file_agents(*rows: RunRow) -> set[str]:
    """Every replica has the stored ones, whose version is a number. A file's is a digest."""
    return {run.agent for run in rows if not (run.version.isdecimal() and len(run.version) < 10)}


class Routing:
    def __init__(
        self, database: Database, settings: Settings, project: Project, agents: Agents
    ) -> None:
        self._database, self._settings = database, settings
        self._project, self._agents = project, agents
        self.stopping = False
        self._announced: set[str] = set()

    async def worth_waiting_for(self, agent: str) -> bool:
        """Whether an agent that this replica lacks is on another, or lately was."""
        wait = self._settings.agent_wait_seconds
        return await self._database.read(replica_agents.worth_waiting_for, agent, wait)

    async def pass_on(self, key: int, epoch: int, hold: bool) -> bool:
        """Whether a run from the queue went to another replica, or was set aside for one.

        With `hold`, returns when it stops there, so that it keeps its one place in the queue.
        """
        database, here = self._database, self._project.agents.keys()
        run = await database.read(runs.by_key, key)
        if run is None or run.epoch != epoch or run.cancelling or INLINE.get(run):
            return False
        started = run.status == "running"
        below = await database.read(ownership.working_delegates, key) if started else ()
        needed = _file_agents(run, *below)
        wanted = needed | await self._delegates(run)
        if wanted <= here:
            return False
        lease = self._settings.lease_seconds
        holders = await database.read(replica_agents.holders, wanted, lease)
        able = {replica: len(has) for replica, has in holders.items() if needed <= has}
        best = max(able, key=able.__getitem__, default=None)
        if best and (needed - here or able[best] > len(wanted & here)):
            await database.write(ownership.hand_to, run, best)
            while hold and await self._still_there(key, best):
                await asyncio.sleep(LOOK_SECONDS)
            return True
        for agent in sorted(needed - here):
            if await self.worth_waiting_for(agent):
                await database.write(ownership.set_aside, run, agent)
                return True
        return False

    async def _delegates(self, run: RunRow) -> set[str]:
        """It can go on without these, with a warning, so it never waits for them."""
        with suppress(PerdureError):  # Wherever it runs, it will fail with that.
            return set((await self._agents.for_run(run)).delegates)
        return set()

    async def _still_there(self, key: int, replica: str) -> bool:
        return not self.stopping and await self._database.read(ownership.is_with, key, replica)

    async def release_awaiting(self, released: Callable[[], object]) -> None:
        """Back to the queue with runs whose agent is here, and with those that must now fail."""
        awaited = await self._database.read(ownership.awaited_agents)
        self._announced.intersection_update(awaited)
        for agent in () if self.stopping else awaited:
            if agent in self._project.agents or not await self.worth_waiting_for(agent):
                await self._database.write(ownership.release_awaiting, agent, RELEASED_AT_ONCE)
                released()
            elif agent not in self._announced:
                self._announced.add(agent)
                logger.warning(
                    "Runs wait for a replica that has the agent %r. They fail when none has had "
                    "it for %g s (agent_wait_seconds).",
                    agent,
                    self._settings.agent_wait_seconds,
                )
