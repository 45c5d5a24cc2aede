"""Finding files by a glob and lines by a regular expression, within a deadline."""

import contextlib
import stat
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TextIO

import regex

from perdure.core.errors import ToolError
from perdure.toolkit.text_files import read_lines
from perdure.toolkit.workspace import Workspace

SEARCH_SECONDS = 20
MAX_PATTERN = 1000
MAX_REPEATS = 100_000
MAX_ALTERNATIVES = 64
SHOWN_OF_A_LINE = 400
# Entered only when a path or a pattern names them.
SKIPPED_FOLDERS = frozenset({".git", ".hg", ".venv", "node_modules", "__pycache__"})


def matching_lines(
    file: TextIO, name: str, expression: regex.Pattern[str], deadline: float
) -> Iterator[str]:
    for number, line in enumerate(read_lines(file), 1):
        line = line.rstrip("\n")
        if found := expression.search(line, timeout=_left(deadline), concurrent=True):
            at = max(0, found.start() - SHOWN_OF_A_LINE // 2)
            yield f"{name}:{number}:{line[at : at + SHOWN_OF_A_LINE]}"


def compile_pattern(pattern: str) -> regex.Pattern[str]:
    # Compiling unrolls counted repeats, so nested ones take memory by their product.
    repeats = 1
    for count in regex.findall(r"\{(\d+)", pattern[:MAX_PATTERN]):
        repeats *= max(1, int(count))
    if len(pattern) > MAX_PATTERN or repeats > MAX_REPEATS:
        raise ToolError("The pattern is too long, or its counted repeats are too large.")
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ToolError(f"The pattern is not a regular expression: {error}.") from None


def _left(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


def matching(here: Workspace, start: Path, pattern: str, deadline: float) -> Iterator[Path]:
    """The files below `start` that match, by name. A folder is entered only if it may hold one."""
    if len(pattern) > MAX_PATTERN or pattern.startswith("/") or ".." in Path(pattern).parts:
        raise ToolError("A pattern is short and relative, with no `..`. Give the folder as `path`.")
    patterns = {Path(alternative).parts for alternative in _alternatives(pattern)}
    stack = [(iter(here.entries(start)), patterns)]
    while stack:
        _left(deadline)
        entries, patterns = stack[-1]
        if (entry := next(entries, None)) is None:
            stack.pop()
            continue
        real, status = entry
        rests = {rest for parts in patterns for rest in _after(real.name, parts)}
        if stat.S_ISREG(status.st_mode) and rests & {(), ("**",)}:
            yield real
        elif stat.S_ISDIR(status.st_mode) and any(rests):
            with contextlib.suppress(PermissionError, FileNotFoundError):
                stack.append((iter(here.entries(real)), rests))


def _after(name: str, parts: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """What is left of a pattern once it has taken this name, in each way that it can."""
    for index, part in enumerate(parts):
        if part != "**":
            if part == name or (fnmatchcase(name, part) and name not in SKIPPED_FOLDERS):
                if parts[index + 1 :] != ("**",):
                    yield parts[index + 1 :]
                else:  # `a/**` is what is below `a`, and not a file named `a`.
                    yield ("**", "*")
            return
        if name not in SKIPPED_FOLDERS:
            yield parts[index:]


def _alternatives(pattern: str) -> list[str]:
    """`*.{a,b}` is `*.a` and `*.b`."""
    patterns = [""]
    for index, piece in enumerate(regex.split(r"\{([^{}]*,[^{}]*)\}", pattern)):
        choices = piece.split(",") if index % 2 else [piece]
        patterns = [start + choice for start in patterns for choice in choices]
        if len(patterns) > MAX_ALTERNATIVES:
            raise ToolError(f"A pattern's braces give at most {MAX_ALTERNATIVES} alternatives.")
    return patterns
