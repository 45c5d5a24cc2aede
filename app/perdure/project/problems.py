"""What is wrong with a project's files, and where."""

import difflib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Level = Literal["error", "warning"]


@dataclass(frozen=True, slots=True)
class Problem:
    """After an error the thing is not loaded; after a warning it is."""

    file: str
    line: int
    level: Level
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.level}: {self.message}"


class FileError(Exception):
    """A file cannot be read any further."""

    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.message = message
        self.line = line


class Report:
    """Collects the problems of one project."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.problems: list[Problem] = []

    def name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def error(self, path: Path, message: str, line: int = 1) -> None:
        self.problems.append(Problem(self.name(path), line, "error", message))

    def warn(self, path: Path, message: str, line: int = 1) -> None:
        self.problems.append(Problem(self.name(path), line, "warning", message))


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The end of a sentence that says `word` is unknown."""
    close = difflib.get_close_matches(word[:100], known, n=1, cutoff=0.75)
    return f"; did you mean {close[0]!r}?" if close else "."
