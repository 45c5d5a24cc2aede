"""The built-in tools, and their traits."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from perdure.core.errors import ToolError
from perdure.core.function_tool import FunctionTool
from perdure.core.tool_aliases import BUILTIN_ALIASES
from perdure.core.tools import Tool
from perdure.core.values import Json
from perdure.features.builtins import commands, files, search
from perdure.features.builtins.ask import ask_user
from perdure.features.builtins.fetch import fetch_url
from perdure.features.builtins.todo import todo
from perdure.run.context import Call
from perdure.run.run import Run
from perdure.toolkit.execution import JobRunners
from perdure.toolkit.workspace import Workspaces


def _builtin(function: FunctionTool[..., Any], category: str) -> Tool:
    aliases = tuple(alias for alias, name in BUILTIN_ALIASES.items() if name == function.name)
    return replace(function.tool, source="builtin", category=category, aliases=aliases)


TOOLS = [
    replace(_builtin(files.read_file, "files"), reads_files=True),
    _builtin(files.write_file, "files"),
    _builtin(files.edit_file, "files"),
    _builtin(files.delete_file, "files"),
    _builtin(files.stat, "files"),
    _builtin(files.list_dir, "files"),
    _builtin(commands.json_query, "files"),
    _builtin(search.glob, "files"),
    _builtin(search.grep, "files"),
    _builtin(search.read_many_files, "files"),
    _builtin(commands.bash, "shell"),
    _builtin(fetch_url, "web"),
    _builtin(todo, "planning"),
    replace(_builtin(ask_user, "planning"), runs_alone=True, asks_person=True),
]
BY_NAME = {name: tool for tool in TOOLS for name in (tool.name, *tool.aliases)}


class BoundTools:
    """`TOOLS`, each able to find what it works in, from the run that calls it."""

    def __init__(self, workspaces: Workspaces, jobs: JobRunners) -> None:
        contexts: dict[str | None, Callable[[Run], object]] = {
            "files": workspaces.of,
            "web": workspaces.of,
            "shell": lambda run: commands.Shell(workspaces.of(run).folder, jobs.of(run)),
        }
        bound = {t.name: _given(t, contexts[t.category]) for t in TOOLS if t.category in contexts}
        self.by_name = {name: bound.get(tool.name, tool) for name, tool in BY_NAME.items()}


def _given(tool: Tool, context: Callable[[Run], object]) -> Tool:
    async def run(arguments: Json, call: Call) -> object:
        try:
            return await tool.run(arguments, context(call.run))
        except TimeoutError:
            raise ToolError("That took too long. Ask for less.") from None
        except OSError as error:  # Its own text would show where the workspace is.
            raise ToolError(
                f"{arguments.get('path') or 'The workspace'}: {error.strerror}."
            ) from None

    return replace(tool, run=run)
