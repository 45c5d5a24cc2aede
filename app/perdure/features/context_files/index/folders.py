"""Which documents a folder holds now. A file is read again only when it may have changed."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from perdure.core.errors import ToolError
from perdure.features.context_files.index import store
from perdure.features.context_files.reading.kinds import MAX_BYTES, TOO_LARGE, is_document, kind_of
from perdure.features.context_files.reading.sections import Unreadable
from perdure.toolkit.searching import SKIPPED_FOLDERS
from perdure.toolkit.workspace import Workspace

MAX_FILES = 200_000
SETTLED_NS = 100_000_000  # A second write within one tick of the clock would leave the same stamp.

Stamp = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Contents:
    files: dict[str, str] = field(default_factory=dict)  # Content ids, by path.
    problems: dict[str, str] = field(default_factory=dict)  # Why the others cannot be read.


class Folder:
    """Its methods block. Paths are from the folder."""

    def __init__(self, locate: Callable[[], Workspace]) -> None:
        """`locate` raises Unreadable while the folder is missing or out of bounds."""
        self._locate = locate
        self._seen: dict[str, tuple[Stamp, str, str]] = {}  # With its content id and real path.
        self.names = 0  # How many the last scan saw, documents or not.

    def scan(self) -> Contents:
        contents, seen = Contents(), {}
        try:
            here = self._locate()
        except Unreadable as error:
            self._seen = {}
            return Contents(problems={"": str(error)})
        for path, real in self._walk(here, contents.problems):
            if len(contents.files) == MAX_FILES:
                contents.problems[""] = f"Only its first {MAX_FILES:,} files are indexed."
                break
            try:
                stamp, known = _stamp(real), self._seen.get(path)
                if not known or known[0] != stamp:
                    name = store.content_id(kind_of(path), store.fingerprint(_read(here, real)))
                    known = (stamp if time.time_ns() - stamp[0] > SETTLED_NS else ()), name, real
            except Unreadable as error:
                contents.problems[path] = str(error)
            except FileNotFoundError:
                continue
            except OSError as error:  # Its own text would show where the folder is.
                contents.problems[path] = f"{error.strerror}."
            else:
                seen[path], contents.files[path] = known, known[1]
        self._seen = seen
        return contents

    def reader(self) -> Callable[[str], bytes | None]:
        """It gives a file as it was at the last scan, or None if it has changed since."""
        try:
            here, seen = self._locate(), self._seen
        except Unreadable:
            return lambda path: None

        def read(path: str) -> bytes | None:
            try:
                _, name, real = seen[path]
                data = _read(here, real)
            except (KeyError, OSError, Unreadable):
                return None
            return data if name.endswith(store.fingerprint(data)) else None

        return read

    def has_changed(self, path: str) -> bool:
        try:
            stamp, _, real = self._seen[path]
            return _stamp(real) != stamp and bool(stamp)
        except (KeyError, OSError):
            return True

    def _walk(self, here: Workspace, problems: dict[str, str]) -> Iterator[tuple[str, str]]:
        """Each document's path, and where it really is. A link may lead only within the folder."""
        self.names = 0
        folders = [("", str(here.folder), frozenset({str(here.folder)}))]
        while folders:
            prefix, folder, above = folders.pop()
            try:
                with os.scandir(folder) as found:
                    entries = sorted(found, key=lambda entry: entry.name)
            except OSError as error:
                problems[prefix.rstrip("/")] = f"{error.strerror}."
                continue
            self.names += len(entries)
            for entry in entries:
                path = prefix + os.fsencode(entry.name).decode(errors="replace")
                real = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
                if entry.name.startswith(".") or entry.name in SKIPPED_FOLDERS or real in above:
                    continue
                if entry.is_symlink() and not Path(real).is_relative_to(here.folder):
                    problems[path] = "It is a link that leads out of the folder."
                elif (known := self._seen.get(path)) and known[2] == real and entry.is_file():
                    yield path, real  # It has passed the slower checks below.
                elif here.is_private(Path(real)):
                    continue
                elif os.path.isdir(real) if entry.is_symlink() else entry.is_dir():
                    folders.append((f"{path}/", real, above | {real}))
                elif is_document(entry.name):
                    yield path, real


def _stamp(real: str) -> Stamp:
    status = os.stat(real)
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino


def _read(here: Workspace, real: str) -> bytes:
    try:
        with here.open(Path(real)) as file:
            size = os.fstat(file.fileno()).st_size
            if size > MAX_BYTES:
                raise Unreadable(f"It is too large. {TOO_LARGE}")
            return file.read(size)
    except ToolError:
        raise Unreadable("It is not a file.") from None
