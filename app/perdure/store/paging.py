"""Lists in pages, newest first, that stay whole while rows are added."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic

import sqlalchemy as sa

from perdure.core.errors import InvalidRequest
from perdure.store.fetch import Query, R, typed

Order = Sequence[sa.ColumnElement[int]]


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
        return self._merged(db, kind, [(query, order)])

    def fetch_merged(
        self, db: sa.Connection, kind: type[R], queries: Sequence[Query], *order: str
    ) -> Page[R]:
        """One list from several queries, each of which can follow an index of its own."""
        ordered = [(query, [query.selected_columns[name] for name in order]) for query in queries]
        return self._merged(db, kind, ordered)

    def _merged(
        self, db: sa.Connection, kind: type[R], queries: Sequence[tuple[Query, Order]]
    ) -> Page[R]:
        found = {
            tuple(row._mapping[column] for column in order): row
            for query, order in queries
            for row in db.execute(self._next_page(query, order))
        }
        places = sorted(found, reverse=True)[: self.limit]
        cursor = "-".join(map(str, places[-1])) if len(found) > self.limit else None
        rows = [found[place] for place in places]
        return Page(typed(kind, rows[0]._fields, rows) if rows else [], cursor)

    def _next_page(self, query: Query, order: Order) -> Query:
        if self.cursor:
            if not re.fullmatch("-".join(["[0-9]{1,18}"] * len(order)), self.cursor):
                raise InvalidRequest("cursor: not one that this list gave.")
            last = (sa.literal(int(part), sa.BigInteger) for part in self.cursor.split("-"))
            query = query.where(sa.tuple_(*order) < sa.tuple_(*last))
        return query.order_by(*map(sa.desc, order)).limit(self.limit + 1)
