"""All that waits for one person, as one list."""

from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from perdure.core.identity import LOCAL_USER, User
from perdure.features.tasks.store import tasks
from perdure.store import earlier_calls, interrupts
from perdure.store.paging import Page, Paging
from perdure.store.tables import Row


def listing(db: sa.Connection, user: User, paging: Paging) -> Page[Any]:
    """Rows of interrupts, tasks and unknown outcomes, newest first.

    An admin is not needed for others' work.
    """
    c, person = tasks.c, replace(user, admin=False)
    to_check = c.status == "needs_check"
    if user != LOCAL_USER:  # Who is everybody.
        to_check &= c.checker == user.id
    stuck = (c.status == "stuck") & (c.owner == user.id)
    lists = [
        (interrupts.awaiting(person), "created_at"),
        (tasks.select().where(c.tenant == user.tenant, to_check | stuck), "updated_at"),
        (earlier_calls.awaiting(person), "created_at"),
    ]
    # A place tells both a row's key and its list, so that one cursor serves them all.
    count, parts = len(lists), []
    for number, (query, since) in enumerate(lists):
        columns = query.selected_columns
        place = columns.key * count + number
        parts.append(query.with_only_columns(columns[since].label("since"), place.label("place")))
    together = sa.union_all(*parts).subquery()
    page = paging.fetch(db, sa.Row, together.select(), together.c.since, together.c.place)
    found: dict[int, Row] = {}
    for number, (query, _) in enumerate(lists):
        if keys := [row.place // count for row in page.rows if row.place % count == number]:
            rows = db.execute(query.where(query.selected_columns.key.in_(keys)))
            found |= {row.key * count + number: row for row in rows}
    return Page([found[row.place] for row in page.rows if row.place in found], page.next_cursor)
