"""Whole threads: describing and deleting them."""

import base64
import binascii

import sqlalchemy as sa

from perdure.cluster.runtime import Runtime
from perdure.core.errors import InvalidRequest, NotFound
from perdure.core.identity import User
from perdure.core.values import Json, iso_time
from perdure.run.unstarted import RunOnThread, unfinished_under
from perdure.store import audit, messages, threads
from perdure.store.rows import ThreadRow
from perdure.store.tables import Row
from perdure.toolkit import workspaces


def describe(thread: ThreadRow) -> Json:
    return {
        "id": thread.id,
        "agent": thread.agent,
        "title": thread.title,
        "user": thread.owner,
        "pinnedVersion": thread.pinned and str(thread.pinned),
        "waiting": bool(thread.waiting),
        "createdAt": iso_time(thread.created_at),
        "updatedAt": iso_time(thread.updated_at),
    }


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


async def delete(runtime: Runtime, user: User, thread_id: str) -> None:
    def remove(db: sa.Connection) -> tuple[Row, list[RunOnThread]]:
        thread = threads.get(db, user, thread_id, "own")
        live = unfinished_under(db, thread)
        threads.delete(db, thread.key)
        audit.record(db, user, "thread.delete", thread_id, owner=thread.owner)
        return thread, live

    thread, live = await runtime.database.write(remove)
    if live:
        await runtime.deleted(live)
    await workspaces.remove(runtime, thread)
