"""An agent's context files: text that its editors have given it to search and read."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from perdure.core.errors import ToolError
from perdure.core.tools import Tool
from perdure.core.values import Json, dumps
from perdure.features.context_files.files import ContextFiles
from perdure.features.context_files.store import Entry
from perdure.features.context_files.tools import TOOLS, FileReader
from perdure.run.capability import Capability
from perdure.run.context import Call
from perdure.run.run import Run
from perdure.toolkit.searching import SEARCH_SECONDS

NAMED_IN_PROMPT = 50


class ContextFileTools(Capability):
    def __init__(self, files: ContextFiles, entries: Sequence[Entry]) -> None:
        self._files, self._entries = files, entries
        self._tools = [replace(tool, run=partial(self._call, tool)) for tool in TOOLS]

    def tools(self) -> Iterable[Tool]:
        return self._tools

    def sections(self) -> Iterable[str]:
        names = [entry.path + ("/" if entry.folder else "") for entry in self._entries]
        more = " and more" if len(names) > NAMED_IN_PROMPT else ""
        yield (
            "You have context files, which you can search and read when they may bear on a "
            f"request: {dumps(names[:NAMED_IN_PROMPT])}{more}."
        )

    async def _call(self, tool: Tool, arguments: Json, call: Call) -> object:
        loop, deadline = asyncio.get_running_loop(), time.monotonic() + SEARCH_SECONDS
        reader = FileReader(call.run, self._files, self._entries, loop, deadline)
        try:
            return await tool.run(arguments, reader)
        except TimeoutError:
            raise ToolError("That took too long. Ask for less.") from None
        except OSError as error:  # Its own text would show where the folder is.
            raise ToolError(f"{arguments['path']}: {error.strerror}.") from None


async def context_files(run: Run, files: ContextFiles) -> Capability | None:
    if run.has_stored_things and (entries := await files.for_run(run.user, run.agent.id)):
        return ContextFileTools(files, entries)
    return None
