"""Lists in pages, newest first, that stay whole while rows are added."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic

import sqlalchemy as sa

from perdure.core.errors import InvalidRequest
from perdure.store.fetch import Query, R, typed


@dataclass(frozen=True, slots=True)
class Page(Generic[R]):
    rows: Sequence[R]
    next_cursor: str | None


@dataclass(frozen=True, slots=True)
class Paging:
    cursor: str | None = None
    limit: int = 50

    def fetch(
        self, db: sa.Connection, kind: type[R], query: Query, *order: sa.ColumnElement[int]
    ) -> Page[R]:
        """`order` is selected integer columns that together are unique."""
        return self.fetch_merged(db, kind, [query], *order)

    def fetch_merged(
        self,
        db: sa.Connection,
        kind: type[R],
        queries: Sequence[Query],
        *order: sa.ColumnElement[int],
    ) -> Page[R]:
        """One list from several queries, each of which can follow an index of its own."""
        if self.cursor:
            if not re.fullmatch("-".join(["[0-9]{1,18}"] * len(order)), self.cursor):
                raise InvalidRequest("cursor: not one that this list gave.")
            last = (sa.literal(int(part), sa.BigInteger) for part in self.cursor.split("-"))
            before = sa.tuple_(*order) < sa.tuple_(*last)
            queries = [query.where(before) for query in queries]
        found = {
            tuple(row._mapping[column] for column in order): row
            for query in queries
            for row in db.execute(query.order_by(*map(sa.desc, order)).limit(self.limit + 1))
        }
        places = sorted(found, reverse=True)[: self.limit]
        cursor = "-".join(map(str, places[-1])) if len(found) > self.limit else None
        rows = [found[place] for place in places]
        return Page(typed(kind, rows[0]._fields, rows) if rows else [], cursor)
