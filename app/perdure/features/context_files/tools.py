"""The tools that search and read context files. Their docstrings are written for the model."""

import asyncio
import contextlib
import io
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, TextIO

from pydantic import NonNegativeInt, PositiveInt

from perdure.core.errors import PerdureError, ToolError
from perdure.core.function_tool import tool
from perdure.core.tools import Tool, ToolContext
from perdure.core.values import Json, dumps
from perdure.features.builtins.files import excerpt, open_text
from perdure.features.builtins.search import (
    SEARCH_SECONDS,
    compile_pattern,
    matching,
    matching_lines,
)
from perdure.features.context_files import store
from perdure.features.context_files.keeper import ContextFiles
from perdure.run.capability import Capability
from perdure.run.context import Call
from perdure.run.run import Run
from perdure.store.tables import Row
from perdure.toolkit.output import capped_lines
from perdure.toolkit.workspace import Workspace

NAMED_IN_PROMPT = 50

Opener = Callable[[], contextlib.AbstractContextManager[TextIO]]


@dataclass(frozen=True)
class Shelf:
    """One agent's files, for one call. It is used from that call's thread."""

    run: Run
    entries: Sequence[Row]
    loop: asyncio.AbstractEventLoop
    deadline: float

    def files(self, path: str) -> Iterator[tuple[str, Opener]]:
        """The file at `path`, or those below it."""
        wanted = _plain(path)
        if not (entries := [e for e in self.entries if _in(e.path, wanted) or _in(wanted, e.path)]):
            raise ToolError(f"There is no context file {path!r}.")
        for entry in entries:
            if entry.folder:
                yield from self._in_folder(entry, wanted[len(entry.path) + 1 :])
            elif _in(entry.path, wanted):
                yield entry.path, partial(self._uploaded, entry.path)

    def open(self, path: str) -> contextlib.AbstractContextManager[TextIO]:
        wanted = _plain(path)
        for entry in self.entries:
            if entry.folder and wanted.startswith(f"{entry.path}/"):
                here = self._linked(entry)
                return open_text(here, here.resolve(wanted[len(entry.path) + 1 :]))
            if not entry.folder and entry.path == wanted:
                return self._uploaded(wanted)
        raise ToolError(f"There is no context file {path!r}.")

    def _linked(self, entry: Row) -> Workspace:
        try:
            files: ContextFiles = self.run.runtime.service(ContextFiles)
            return files.linked(self.run.user, entry.folder)
        except PerdureError:  # Its message says where the folder is.
            raise ToolError(f"The context folder {entry.path!r} is no longer available.") from None

    def _in_folder(self, entry: Row, path: str) -> Iterator[tuple[str, Opener]]:
        try:
            here = self._linked(entry)
        except ToolError as gone:  # The other files are still worth having.
            self.loop.call_soon_threadsafe(self.run.warn, str(gone))
            return
        start = here.resolve(path)
        for real in [start] if start.is_file() else matching(here, start, "**", self.deadline):
            yield f"{entry.path}/{here.name(real)}", partial(open_text, here, real)

    def _uploaded(self, path: str) -> TextIO:
        reading = self.run.database.read(store.get, self.run.user, self.run.agent.id, path)
        row = asyncio.run_coroutine_threadsafe(reading, self.loop).result(SEARCH_SECONDS)
        return io.StringIO(row.content, newline=None)


def _plain(path: str) -> str:
    return "/".join(part for part in path.split("/") if part not in ("", "."))


def _in(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


Here = Annotated[Shelf, ToolContext]


@tool(effect="read")
def list_context_files(shelf: Here, path: str = "") -> str:
    """List your context files.

    Args:
        path: A folder among them, to list only that.
    """
    return capped_lines((name for name, _ in shelf.files(path)), "[no files]")


@tool(effect="read")
def search_context_files(shelf: Here, pattern: str, path: str = "") -> str:
    """Search the text of your context files. Each match is given as path:line:text.

    Args:
        pattern: A regular expression, such as `refund|return`. Case is ignored.
        path: A file or folder among them, to search only that.
    """
    expression = compile_pattern(f"(?i){pattern}")

    def matches() -> Iterator[str]:
        for name, opened in shelf.files(path):
            with (
                contextlib.suppress(ToolError, PermissionError, FileNotFoundError),
                opened() as file,
            ):
                yield from matching_lines(file, name, expression, shelf.deadline)

    return capped_lines(matches(), "[no line matches]")


@tool(effect="read")
def read_context_file(
    shelf: Here, path: str, offset: NonNegativeInt = 1, limit: PositiveInt | None = None
) -> str:
    """Read one of your context files.

    Args:
        offset: The first line to read, counting from 1.
        limit: How many lines to read.
    """
    with shelf.open(path) as file:
        return excerpt(file, offset, limit)


TOOLS = [
    replace(function.tool, source="feature", plumbing=True, for_helpers=False)
    for function in (list_context_files, search_context_files, read_context_file)
]


class Reading(Capability):
    def __init__(self, entries: Sequence[Row]) -> None:
        self._entries = entries
        self._tools = [replace(each, run=partial(self._call, each)) for each in TOOLS]

    def tools(self) -> Iterable[Tool]:
        return self._tools

    def sections(self) -> Iterable[str]:
        names = [entry.path + ("/" if entry.folder else "") for entry in self._entries]
        more = " and more" if len(names) > NAMED_IN_PROMPT else ""
        yield (
            "You have context files, which you can search and read when they may bear on a "
            f"request: {dumps(names[:NAMED_IN_PROMPT])}{more}."
        )

    async def _call(self, original: Tool, arguments: Json, call: Call) -> object:
        deadline = time.monotonic() + SEARCH_SECONDS
        shelf = Shelf(call.run, self._entries, asyncio.get_running_loop(), deadline)
        try:
            return await original.run(arguments, shelf)
        except TimeoutError:
            raise ToolError("That took too long. Ask for less.") from None
        except OSError as error:  # Its own text would show where the folder is.
            raise ToolError(f"{arguments['path']}: {error.strerror}.") from None
