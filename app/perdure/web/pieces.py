"""Events that may be of any size, read as they are sent, so that a reader holds only a piece."""

import json
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import NamedTuple, TypeVar

import sqlalchemy as sa

from perdure.core.values import dumps
from perdure.run import events
from perdure.store import log, sizes
from perdure.store.database import Database
from perdure.store.log import Entry, LongEntry
from perdure.web.views import history

PIECE = 256 << 10  # Characters.
MOST_PIECES = 16  # Reading a piece costs about as much as reading the whole.


class PiecedEntry(NamedTuple):
    seq: int
    type: str
    body: AsyncIterator[bytes]


class Frame(NamedTuple):
    """An event of a stream that spans runs, in which a `seq` would not do as an id."""

    id: str
    type: str
    body: str | AsyncIterator[bytes]


Sendable = Entry | PiecedEntry | Frame
S = TypeVar("S", bound=Sendable)


class Deleted(Exception):
    """An event was deleted while it was being sent."""


async def whole(entry: Entry | PiecedEntry) -> Entry:
    if isinstance(entry, Entry):
        return entry
    return Entry(entry.seq, entry.type, b"".join([piece async for piece in entry.body]).decode())


def logged(database: Database, run_key: int, entry: LongEntry) -> PiecedEntry:
    read = partial(log.piece, run_key=run_key, seq=entry.seq)
    return PiecedEntry(entry.seq, entry.type, _pieces(database, read, entry.size))


def snapshot(
    database: Database, thread_key: int, url: str | None, entry: Entry | PiecedEntry
) -> PiecedEntry:
    """The log holds only where a snapshot's branch ends. This fills in its messages."""

    async def body() -> AsyncIterator[bytes]:
        event = json.loads((await whole(entry)).body)
        pages = await database.read(sizes.branch_pages, thread_key, event.pop("head"))
        extra, comma = event.pop("extra"), b""
        yield f'{dumps(event)[:-1]},"messages":['.encode()
        for last, count, size in pages:
            before = comma
            read = partial(_listed, thread_key=thread_key, url=url, last=last, count=count)
            async for piece in _pieces(database, read, size):
                yield before + piece
                before, comma = b"", b","
        yield (comma if extra else b"") + f"{dumps(extra)[1:]}}}".encode()

    return PiecedEntry(entry.seq, entry.type, body())


def _listed(
    db: sa.Connection,
    thread_key: int,
    url: str | None,
    last: int,
    count: int,
    start: int,
    length: int,
) -> str | None:
    """Part of a page of messages as a JSON array, without its brackets."""
    if not (page := history(db, thread_key, last, count)):
        return None
    listed = dumps(events.to_agui(page, url))
    return listed[1 + start : min(1 + start + length, len(listed) - 1)]


async def _pieces(
    database: Database, read: Callable[..., str | None], size: int
) -> AsyncIterator[bytes]:
    start, length, more = 0, max(PIECE, size // MOST_PIECES + 1), True
    while more:
        if (text := await database.read(read, start=start, length=length)) is None:
            raise Deleted
        start, more, piece = start + length, len(text) == length, text.encode()
        del text  # It can be four times the size.
        if piece:
            yield piece
