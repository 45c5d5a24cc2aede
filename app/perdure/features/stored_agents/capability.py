"""What a stored agent's run may not do, whatever its definition says."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from perdure.core.tools import Tool
from perdure.features.stored_agents.agents import StoredAgents, StoredDefinition
from perdure.features.stored_agents.opened import Opened
from perdure.run.capability import Capability, Outcome, Verdict
from perdure.run.context import Call
from perdure.run.facts import Facts
from perdure.run.run import Run


async def narrow(run: Facts, agents: StoredAgents) -> Facts:
    if not isinstance(run.agent, StoredDefinition):
        return run
    opened = agents.opened_to(run.user)
    return replace(run, agent=opened.narrowed(run.agent), settings=opened.settings)


async def stored_agent(run: Run, agents: StoredAgents) -> Capability | None:
    if not isinstance(run.agent, StoredDefinition):
        return None
    return StoredAgentRules(run, agents.opened_to(run.user))


class StoredAgentRules(Capability):
    def __init__(self, run: Run, opened: Opened) -> None:
        self._run, self._written, self._opened = run, run.definition, opened

    def admits(self, tool: Tool) -> bool:
        return tool.source != "project" or tool.name in self._opened.project.tools

    async def permit(self, call: Call) -> Verdict | None:
        """Its `permissions` can add an approval, and never waive one."""
        return Verdict.ASK if call.asks_by_default else None

    async def drive(self, proceed: Callable[[], Awaitable[Outcome]]) -> Outcome:
        run, agent = self._run, self._written
        omitted = self._opened.omissions(agent, lambda name: bool(run.toolbox.resolve(name)))
        for reason, _ in (*self._opened.refusals(agent), *omitted):
            run.warn(f"A stored agent cannot {reason}.")
        return await proceed()
