"""People who have signed in as admins by a token or through the host, and whether they still do."""

import sqlalchemy as sa

from perdure.core.identity import User
from perdure.store.tables import insert, metadata, required

admins = sa.Table(
    "admins",
    metadata,
    required("owner", primary_key=True),
    required("tenant", primary_key=True),
    required("admin", sa.Boolean),  # At their latest request.
)


def note(db: sa.Connection, person: User) -> None:
    row = insert(db, admins).values(owner=person.id, tenant=person.tenant, admin=person.admin)
    changed = {"admin": person.admin}
    db.execute(row.on_conflict_do_update(index_elements=admins.primary_key, set_=changed))
