"""A query's rows as dataclasses. Each field takes the selected column of its name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

import sqlalchemy as sa

R = TypeVar("R")
Query = sa.Select[*tuple[Any, ...]]
Values = Mapping[str, Any] | None


@cache
def _places(kind: Any, columns: tuple[str, ...]) -> Sequence[int]:
    return [columns.index(field.metadata.get("column", field.name)) for field in fields(kind)]


def typed(kind: type[R], columns: Iterable[str], rows: Iterable[Sequence[Any]]) -> list[R]:
    places = _places(kind, tuple(columns))  # type: ignore[arg-type]
    return [kind(*[row[place] for place in places]) for row in rows]


def every(db: sa.Connection, kind: type[R], query: sa.Executable, values: Values = None) -> list[R]:
    result = db.execute(query, values)
    return typed(kind, result.keys(), result.all())


def first(
    db: sa.Connection, kind: type[R], query: sa.Executable, values: Values = None
) -> R | None:
    result = db.execute(query, values)
    columns, row = result.keys(), result.first()
    return None if row is None else typed(kind, columns, [row])[0]


def one(db: sa.Connection, kind: type[R], query: sa.Executable, values: Values = None) -> R:
    (row,) = every(db, kind, query, values)
    return row
