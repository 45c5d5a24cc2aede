"""Adding and removing context files, and which folders may be linked."""

import asyncio
import math
import os
import time
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from perdure.core.chores import Chores
from perdure.core.errors import Forbidden, InvalidRequest, NotFound, TooLarge
from perdure.core.host import Environ
from perdure.core.identity import User
from perdure.core.settings import MIB, Settings
from perdure.features.context_files import store
from perdure.features.context_files.reading.converter import Converter
from perdure.features.context_files.reading.kinds import BINARY, MAX_BYTES, kind_of
from perdure.features.context_files.reading.sections import Unreadable
from perdure.features.context_files.store import Entry
from perdure.project.catalog import Project
from perdure.store.database import Database
from perdure.toolkit.workspace import Workspace

MAX_FILE_BYTES = 4 * MIB  # Of one that is text.
MAX_PATH = 200
STALE_SECONDS = 1  # How late another replica may learn of an agent's first file.


class ContextFiles:
    def __init__(
        self,
        project: Project,
        settings: Settings,
        database: Database,
        environ: Environ,
        chores: Chores,
    ) -> None:
        self._root, self._settings = project.root, settings
        self._database, self._environ = database, environ
        self._converter = Converter()  # Its own, so that an upload never waits for a folder.
        chores.closing.push_async_callback(self._converter.aclose)
        self._reset_cache()

    def _reset_cache(self) -> None:
        # Most agents have no files, and their runs should not pay a query each to learn that.
        self._without: set[tuple[str, str]] = set()
        self._until = time.monotonic() + (STALE_SECONDS if self._database.shared else math.inf)

    async def for_run(self, user: User, agent: str) -> Sequence[Entry]:
        if time.monotonic() > self._until:
            self._reset_cache()
        without = self._without  # An upload during the query replaces the set.
        if (user.tenant, agent) in without:
            return ()
        if not (entries := await self._database.read(store.entries, user, agent)):
            without.add((user.tenant, agent))
        return entries

    async def upload(self, user: User, agent: str, path: str, data: bytes) -> Entry:
        """It is read at once, so that one which cannot be read is refused with its cause."""
        _check_path(path)
        kind = kind_of(path)
        if len(data) > (most := MAX_BYTES if kind in BINARY else MAX_FILE_BYTES):
            raise TooLarge(f"{path}: A file of this kind has at most {most // MIB} MiB. Split it.")
        try:
            converted = await self._converter.convert(kind, data)
        except Unreadable as error:
            raise InvalidRequest(f"{path}: {error}") from None
        try:
            return await self._database.write(store.upload, user, agent, path, data, converted)
        finally:
            self._reset_cache()

    async def link(self, user: User, agent: str, path: str, folder: str) -> Entry:
        if not user.admin:
            raise Forbidden("Only an admin can link a folder.")
        await asyncio.to_thread(self.linked, user, folder)
        _check_path(path)
        try:
            return await self._database.write(store.link, user, agent, path, folder)
        finally:
            self._reset_cache()

    def is_confined(self, user: User) -> bool:
        """A tenant's admin is not the server's operator."""
        return self._settings.sign_in_is_on(user)

    def of_project(self, folder: str) -> Workspace:
        root = self._root.resolve()
        real = Path(os.path.realpath(root / folder))
        if not os.path.isdir(real) or self._is_private(real):
            raise NotFound(f"The project has no folder {folder!r} that may be read.")
        return Workspace(real, root, self._settings, environ=self._environ)

    def _is_private(self, real: Path) -> bool:
        root, everything = self._root.resolve(), Path(real.anchor)
        return Workspace(everything, root, self._settings, environ=self._environ).is_private(real)

    def linked(self, user: User, folder: str) -> Workspace:
        """Checked at each use, since the settings and the disk can change."""
        root, settings = self._root.resolve(), self._settings
        try:
            real = (root / folder).resolve()
            is_folder = real.is_dir()
        except (OSError, ValueError, RuntimeError):
            real, is_folder = root, False
        if self.is_confined(user):
            tenant = user.tenant
            own = quote(tenant, safe="@") if tenant.strip(".") else f"%{tenant}"  # Never `..`.
            allowed = (root / each.replace("{tenant}", own) for each in settings.context_dirs)
            if not any(real.is_relative_to(each.resolve()) for each in allowed):
                raise Forbidden(f"folder: {folder!r} is not in the server's `context_dirs`.")
        if self._is_private(real):
            raise Forbidden(f"folder: {folder!r} holds secrets or workspaces, or defines agents.")
        if not is_folder:
            raise InvalidRequest(f"folder: the server has no folder {folder!r}.")
        return Workspace(real, root, settings, environ=self._environ)


def _check_path(path: str) -> None:
    if len(path) > MAX_PATH or not path.isprintable() or {"", ".", ".."} & {*path.split("/")}:
        rule = f"up to {MAX_PATH} printable characters, with no empty, `.` or `..` part"
        raise InvalidRequest(f"path: must be like `guides/refunds.md`: {rule}.")
