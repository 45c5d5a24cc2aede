"""Whole threads: their attachments, and deleting them."""

import base64
import binascii

import sqlalchemy as sa

from perdure.cluster.runs import Runs
from perdure.core.errors import Conflict, InvalidRequest, NotFound
from perdure.core.identity import User
from perdure.run.unstarted import RunOnThread, delete_thread
from perdure.store import audit, messages, threads, waits
from perdure.store.database import Database
from perdure.store.rows import ThreadRow
from perdure.toolkit.thread_folders import ThreadFolders


def attachment(db: sa.Connection, thread_key: int, seq: int, index: int) -> tuple[bytes, str]:
    """The bytes of a part of a message, and their media type."""
    shown = [
        m for m in map(messages.from_row, messages.branch(db, thread_key, seq, 1)) if not m.hidden
    ]
    parts = shown[0].content[index : index + 1] if shown else ""
    source = parts[0].get("source", {}) if isinstance(parts, list) and parts else {}
    if source.get("type") != "data":
        raise NotFound("There is no such attachment.", code="attachment_not_found")
    try:
        return base64.b64decode(source["value"]), source["mimeType"]
    except (binascii.Error, ValueError):
        raise InvalidRequest("This attachment was not sent in base64.") from None


class ThreadDeleter:
    def __init__(self, database: Database, runs: Runs, folders: ThreadFolders) -> None:
        self._database, self._runs, self._folders = database, runs, folders

    async def delete(self, user: User, thread_id: str) -> None:
        thread, live = await self._database.write(_delete, user, thread_id)
        if live:
            await self._runs.deleted(live)
        await self._folders.remove(thread)


def _delete(db: sa.Connection, user: User, thread_id: str) -> tuple[ThreadRow, list[RunOnThread]]:
    thread = threads.get(db, user, thread_id, "own")
    if thread.parent is not None and (
        thread.waiting or waits.find(db, waits.is_open, id=thread.id)
    ):
        # Its caller would wait for ever, or begin its task again.
        message = "This delegate's caller waits for it. Cancel that run, or delete its thread."
        raise Conflict(message, code="delegate_thread")
    live = delete_thread(db, thread, user)
    audit.record(db, user, "thread.delete", thread_id, owner=thread.owner)
    return thread, live
