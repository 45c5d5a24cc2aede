"""How much stored text a reader is handed at once, however much there is."""

from collections.abc import Callable
from functools import cache
from typing import Any

import sqlalchemy as sa

from perdure.store.tables import messages

PAGE_BYTES = 128 << 10


def size_in(dialect: str) -> Callable[[Any], sa.ColumnElement[int]]:
    """Postgres knows a text's bytes without reading it. SQLite counts its characters."""
    return sa.func.length if dialect == "sqlite" else sa.func.octet_length


@cache
def _branch_sizes(dialect: str) -> sa.Select[Any, Any]:
    size = size_in(dialect)(messages.c.body).label("size")
    step = sa.select(messages.c.seq, messages.c.parent, size).where(
        messages.c.thread_key == sa.bindparam("thread")
    )
    found = step.where(messages.c.seq == sa.bindparam("head")).cte("branch", recursive=True)
    found = found.union_all(step.where(messages.c.seq == found.c.parent))
    return sa.select(found.c.seq, found.c.size).order_by(found.c.seq)


def branch_pages(db: sa.Connection, thread_key: int, head: int) -> list[tuple[int, int, int]]:
    """The way to `head` in pages, oldest first: each one's last `seq`, its count and its size.

    A message that is larger than a page has one to itself.
    """
    pages: list[tuple[int, int, int]] = []
    rows = db.execute(_branch_sizes(db.dialect.name), {"thread": thread_key, "head": head})
    for seq, size in rows:
        if pages and pages[-1][2] + size <= PAGE_BYTES:
            pages[-1] = seq, pages[-1][1] + 1, pages[-1][2] + size
        else:
            pages.append((seq, 1, size))
    return pages
