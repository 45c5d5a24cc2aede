"""What a token or the host last said of a person who has been an admin or had a role."""

import sqlalchemy as sa

from perdure.core.identity import User
from perdure.store.tables import JsonText, insert, metadata, required

sign_ins = sa.Table(
    "sign_ins",
    metadata,
    required("owner", primary_key=True),
    required("tenant", primary_key=True),
    required("admin", sa.Boolean),
    sa.Column("roles", JsonText),
)


def note(db: sa.Connection, person: User) -> None:
    said = {"admin": person.admin, "roles": list(person.roles)}
    row = insert(db, sign_ins).values(owner=person.id, tenant=person.tenant, **said)
    db.execute(row.on_conflict_do_update(index_elements=sign_ins.primary_key, set_=said))
