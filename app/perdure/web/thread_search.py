"""A page of the threads that have some words."""

import time
from collections.abc import Callable, Sequence

import sqlalchemy as sa

from perdure.store import thread_search
from perdure.store.database import Database
from perdure.store.paging import Page, Paging
from perdure.store.rows import ThreadRow

SECONDS = 2.0  # After this, a page ends short, with a cursor from which to search on.
AT_ONCE = 100

ListThreads = Callable[[sa.Connection, Paging], Page[ThreadRow]]


async def search(
    database: Database, listing: ListThreads, paging: Paging, words: Sequence[str]
) -> Page[ThreadRow]:
    """In short reads, so that one search holds up no other request."""
    found: list[ThreadRow] = []
    cursor, deadline = paging.cursor, time.monotonic() + SECONDS
    while True:
        page = await database.read(listing, Paging(cursor, AT_ONCE))
        for row in await database.read(thread_search.likely, page.rows, words):
            if await database.read(thread_search.has_all, row, words):
                found.append(row)
            is_last = row is page.rows[-1] and page.next_cursor is None
            if not is_last and (len(found) == paging.limit or time.monotonic() > deadline):
                return Page(found, f"{row.updated_at}-{row.key}")
        if (cursor := page.next_cursor) is None or time.monotonic() > deadline:
            return Page(found, cursor)
