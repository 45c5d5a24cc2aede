"""Whole threads: describing, forking and deleting them."""

import base64
import binascii

import sqlalchemy as sa

from perdure.core.errors import Conflict, InvalidRequest, NotFound
from perdure.core.identity import User
from perdure.core.values import Json, iso_time
from perdure.runs import workspaces
from perdure.runs.runtime import Runtime
from perdure.store import audit, messages, runs, threads
from perdure.store.tables import Row


def describe(thread: Row) -> Json:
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


def fork(db: sa.Connection, user: User, thread_id: str, message_id: str | None, new_id: str) -> Row:
    """A new thread of this person's, with the history up to a message and its tool results."""
    source = threads.get(db, user, thread_id, "view")
    head = source.head
    if message_id is not None:
        if not (versions := messages.named(db, source.key, [message_id])):
            raise NotFound(f"The thread has no message {message_id!r}.", code="message_not_found")
        named = versions[-1]
        head = named.seq if named.digest else messages.end_of_turn(db, source.key, named)
    branch = messages.branch(db, source.key, head)
    copied = {name: getattr(source, name) for name in ("agent", "title", "state", "pinned")}
    thread = threads.create(db, user, new_id, **copied, head=len(branch), size=len(branch))
    if thread is None:
        raise Conflict(f"threadId: {new_id!r} is taken.", code="thread_id_taken")
    messages.copy(db, branch, thread.key)
    return thread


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
    def remove(db: sa.Connection) -> tuple[Row, list[int]]:
        thread = threads.get(db, user, thread_id, "own")
        live = [run.key for run in runs.line(db, thread.key)]
        threads.delete(db, thread.key)
        audit.record(db, user, "thread.delete", thread_id, owner=thread.owner)
        return thread, live

    thread, live = await runtime.database.write(remove)
    if live:
        runtime.dispatcher.nudge()
        runtime.announce(live)
    await workspaces.remove(runtime, thread)
