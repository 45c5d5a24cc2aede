"""The tools that search and read context files. Their docstrings are written for the model."""

import asyncio
import contextlib
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, TextIO

from pydantic import NonNegativeInt, PositiveInt

from perdure.core.errors import PerdureError, ToolError
from perdure.core.function_tool import tool
from perdure.core.tools import Tool, ToolContext
from perdure.features.context_files import store
from perdure.features.context_files.files import ContextFiles
from perdure.features.context_files.knowledge import MAX_QUERY, Knowledge
from perdure.features.context_files.reading.kinds import BINARY, kind_of
from perdure.features.context_files.reading.sections import Unreadable
from perdure.features.context_files.store import Entry
from perdure.run.run import Run
from perdure.toolkit.output import capped_lines
from perdure.toolkit.parameters import fields
from perdure.toolkit.searching import SEARCH_SECONDS, compile_pattern, matching, matching_lines
from perdure.toolkit.text_files import excerpt, open_text
from perdure.toolkit.workspace import Workspace

Opener = Callable[[], contextlib.AbstractContextManager[TextIO]]


@dataclass(frozen=True)
class FileReader:
    """One agent's files, for one call. It is used from that call's thread."""

    run: Run
    context_files: ContextFiles
    knowledge: Knowledge
    entries: Sequence[Entry]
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
                real = here.resolve(wanted[len(entry.path) + 1 :])
                return self._linked_file(entry, here, real, waits=True)
            if not entry.folder and entry.path == wanted:
                return self._uploaded(wanted)
        raise ToolError(f"There is no context file {path!r}.")

    def _linked(self, entry: Entry) -> Workspace:
        assert entry.folder is not None
        try:
            return self.context_files.linked(self.run.user, entry.folder)
        except PerdureError:  # Its message says where the folder is.
            raise ToolError(f"The context folder {entry.path!r} is no longer available.") from None

    def _in_folder(self, entry: Entry, path: str) -> Iterator[tuple[str, Opener]]:
        try:
            here = self._linked(entry)
        except ToolError as gone:  # The other files are still worth having.
            self.loop.call_soon_threadsafe(self.run.warn, str(gone))
            return
        start = here.resolve(path)
        for real in [start] if start.is_file() else matching(here, start, "**", self.deadline):
            yield f"{entry.path}/{here.name(real)}", partial(self._linked_file, entry, here, real)

    def _linked_file(
        self, entry: Entry, here: Workspace, real: Path, waits: bool = False
    ) -> contextlib.AbstractContextManager[TextIO]:
        if kind_of(real.name) not in BINARY:
            return open_text(here, real)
        name = here.name(real)
        reading = self.knowledge.text_of(self.run.user, self.run.agent.id, entry, name, waits)
        try:
            text = asyncio.run_coroutine_threadsafe(reading, self.loop).result(SEARCH_SECONDS)
        except Unreadable as error:
            raise ToolError(f"{name}: {error}") from None
        return io.StringIO(text)

    def _uploaded(self, path: str) -> TextIO:
        reading = self.run.database.read(store.get, self.run.user, self.run.agent.id, path)
        row = asyncio.run_coroutine_threadsafe(reading, self.loop).result(SEARCH_SECONDS)
        return io.StringIO(row.content, newline=None)


def _plain(path: str) -> str:
    return "/".join(part for part in path.split("/") if part not in ("", "."))


def _in(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


Reader = Annotated[FileReader, ToolContext]


@tool(effect="read")
def list_context_files(reader: Reader, path: str = "") -> str:
    """List your context files.

    Args:
        path: A folder among them, to list only that.
    """
    return capped_lines((name for name, _ in reader.files(path)), "[no files]")


@tool(effect="read")
def search_context_files(reader: Reader, pattern: str, path: str = "") -> str:
    """Search the text of your context files. Each match is given as path:line:text.

    Args:
        pattern: A regular expression, such as `refund|return`. Case is ignored.
        path: A file or folder among them, to search only that.
    """
    expression = compile_pattern(f"(?i){pattern}")

    def matches() -> Iterator[str]:
        for name, opened in reader.files(path):
            with (
                contextlib.suppress(ToolError, PermissionError, FileNotFoundError),
                opened() as file,
            ):
                yield from matching_lines(file, name, expression, reader.deadline)

    return capped_lines(matches(), "[no line matches]")


@tool(effect="read")
def read_context_file(
    reader: Reader, path: str, offset: NonNegativeInt = 1, limit: PositiveInt | None = None
) -> str:
    """Read one of your context files.

    Args:
        offset: The first line to read, counting from 1.
        limit: How many lines to read.
    """
    with reader.open(path) as file:
        return excerpt(file, offset, limit)


READING_TOOLS = [
    replace(each, source="feature", plumbing=True, for_helpers=False)
    for each in (
        list_context_files.tool,
        search_context_files.tool,
        replace(read_context_file.tool, reads_files=True),
    )
]
SEARCH_KNOWLEDGE = Tool(
    "search_knowledge",
    "Search your documents, and get the passages that match best. Use it before you answer a "
    "question that they may cover. If it finds nothing, try other words, in the language of the "
    "documents.",
    fields(query={"type": "string", "minLength": 1, "maxLength": MAX_QUERY}),
    effect="read",
    source="feature",
    plumbing=True,
)
TOOLS = [*READING_TOOLS, SEARCH_KNOWLEDGE]
