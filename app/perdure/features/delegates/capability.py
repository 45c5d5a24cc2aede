"""Delegates: other agents, and short-lived helpers, as tools. Each call is a run of its own."""

from perdure.core.errors import NotFound
from perdure.features.delegates.calling import Delegates
from perdure.features.delegates.child import Confines
from perdure.features.delegates.tools import SPAWN
from perdure.run.capability import Capability
from perdure.run.run import Run


async def delegated(run: Run) -> Capability | None:
    """For a run that another has started."""
    if run.row.parent is None:
        return None
    return Confines(run)


async def delegates(run: Run) -> Capability | None:
    agent = run.agent
    if not (
        agent.delegates
        or SPAWN.name in agent.named_tools
        or SPAWN.name in agent.tool_policy.preloaded
    ):
        return None
    found = []
    for agent_id in agent.delegates:
        try:
            found.append(await run.runtime.agents.get(run.user, agent_id))
        except NotFound:
            run.warn(f"The delegate {agent_id!r} is not available.")
    return Delegates(run, found)
