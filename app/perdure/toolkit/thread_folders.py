"""The folder that belongs to a thread, and goes with it."""

import asyncio
import logging
import os
import shutil
from contextlib import suppress
from pathlib import Path

from perdure.core.settings import Settings
from perdure.core.values import digest, dumps
from perdure.project.catalog import Project
from perdure.run.facts import Facts
from perdure.run.inheritance import WORKSPACE
from perdure.store.rows import ThreadRow

logger = logging.getLogger("perdure")


def name_of(thread: ThreadRow) -> str:
    return f"{thread.key}-{thread.created_at}"  # A key alone can come again in a new database.


def workspace_name(run: Facts) -> str:
    """A folder in `workspace_dir`: its caller's, or else its own thread's."""
    if callers := WORKSPACE.get(run):
        return callers
    if run.replica.durable:
        return name_of(run.thread)
    # Each process has a database in memory, whose first threads have the same keys.
    return f"{name_of(run.thread)}-{digest(dumps([run.user.tenant, run.user.id, run.thread_id]))}"


def remove_tree(folder: Path) -> None:
    """Commands leave folders that cannot be written to, as Go's cache and many archives do."""
    try:
        shutil.rmtree(folder)
    except PermissionError:
        folder.chmod(0o700)
        for _, names, _, descriptor in os.fwalk(folder):
            for name in names:
                with suppress(NotImplementedError, ValueError):  # It is a link.
                    os.chmod(name, 0o700, dir_fd=descriptor, follow_symlinks=False)
        shutil.rmtree(folder)


class ThreadFolders:
    def __init__(self, project: Project, settings: Settings) -> None:
        self._parent = project.root / settings.workspace_dir

    def path_of(self, thread: ThreadRow) -> Path:
        return self._parent / name_of(thread)

    async def remove(self, thread: ThreadRow) -> None:
        folder = self.path_of(thread)
        try:
            await asyncio.to_thread(remove_tree, folder)
        except FileNotFoundError:
            pass
        except OSError as error:
            logger.warning("The workspace %s could not be removed: %s", folder, error.strerror)
