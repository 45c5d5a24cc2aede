"""Lists of people and their levels. A table of grants has the key of what is shared, first."""

import sqlalchemy as sa

from perdure.core.errors import Conflict

MAX_GRANTS = 1000  # On one agent or thread.


def levels(db: sa.Connection, table: sa.Table, key: int) -> dict[str, str]:
    """By person."""
    query = sa.select(table.c.person, table.c.level).where(table.c[0] == key)
    return dict(db.execute(query.order_by(table.c.person)).all())


def put(db: sa.Connection, table: sa.Table, key: int, person: str, level: str | None) -> None:
    """No level revokes. The caller holds the lock of what is shared."""
    db.execute(table.delete().where(table.c[0] == key, table.c.person == person))
    if level is None:
        return
    if (db.scalar(sa.select(sa.func.count()).where(table.c[0] == key)) or 0) >= MAX_GRANTS:
        raise Conflict(f"This is shared with {MAX_GRANTS:,} people already.")
    db.execute(table.insert().values({table.c[0]: key, "person": person, "level": level}))
