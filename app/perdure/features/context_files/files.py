"""Adding and removing context files, and which folders may be linked."""

import asyncio
import math
import time
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from perdure.core.errors import Forbidden, InvalidRequest, TooLarge
from perdure.core.host import Environ
from perdure.core.identity import User
from perdure.core.settings import MIB, Settings
from perdure.features.context_files import store
from perdure.features.context_files.store import Entry
from perdure.project.catalog import Project
from perdure.store.database import Database
from perdure.toolkit.workspace import Workspace

MAX_FILE_BYTES = 4 * MIB
MAX_PATH = 200
STALE_SECONDS = 1  # How late another replica may learn of an agent's first file.


class ContextFiles:
    def __init__(
        self, project: Project, settings: Settings, database: Database, environ: Environ
    ) -> None:
        self._root, self._settings = project.root, settings
        self._database, self._environ = database, environ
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
        if len(data) > MAX_FILE_BYTES:
            raise TooLarge(f"A context file has at most {MAX_FILE_BYTES // MIB} MiB.")
        not_text = InvalidRequest("body: a context file is UTF-8 text. Convert this one first.")
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise not_text from None
        if "\0" in text:
            raise not_text
        return await self._put(user, agent, path, text, None)

    async def link(self, user: User, agent: str, path: str, folder: str) -> Entry:
        if not user.admin:
            raise Forbidden("Only an admin can link a folder.")
        await asyncio.to_thread(self.linked, user, folder)
        return await self._put(user, agent, path, None, folder)

    def linked(self, user: User, folder: str) -> Workspace:
        """Checked at each use, since the settings and the disk can change."""
        root, settings = self._root.resolve(), self._settings
        try:
            real = (root / folder).resolve()
            is_folder = real.is_dir()
        except (OSError, ValueError, RuntimeError):
            real, is_folder = root, False
        if settings.sign_in_is_on(user):  # A tenant's admin is not the server's operator.
            tenant = user.tenant
            own = quote(tenant, safe="@") if tenant.strip(".") else f"%{tenant}"  # Never `..`.
            allowed = (root / each.replace("{tenant}", own) for each in settings.context_dirs)
            if not any(real.is_relative_to(each.resolve()) for each in allowed):
                raise Forbidden(f"folder: {folder!r} is not in the server's `context_dirs`.")
        environ = self._environ
        if Workspace(Path(real.anchor), root, settings, environ=environ).is_private(real):
            raise Forbidden(f"folder: {folder!r} holds secrets or workspaces, or defines agents.")
        if not is_folder:
            raise InvalidRequest(f"folder: the server has no folder {folder!r}.")
        return Workspace(real, root, settings, environ=environ)

    async def _put(
        self, user: User, agent: str, path: str, content: str | None, folder: str | None
    ) -> Entry:
        if len(path) > MAX_PATH or not path.isprintable() or {"", ".", ".."} & {*path.split("/")}:
            rule = f"up to {MAX_PATH} printable characters, with no empty, `.` or `..` part"
            raise InvalidRequest(f"path: must be like `guides/refunds.md`: {rule}.")
        try:
            return await self._database.write(store.put, user, agent, path, content, folder)
        finally:
            self._reset_cache()
