"""During a deploy replicas have different agents. A run goes to one that has those it needs."""

import asyncio
import logging
from contextlib import suppress
from typing import TYPE_CHECKING

from perdure.core.errors import PerdureError
from perdure.store import ownership, replica_agents, runs
from perdure.store.tables import Row

if TYPE_CHECKING:
    from perdure.cluster.runtime import Runtime

logger = logging.getLogger("perdure")

LOOK_SECONDS = 0.5
RELEASED_AT_ONCE = 1000


def _file_agents(*rows: Row) -> set[str]:
    """Every replica has the stored ones, whose version is a number. A file's is a digest."""
    return {run.agent for run in rows if not (run.version.isdecimal() and len(run.version) < 10)}


class Routing:
    def __init__(self, runtime: "Runtime") -> None:
        self._runtime, self._database = runtime, runtime.database
        self._announced: set[str] = set()

    async def worth_waiting_for(self, agent: str) -> bool:
        """Whether an agent that this replica lacks is on another, or lately was."""
        wait = self._runtime.settings.agent_wait_seconds
        return await self._database.read(replica_agents.worth_waiting_for, agent, wait)

    async def pass_on(self, key: int, epoch: int, hold: bool) -> bool:
        """Whether a run from the queue went to another replica, or was set aside for one.

        With `hold`, returns when it stops there, so that it keeps its one place in the queue.
        """
        database, here = self._database, self._runtime.project.agents.keys()
        run = await database.read(runs.by_key, key)
        if run is None or run.epoch != epoch or run.cancelling or run.options.get("inline"):
            return False
        started = run.status == "running"
        below = await database.read(ownership.working_delegates, key) if started else ()
        needed = _file_agents(run, *below)
        wanted = needed | await self._delegates(run)
        if wanted <= here:
            return False
        lease = self._runtime.settings.lease_seconds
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

    async def _delegates(self, run: Row) -> set[str]:
        """It can go on without these, with a warning, so it never waits for them."""
        with suppress(PerdureError):  # Wherever it runs, it will fail with that.
            return set((await self._runtime.agents.for_run(run)).delegates)
        return set()

    async def _still_there(self, key: int, replica: str) -> bool:
        stopping = self._runtime.dispatcher.draining
        return not stopping and await self._database.read(ownership.is_with, key, replica)

    async def release_awaiting(self) -> None:
        """Back to the queue with runs whose agent is here, and with those that must now fail."""
        runtime, awaited = self._runtime, await self._database.read(ownership.awaited_agents)
        self._announced.intersection_update(awaited)
        for agent in () if runtime.dispatcher.draining else awaited:
            if agent in runtime.project.agents or not await self.worth_waiting_for(agent):
                await self._database.write(ownership.release_awaiting, agent, RELEASED_AT_ONCE)
                runtime.dispatcher.nudge()
            elif agent not in self._announced:
                self._announced.add(agent)
                logger.warning(
                    "Runs wait for a replica that has the agent %r. They fail when none has had "
                    "it for %g s (agent_wait_seconds).",
                    agent,
                    runtime.settings.agent_wait_seconds,
                )
