"""All that waits for one person, as one list."""

from dataclasses import replace

import sqlalchemy as sa

from perdure.core.identity import LOCAL_USER, User
from perdure.store import interrupts
from perdure.store.paging import Page, Paging
from perdure.store.tasks import tasks


def listing(db: sa.Connection, user: User, paging: Paging) -> Page:
    """Rows of interrupts and of tasks, newest first. An admin is not needed for others' work."""
    c = tasks.c
    to_check = c.status == "needs_check"
    if user != LOCAL_USER:  # Who is everybody.
        to_check &= c.checker == user.id
    stuck = (c.status == "stuck") & (c.owner == user.id)
    held = tasks.select().where(c.tenant == user.tenant, to_check | stuck)
    asked = interrupts.awaiting(replace(user, admin=False))
    a = asked.selected_columns
    # Even places are interrupts and odd ones tasks, so that one cursor serves both.
    both = sa.union_all(
        asked.with_only_columns(a.created_at.label("since"), (a.key * 2).label("place")),
        held.with_only_columns(c.updated_at, c.key * 2 + 1),
    ).subquery()
    page = paging.fetch(db, both.select(), both.c.since, both.c.place)
    keys = [row.place // 2 for row in page.rows]
    found = {row.key * 2: row for row in db.execute(asked.where(a.key.in_(keys)))}
    found |= {row.key * 2 + 1: row for row in db.execute(held.where(c.key.in_(keys)))}
    return Page([found[row.place] for row in page.rows if row.place in found], page.next_cursor)
