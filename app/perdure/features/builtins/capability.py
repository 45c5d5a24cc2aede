"""The built-in tools in a run, and the checks on them that no permission overrides."""

import asyncio

from perdure.core.agent import AgentDefinition
from perdure.core.errors import ToolError
from perdure.core.tools import Tool
from perdure.features.builtins.denylist import harm_in
from perdure.features.builtins.tools import BY_NAME, BoundTools
from perdure.run.capability import Capability, Verdict
from perdure.run.context import Call
from perdure.run.run import Run
from perdure.toolkit.execution import JobRunner, JobRunners
from perdure.toolkit.patterns import Subject
from perdure.toolkit.workspace import Workspaces


def named_by(agent: AgentDefinition) -> list[Tool]:
    names = (*agent.named_tools, *agent.tool_policy.preloaded)
    return [BY_NAME[name] for name in names if name in BY_NAME]


async def builtins(
    run: Run, tools: BoundTools, workspaces: Workspaces, jobs: JobRunners
) -> Capability | None:
    return Builtins(tools, workspaces, jobs.of(run)) if named_by(run.agent) else None


class Builtins(Capability):
    def __init__(self, tools: BoundTools, workspaces: Workspaces, jobs: JobRunner) -> None:
        self._tools, self._workspaces, self._jobs = tools.by_name, workspaces, jobs

    def resolve(self, name: str) -> Tool | None:
        return self._tools.get(name)

    async def permit(self, call: Call) -> Verdict | None:
        """Nobody is asked to approve a call that would then be refused."""
        if call.tool.source != "builtin":
            return None
        if call.tool.category == "shell":
            return await self._permit_command(call.arguments["command"])
        if call.tool.category == "web":
            url = Subject("url", call.arguments["url"])
            self._workspaces.of(call.run).check_allowed(call.tool.name, url)
        if call.tool.category == "files":
            await asyncio.to_thread(self._workspaces.of(call.run).named_in, call.arguments)
        return None

    async def _permit_command(self, command: str) -> Verdict | None:
        if harm := await asyncio.to_thread(harm_in, command):
            raise ToolError(f"This command is on the denylist, and never runs: it would {harm}.")
        self._jobs.check_available()
        # A model wrote this. Unconfined, only a person's own terminal runs it unread.
        return None if await self._jobs.confines() or self._jobs.terminal_folder else Verdict.ASK
