"""The folder in which the built-in tools work, and the scope of their paths."""

import contextlib
import os
import secrets
import stat
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, BinaryIO

from perdure.core.errors import ToolError
from perdure.core.host import Environ, Host
from perdure.core.identity import LOCAL_USER
from perdure.core.settings import Settings
from perdure.core.tools import ToolContext
from perdure.core.values import Json
from perdure.project.catalog import Project
from perdure.run import inheritance
from perdure.run.run import Run
from perdure.toolkit.execution import workspaces_folder
from perdure.toolkit.execution.job import WORKSPACE_MOUNT
from perdure.toolkit.execution.server_files import SECRET_NAME, ServerFiles, python_folders
from perdure.toolkit.patterns import Patterns, Subject
from perdure.toolkit.thread_folders import workspace_name

MAX_PATH = 4096
NO_PATTERNS = Patterns(())
NO_LINKS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK  # Opening a pipe must not wait either.


@dataclass(frozen=True)
class Workspace:
    folder: Path  # Resolved, like `project`. It is made when something is first written.
    project: Path
    settings: Settings
    denied: Patterns = NO_PATTERNS  # For what a call reaches that its arguments do not name.
    environ: Mapping[str, str] = field(default_factory=dict)  # It may name a file of secrets.
    url_scopes: Sequence[Patterns] = ()

    def check_allowed(self, tool: str, subject: Subject) -> None:
        if pattern := self.denied.denying([tool], [subject]):
            raise ToolError(f"The agent's `permissions` deny {subject.text}, by `{pattern}`.")
        if subject.kind == "url" and not all(s.allow([tool], [subject]) for s in self.url_scopes):
            raise ToolError(f"{subject.text} is outside the project's `url_scope.allow`.")

    def resolve(self, path: str) -> Path:
        """Where a path really leads. Raises ToolError if that is out of scope."""
        if "\0" in path or len(path) > MAX_PATH:
            raise ToolError(f"A path holds no NUL and at most {MAX_PATH} characters.")
        given = Path(path)
        if self.settings.sandbox_url and given.is_relative_to(WORKSPACE_MOUNT):
            given = given.relative_to(WORKSPACE_MOUNT)
        real = Path(os.path.realpath(self.folder / given))
        if not real.is_relative_to(self.folder):
            raise ToolError(f"{path} is outside the workspace. Give a path inside it.")
        if self.is_private(real):
            raise ToolError(f"{path} is out of scope: it holds secrets, or defines the agents.")
        return real

    def named_in(self, arguments: Json) -> list[Path]:
        """Where a file tool's `path` and `paths` lead."""
        paths = [arguments.get("path"), *(arguments.get("paths") or ())]
        return [self.resolve(path) for path in paths if path is not None]

    def is_private(self, real: Path) -> bool:
        inside = real.is_relative_to(self.folder)  # The workspace may itself be in `.perdure/`.
        parts = real.parts[len(self.folder.parts) :] if inside else real.parts
        if any(SECRET_NAME.fullmatch(part) for part in parts):
            return True
        return _prefix(real).startswith(self._private_prefixes)

    @cached_property
    def _private_prefixes(self) -> tuple[str, ...]:
        server = ServerFiles(self.project, self.settings, self.environ)
        workspaces = workspaces_folder(self.settings, self.project)
        named = [*server.definitions(), *server.secrets(), workspaces]
        places = [Path(os.path.realpath(path)) for path in named]
        # A person who starts the terminal in `skills/` has not put that folder in scope.
        if self.folder.parent == workspaces:
            places = [place for place in places if place not in self.folder.parents]
        return tuple(map(_prefix, places))

    def _check_changeable(self, real: Path) -> None:
        for python in python_folders():
            if self.folder in python.parents and _prefix(real).startswith(_prefix(python)):
                raise ToolError(f"{self.name(real)} is read-only: Perdure runs on that Python.")

    def name(self, real: Path) -> str:
        """The path as the model is shown it."""
        return os.fsencode(real.relative_to(self.folder)).decode(errors="replace")

    @contextlib.contextmanager
    def open(self, real: Path) -> Iterator[BinaryIO]:
        self.check_allowed("read_file", Subject("path", self.name(real)))
        with self._parent(real) as parent:
            descriptor = os.open(real.name, NO_LINKS, dir_fd=parent)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise ToolError(f"{self.name(real)} is not a file.")
        with open(descriptor, "rb") as file:
            yield file

    def write(self, real: Path, content: bytes) -> None:
        """A reader, or a crash, finds the old content or the new and never a part."""
        self._check_changeable(real)
        draft = f".{secrets.token_hex(8)}.tmp"
        with self._parent(real, create=True) as parent:
            created = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=parent)
            try:
                with open(created, "wb") as file:
                    with contextlib.suppress(FileNotFoundError):
                        os.fchmod(created, os.lstat(real.name, dir_fd=parent).st_mode & 0o777)
                    file.write(content)
                    file.flush()
                    os.fsync(created)
                os.replace(draft, real.name, src_dir_fd=parent, dst_dir_fd=parent)
            except OSError:
                os.unlink(draft, dir_fd=parent)
                raise

    def delete(self, entry: Path) -> None:
        self._check_changeable(entry)
        with self._parent(entry) as parent:
            is_folder = stat.S_ISDIR(os.lstat(entry.name, dir_fd=parent).st_mode)
            (os.rmdir if is_folder else os.unlink)(entry.name, dir_fd=parent)

    def entries(self, real: Path) -> list[tuple[Path, os.stat_result]]:
        """What a folder holds that is in scope, by name. Links are not followed."""
        if real == self.folder and not real.exists():
            return []
        with self._descend(real) as folder, os.scandir(folder) as found:
            named = [(real / entry.name, entry.stat(follow_symlinks=False)) for entry in found]
        return sorted(entry for entry in named if not self.is_private(entry[0]))

    def _parent(self, real: Path, create: bool = False) -> contextlib.AbstractContextManager[int]:
        if real == self.folder:
            raise ToolError("That is the workspace itself. Give the path of a file.")
        return self._descend(real.parent, create)

    @contextlib.contextmanager
    def _descend(self, real: Path, create: bool = False) -> Iterator[int]:
        """Open a folder a step at a time, since a job can swap one for a link after `resolve`."""
        if create:
            self.folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            for part in real.relative_to(self.folder).parts:
                if create:
                    with contextlib.suppress(FileExistsError):
                        os.mkdir(part, dir_fd=descriptor)
                deeper = os.open(part, NO_LINKS | os.O_DIRECTORY, dir_fd=descriptor)
                os.close(descriptor)
                descriptor = deeper
            yield descriptor
        finally:
            os.close(descriptor)


class Workspaces:
    def __init__(self, project: Project, settings: Settings, environ: Environ, host: Host) -> None:
        self._root, self._settings, self._environ = project.root, settings, environ
        self._terminal_folder = host.terminal_folder

    def of(self, run: Run) -> Workspace:
        folder = workspaces_folder(self._settings, self._root) / workspace_name(run)
        if self._terminal_folder and run.user == LOCAL_USER:
            folder = self._terminal_folder
        denied = Patterns(inheritance.denied(run)).with_globs
        root = self._root.resolve()
        scopes = [Patterns(scope) for scope in run.project.restrictions.url_scopes]
        return Workspace(folder.resolve(), root, run.settings, denied, self._environ, scopes)


def _prefix(path: Path) -> str:
    return f"{path}/".casefold()  # Some filesystems ignore case.


# A tool's parameter of this type gets the run's workspace, and the model does not see it.
Here = Annotated[Workspace, ToolContext]
