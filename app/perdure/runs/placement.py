"""Where a request's messages belong in a thread's tree, and which of them are new."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import sqlalchemy as sa

from perdure.core.messages import Message
from perdure.store import messages
from perdure.store.tables import Row

RECENT = 8


@dataclass(frozen=True, slots=True)
class Placement:
    anchor: int  # The stored message from which the new ones hang.
    new: Sequence[Message]
    deciding: Sequence[Message]  # The end of the request, which would be placed the same way.

    @property
    def has_user_message(self) -> bool:
        return any(message.role == "user" for message in self.new)


def place(db: sa.Connection, thread: Row, incoming: Sequence[Message]) -> Placement:
    if thread.size == 0:
        return Placement(0, _distinct(incoming), incoming)
    # Clients resend everything. If the lineage fits, nothing before the last few was edited.
    skipped = max(len(incoming) - RECENT, 0)
    stored = _stored(db, thread, incoming[skipped:])
    if skipped and not _lineage_fits(incoming, skipped, stored):
        skipped, stored = 0, _stored(db, thread, incoming)

    named: Row | None = None
    anchor, start = thread.head, skipped
    for index in range(skipped, len(incoming)):
        if not (versions := stored.get(incoming[index].id)):
            continue
        start, named = index, _same(incoming[index], versions)
        if named is None:  # An edit, which stands beside the original.
            new = [incoming[index], *_acceptable(thread, -1, incoming[index:], stored)]
            return Placement(versions[-1].parent, new, incoming[index:])
    if named is not None:
        anchor = named.seq if named.digest else messages.end_of_turn(db, thread.key, named)
    return Placement(
        anchor, _acceptable(thread, anchor, incoming[start:], stored), incoming[start:]
    )


def _stored(db: sa.Connection, thread: Row, incoming: Sequence[Message]) -> dict[str, list[Row]]:
    by_id = defaultdict(list)
    for row in messages.named(db, thread.key, [message.id for message in incoming]):
        by_id[row.id].append(row)
    return by_id


def _same(message: Message, versions: list[Row]) -> Row | None:
    if message.role != "user" or not versions[-1].digest:
        return versions[-1]
    digest = messages.text_digest(message)
    return next((row for row in versions if row.digest == digest), None)


def _lineage_fits(incoming: Sequence[Message], skipped: int, stored: dict[str, list[Row]]) -> bool:
    lineage = reduce(messages.lineage_after, incoming[:skipped], "")
    for message in incoming[skipped:]:
        lineage = messages.lineage_after(lineage, message)
        if any(row.lineage == lineage for row in stored.get(message.id, ())):
            return True
    return False


def _acceptable(
    thread: Row, anchor: int, incoming: Sequence[Message], stored: dict[str, list[Row]]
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
