"""How a table says what it holds about a person, for their export and their erasure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Concatenate, NewType

import sqlalchemy as sa

from perdure.core.identity import User
from perdure.store.by_agent import in_tenant

ERASED = "[erased]"  # In place of their words.


@dataclass(frozen=True, slots=True)
class Erasing:
    """One transaction of an erasure. It may be made again."""

    db: sa.Connection
    person: User
    by: User  # An admin of the same tenant, for the audit log.


@dataclass(frozen=True, slots=True)
class Section:
    """A list in an export. A column that it does not name is never exported."""

    name: str
    whose: sa.Column[str]
    columns: str  # Between spaces.
    more: Sequence[sa.ColumnElement[Any]] = ()  # These may be of the row of which it is a part.
    parts: sa.Table | None = None  # To list these parts of the person's rows, and not the rows.

    @property
    def table(self) -> sa.Table:
        return self.whose.table if self.parts is None else self.parts

    def query(self, person: User) -> sa.Select[*tuple[Any, ...]]:
        table = self.table
        query = sa.select(*(table.c[name] for name in self.columns.split()), *self.more)
        for link in table.foreign_keys:
            if link.column.table is not table:
                query = query.join_from(table, link.column.table, link.parent == link.column)
        return query.where(names(self.whose, person))


@dataclass(frozen=True, slots=True)
class PersonalData:
    """Every column that names a person is in `deleted` or in `renamed`."""

    deleted: Sequence[sa.Column[str]] = ()  # The rows go, with their parts.
    renamed: Sequence[sa.Column[str]] = ()  # The rows stay, under a pseudonym.
    exported: Sequence[Section] = ()
    # What must be done before those two. Its further parameters are parts.
    forget: Callable[Concatenate[Erasing, ...], object] | None = None


Forgetters = NewType("Forgetters", list[Callable[[Erasing], object]])  # Each feature's `forget`.


def names(column: sa.Column[str], person: User) -> sa.ColumnElement[bool]:
    their_tenant = in_tenant(column.table, person.tenant)
    assert their_tenant is not None, f"{column.table} belongs to no tenant."
    return (column == person.id) & their_tenant
