"""Where a request's messages belong in a thread's tree, and which of them are new."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import sqlalchemy as sa

from perdure.core.messages import Content, Message
from perdure.store import messages
from perdure.store.rows import MessagePlace, ThreadRow

RECENT = 8
LINK = re.compile(r"/api/threads/[^/]+/attachments/(\d+)/(\d+)$")  # As our snapshots give files.


@dataclass(frozen=True, slots=True)
class Placement:
    anchor: int  # The stored message from which the new ones hang.
    new: Sequence[Message]
    deciding: Sequence[Message]  # The end of the request, which would be placed the same way.
    is_edit: bool = False  # Whether the first new message stands beside one with its id.
    last_seen: int | None = None  # The last stored message that the request holds.

    @property
    def has_user_message(self) -> bool:
        return any(message.role == "user" for message in self.new)


def place(db: sa.Connection, thread: ThreadRow, incoming: Sequence[Message]) -> Placement:
    if thread.size == 0:
        return Placement(0, _distinct(incoming), incoming)
    # Clients resend everything. If the lineage fits, nothing before the last few was edited.
    skipped = max(len(incoming) - RECENT, 0)
    stored = _stored(db, thread, incoming[skipped:])
    if skipped and not _lineage_fits(incoming, skipped, stored):
        skipped, stored = 0, _stored(db, thread, incoming)

    named: MessagePlace | None = None
    anchor, start = thread.head, skipped
    known = [index for index in range(skipped, len(incoming)) if incoming[index].id in stored]
    for start in known:
        message, versions = incoming[start], stored[incoming[start].id]
        same = _with_same_text(message, versions)
        # Some clients drop the files of earlier turns, so only the last message's are compared.
        if message.role == "user" and versions[-1].digest and (not same or start == known[-1]):
            message = _with_linked_files(db, thread, message, versions)
            same = [
                row for row in same if _files(_content(db, thread, row)) == _files(message.content)
            ]
        # A tab that was open during an erasure still has the words, and must not bring them back.
        same = same or [row for row in versions if row.digest.startswith(messages.ERASED_DIGEST)]
        if not same:  # An edit, which stands beside the original.
            new = [message, *_acceptable(thread, -1, incoming[start:], stored)]
            return Placement(versions[-1].parent, new, incoming[start:], is_edit=True)
        named = same[-1]
    if named is not None:
        anchor = named.seq if named.digest else messages.end_of_turn(db, thread.key, named)
    new = _acceptable(thread, anchor, incoming[start:], stored)
    return Placement(anchor, new, incoming[start:], last_seen=named.seq if named else None)


def _stored(
    db: sa.Connection, thread: ThreadRow, incoming: Sequence[Message]
) -> dict[str, list[MessagePlace]]:
    by_id = defaultdict(list)
    for row in messages.named(db, thread.key, [message.id for message in incoming]):
        by_id[row.id].append(row)
    return by_id


def _with_same_text(message: Message, versions: list[MessagePlace]) -> list[MessagePlace]:
    if message.role != "user" or not versions[-1].digest:
        return versions
    digest = messages.text_digest(message)
    return [row for row in versions if row.digest.startswith(digest)]


def _content(db: sa.Connection, thread: ThreadRow, version: MessagePlace) -> Content:
    row = messages.at(db, thread.key, version.seq)
    return messages.from_row(row).content if row else ""


def _files(content: Content) -> list[str]:
    parts = content if isinstance(content, list) else ()
    return [part["source"]["value"] for part in parts if "source" in part]


def _with_linked_files(
    db: sa.Connection, thread: ThreadRow, message: Message, versions: list[MessagePlace]
) -> Message:
    """A client that was sent a link to a stored file sends the link back."""
    if isinstance(message.content, str):
        return message
    parts = list(message.content)
    for index, part in enumerate(parts):
        source = part.get("source", {})
        if source.get("type") == "url" and (link := LINK.search(source["value"])):
            version = next((row for row in versions if str(row.seq) == link[1]), versions[-1])
            content = _content(db, thread, version)
            stored = dict(enumerate(content)) if isinstance(content, list) else {}
            parts[index] = next((p for at, p in stored.items() if str(at) == link[2]), part)
    return replace(message, content=parts)


def _lineage_fits(
    incoming: Sequence[Message], skipped: int, stored: dict[str, list[MessagePlace]]
) -> bool:
    lineage = reduce(messages.lineage_after, incoming[:skipped], "")
    for message in incoming[skipped:]:
        lineage = messages.lineage_after(lineage, message)
        if any(row.lineage == lineage for row in stored.get(message.id, ())):
            return True
    return False


def _acceptable(
    thread: ThreadRow,
    anchor: int,
    incoming: Sequence[Message],
    stored: dict[str, list[MessagePlace]],
) -> list[Message]:
    """A client may add what its user says, and the results of the calls that it was given."""
    pending = set(thread.waiting["calls"]) if thread.waiting and anchor == thread.head else set()
    new = []
    for message in _distinct(incoming):
        if message.id not in stored and (message.role == "user" or message.tool_call_id in pending):
            pending.discard(message.tool_call_id)
            new.append(message)
    return new


def _distinct(incoming: Sequence[Message]) -> list[Message]:
    return list({message.id: message for message in incoming}.values())
