"""Delegates: other agents, and short-lived helpers, as tools. Each call is a run of its own."""

from perdure.cluster.agents import Agents
from perdure.cluster.runs import Runs
from perdure.core.errors import NotFound
from perdure.features.delegates.calling import Delegates
from perdure.features.delegates.child import Confines
from perdure.run.capability import Capability
from perdure.run.inheritance import may_delegate
from perdure.run.run import Run


async def delegated(run: Run) -> Capability | None:
    """For a run that another has started."""
    if run.row.parent is None:
        return None
    return Confines(run)


async def delegates(run: Run, agents: Agents, runs: Runs) -> Capability | None:
    if not may_delegate(agent := run.agent):
        return None
    found = []
    for agent_id in agent.delegates:
        try:
            found.append(await agents.get(run.user, agent_id))
        except NotFound:
            run.warn(f"The delegate {agent_id!r} is not available.")
    return Delegates(run, runs, found)
