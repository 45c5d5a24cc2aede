"""The tools that look through many files. Their docstrings are written for the model."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

from perdure.core.errors import ToolError
from perdure.core.function_tool import tool
from perdure.toolkit.output import MAX_CHARACTERS, capped, capped_lines
from perdure.toolkit.searching import SEARCH_SECONDS, compile_pattern, matching, matching_lines
from perdure.toolkit.text_files import open_text
from perdure.toolkit.workspace import Here


@tool(effect="read")
def glob(here: Here, pattern: str, path: str = ".") -> str:
    """Find files by name.

    Args:
        pattern: Such as `*.md` or `src/**/*.{py,js}`. Only `**` reaches into folders.
        path: The folder to start from.
    """
    found = matching(here, here.resolve(path), pattern, time.monotonic() + SEARCH_SECONDS)
    return capped_lines(map(here.name, found), "[no file matches]")


@tool(effect="read")
def grep(here: Here, pattern: str, path: str = ".") -> str:
    """Search the text of files. Each match is given as path:line:text.

    Args:
        pattern: A regular expression. Start it with (?i) to ignore case.
        path: A file, or a folder to search with all below it.
    """
    expression, start = compile_pattern(pattern), here.resolve(path)
    deadline = time.monotonic() + SEARCH_SECONDS

    def matches(real: Path) -> Iterator[str]:
        with open_text(here, real) as file:
            yield from matching_lines(file, here.name(real), expression, deadline)

    def everywhere() -> Iterator[str]:
        for real in matching(here, start, "**", deadline):
            with contextlib.suppress(ToolError, PermissionError, FileNotFoundError):
                yield from matches(real)

    return capped_lines(matches(start) if start.is_file() else everywhere(), "[no line matches]")


@tool(effect="read")
def read_many_files(here: Here, paths: list[str] | None = None, pattern: str | None = None) -> str:
    """Read several text files at once.

    Args:
        pattern: A glob such as `docs/**/*.md`, in place of `paths` or beside them.
    """
    if not paths and not pattern:
        raise ToolError("Give `paths` or `pattern`.")

    def named() -> Iterator[Path]:
        yield from map(here.resolve, paths or [])
        if pattern:
            yield from matching(here, here.folder, pattern, time.monotonic() + SEARCH_SECONDS)

    sections: dict[Path, str] = {}
    size = 0
    for real in (real for real in named() if real not in sections):
        try:
            with open_text(here, real) as file:
                text = file.read(MAX_CHARACTERS)
        except (ToolError, OSError) as error:
            text = f"[not read: {error.strerror if isinstance(error, OSError) else error}]"
        sections[real] = f"==> {here.name(real)} <==\n{text}"
        if (size := size + len(sections[real])) > MAX_CHARACTERS:
            break
    return capped("\n".join(sections.values())) or "[no file matches]"
