"""A person's name in what others did: audit entries about them, and calls that they approved."""

import sqlalchemy as sa

from perdure.core.identity import User
from perdure.core.values import Json, dumps
from perdure.features.personal_data.store import Erasure
from perdure.store import waits
from perdure.store.audit import audit_log
from perdure.store.tables import among

DETAILS_NAMING_PEOPLE = ("user", "owner", "requester")
_c = audit_log.c


def _holds(column: sa.ColumnElement[Json], person: User) -> sa.ColumnElement[bool]:
    return sa.type_coerce(column, sa.Text).contains(f":{dumps(person.id)}", autoescape=True)


def audit_entries_about(db: sa.Connection, person: User) -> list[int]:
    """Their keys, oldest first."""
    is_target = (_c.target == person.id) & (_c.action.like("user.%") | _c.action.like("tools.%"))
    query = sa.select(_c.key, _c.details, is_target).where(
        _c.tenant == person.tenant, is_target | _holds(_c.details, person)
    )
    return [
        key
        for key, details, targeted in db.execute(query.order_by(_c.key))
        if targeted or person.id in map(details.get, DETAILS_NAMING_PEOPLE)
    ]


def rename_in_audit_entries(db: sa.Connection, erasure: Erasure, keys: list[int]) -> None:
    for row in db.execute(audit_log.select().where(among(db, _c.key, keys))).all():
        named = [name for name in DETAILS_NAMING_PEOPLE if row.details.get(name) == erasure.owner]
        details = row.details | dict.fromkeys(named, erasure.pseudonym)
        if "requester" in named:  # A tool may have worded it from what they said.
            details.pop("question", None)
        is_target = row.target == erasure.owner and row.action.startswith(("user.", "tools."))
        target = erasure.pseudonym if is_target else row.target
        db.execute(audit_log.update().filter_by(key=row.key).values(details=details, target=target))


def rename_in_waits(db: sa.Connection, erasure: Erasure) -> None:
    likely = _holds(waits.c.intent, erasure.person)
    for wait in waits.find(db, likely, tenant=erasure.tenant, lock=True):
        if wait.intent and wait.intent.get("approved_by") == erasure.owner:
            waits.update(db, wait, intent=wait.intent | {"approved_by": erasure.pseudonym})
