"""`tool:glob` patterns. Where there is doubt, `deny` matches and `allow` does not."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Literal

from yarl import URL

from perdure.core.denials import meanings
from perdure.core.tool_aliases import BUILTIN_ALIASES
from perdure.toolkit.shell import commands_in, is_plain

Kind = Literal["command", "path", "url", "text"]


@dataclass(frozen=True, slots=True)
class Subject:
    """What a call acts on."""

    kind: Kind
    text: str  # A path is resolved, and relative to the workspace.


class Patterns:
    def __init__(self, written: Iterable[str]) -> None:
        self._patterns = []
        for pattern in written:
            tool, _, glob = (part.strip() for part in pattern.partition(":"))
            self._patterns.append((pattern, BUILTIN_ALIASES.get(tool, tool), glob or "*"))

    @property
    def with_globs(self) -> "Patterns":
        """Those that are about a place, and so hold for other tools that reach it."""
        return Patterns(written for written, _, _ in self._patterns if ":" in written)

    def denying(self, names: Iterable[str], subjects: Iterable[Subject]) -> str | None:
        """The first pattern that matches any form of any subject."""
        patterns = self._for(names, meanings)
        for written, glob in patterns:
            if glob == "*":
                return written
        for subject in subjects if patterns else ():
            for form in _forms(subject):
                for written, glob in patterns:
                    if _matches(subject.kind, form.casefold(), glob.casefold()):
                        return written
        return None

    def allow(self, names: Iterable[str], subjects: list[Subject]) -> bool:
        """Whether every subject has a pattern that admits it."""
        globs = [glob for _, glob in self._for(names, lambda tool: [tool])]
        if "*" in globs:
            return True
        admitted = (any(_admits(glob, subject) for glob in globs) for subject in subjects)
        return bool(subjects) and all(admitted)

    def _for(
        self, names: Iterable[str], read: Callable[[str], Iterable[str]]
    ) -> list[tuple[str, str]]:
        names = tuple(names)
        return [
            (written, glob)
            for written, tool, glob in self._patterns
            if any(fnmatchcase(name, meant) for meant in read(tool) for name in names)
        ]


def _forms(subject: Subject) -> Iterator[str]:
    yield subject.text
    if subject.kind == "command":
        yield from map(" ".join, commands_in(subject.text))
    elif subject.kind == "path":
        for path in [subject.text, *map(str, PurePosixPath(subject.text).parents[:-1])]:
            yield from (path, f"/{path}")  # So that `*/secrets/*` matches at the top too.
    elif subject.kind == "url":
        yield _normal(subject.text)


def _admits(glob: str, subject: Subject) -> bool:
    text = subject.text.strip() if subject.kind == "command" else subject.text
    if subject.kind == "command" and not is_plain(text):
        return text == glob
    if subject.kind == "url":  # A `*` in the host must not reach into the path.
        text = _normal(text)
        if not fnmatchcase("/".join(text.split("/")[:3]), "/".join(glob.split("/")[:3])):
            return False
    return _matches(subject.kind, text, glob)


def _matches(kind: Kind, text: str, glob: str) -> bool:
    if kind == "path":
        glob = glob.removeprefix("./").rstrip("/")
        return fnmatchcase(text, glob) or fnmatchcase(text, glob.replace("**/", ""))
    if kind == "url" and glob.count("/") == 2 and not glob.endswith("*"):
        glob += "/"
    return text == glob or fnmatchcase(text, glob)


def _normal(text: str) -> str:
    """With no `..`, needless escape, default port or trailing dot, and always with a path."""
    try:
        url = URL(text.strip())
        port = "" if url.is_default_port() else f":{url.port}"
    except ValueError:
        return text
    return f"{url.scheme}://{(url.host_subcomponent or '').rstrip('.')}{port}{url.raw_path_qs}"
