"""The folder that belongs to a thread, and goes with it."""

import asyncio
import logging
import shutil

from perdure.cluster.runtime import Runtime
from perdure.store.rows import ThreadRow

logger = logging.getLogger("perdure")


def name_of(thread: ThreadRow) -> str:
    return f"{thread.key}-{thread.created_at}"  # A key alone can come again in a new database.


async def remove(runtime: Runtime, thread: ThreadRow) -> None:
    folder = runtime.project.root / runtime.settings.workspace_dir / name_of(thread)
    try:
        await asyncio.to_thread(shutil.rmtree, folder)
    except FileNotFoundError:
        pass
    except OSError as error:
        logger.warning("The workspace %s could not be removed: %s", folder, error.strerror)
