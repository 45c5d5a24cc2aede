"""The built-in tools in a run, and the checks on them that no permission overrides."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from perdure.core.builtin_names import BUILTIN_ALIASES
from perdure.core.errors import ToolError
from perdure.core.function_tool import FunctionTool
from perdure.core.tools import Tool
from perdure.core.values import Json
from perdure.features.builtins import commands, files, search
from perdure.features.builtins.ask import ask_user
from perdure.features.builtins.denylist import harm_in
from perdure.features.builtins.fetch import fetch_url
from perdure.features.builtins.todo import todo
from perdure.features.stored_agents import tools as agents
from perdure.run.capability import Capability, Verdict
from perdure.run.context import Call
from perdure.run.run import Run
from perdure.toolkit.execution import JobRunner
from perdure.toolkit.workspace import workspace_of


def _builtin(function: FunctionTool[..., Any], category: str) -> Tool:
    aliases = tuple(alias for alias, name in BUILTIN_ALIASES.items() if name == function.name)
    return replace(function.tool, source="builtin", category=category, aliases=aliases)


def _in_workspace(
    function: FunctionTool[..., Any],
    category: str = "files",
    context: Callable[[Run], object] = workspace_of,
) -> Tool:
    async def run(arguments: Json, call: Call) -> object:
        try:
            return await function.tool.run(arguments, context(call.run))
        except TimeoutError:
            raise ToolError("That took too long. Ask for less.") from None
        except OSError as error:  # Its own text would show where the workspace is.
            raise ToolError(
                f"{arguments.get('path') or 'The workspace'}: {error.strerror}."
            ) from None

    return replace(_builtin(function, category), run=run)


FILE_TOOLS: list[FunctionTool[..., Any]] = [
    files.read_file,
    files.write_file,
    files.edit_file,
    files.delete_file,
    files.stat,
    files.list_dir,
    commands.json_query,
    search.glob,
    search.grep,
    search.read_many_files,
]
TOOLS = [
    *map(_in_workspace, FILE_TOOLS),
    _in_workspace(commands.bash, "shell", lambda run: run),
    _in_workspace(fetch_url, "web"),
    _builtin(todo, "planning"),
    _builtin(ask_user, "planning"),
    _builtin(agents.list_agents, "agents"),
    _builtin(agents.create_agent, "agents"),
    _builtin(agents.update_agent, "agents"),
]
BY_NAME = {name: tool for tool in TOOLS for name in (tool.name, *tool.aliases)}


class Builtins(Capability):
    def resolve(self, name: str) -> Tool | None:
        return BY_NAME.get(name)

    async def permit(self, call: Call) -> Verdict | None:
        """Nobody is asked to approve a call that would then be refused."""
        if call.tool.source != "builtin":
            return None
        if call.tool.name == "bash":
            return await _permit_command(call)
        if call.tool.category == "files":
            await asyncio.to_thread(workspace_of(call.run).named_in, call.arguments)
        elif call.tool.category == "agents":
            agents.check_storing(call)
        return None


async def _permit_command(call: Call) -> Verdict | None:
    if harm := await asyncio.to_thread(harm_in, call.arguments["command"]):
        raise ToolError(f"This command is on the denylist, and never runs: it would {harm}.")
    jobs = JobRunner.of(call.run)
    jobs.check_available()
    # A model wrote this. Unconfined, only a person's own terminal runs it without their reading it.
    return None if await jobs.confines() or jobs.terminal_folder else Verdict.ASK
