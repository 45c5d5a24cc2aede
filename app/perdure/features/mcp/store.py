"""Where the replica that holds a call open meets the one whose run has the person's answer."""

from dataclasses import dataclass

import sqlalchemy as sa

from perdure.core.identity import User
from perdure.core.values import Json
from perdure.store import fetch, interrupts, tables
from perdure.store.rows import DescribedInterrupt
from perdure.store.tables import JsonText, metadata, part_of, required

held_calls = sa.Table(
    "held_calls",
    metadata,
    part_of("threads", "thread_key", primary_key=True),
    required("id", primary_key=True),
    sa.Column("replies", JsonText),  # Until the holder has taken them.
    required("news", JsonText),  # The latest from the server: a question, or how the call ended.
)
_c = held_calls.c


@dataclass(frozen=True, slots=True)
class Place:
    thread_key: int
    id: str

    @property
    def row(self) -> sa.ColumnElement[bool]:
        return (_c.thread_key == self.thread_key) & (_c.id == self.id)


@dataclass(frozen=True, slots=True)
class HeldRow:
    replies: Json | None
    news: Json


def add(db: sa.Connection, place: Place, news: Json) -> None:
    db.execute(held_calls.insert().values(thread_key=place.thread_key, id=place.id, news=news))


def get(db: sa.Connection, place: Place) -> HeldRow | None:
    return fetch.first(db, HeldRow, held_calls.select().where(place.row))


def change(db: sa.Connection, place: Place, values: Json) -> None:
    db.execute(held_calls.update().where(place.row).values(values))


def remove(db: sa.Connection, place: Place) -> None:
    db.execute(held_calls.delete().where(place.row))


def is_withdrawn(db: sa.Connection, thread_key: int, interrupt_id: str) -> bool:
    return any(
        row.status == "cancelled" for row in interrupts.named(db, thread_key, [interrupt_id])
    )


def waiting_for_sign_in(db: sa.Connection, user: User, account_id: str) -> list[DescribedInterrupt]:
    theirs = interrupts.awaiting(user, sa.false()).where(tables.interrupts.c.requester == user.id)
    rows = fetch.every(db, DescribedInterrupt, theirs)
    return [row for row in rows if row.body["metadata"].get("signIn") == account_id]
