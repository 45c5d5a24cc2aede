"""The people of a tenant of whom the server has any record. It keeps no directory."""

import sqlalchemy as sa

from perdure.access.keys import api_keys
from perdure.access.sign_ins import sign_ins
from perdure.core.identity import User
from perdure.store.tables import SafeText, distinct, threads

_TENANT = sa.bindparam("tenant", type_=SafeText)
_KNOWN = (
    sa.select(api_keys.c.owner).where(api_keys.c.tenant == _TENANT),
    sa.select(sign_ins.c.owner).where(sign_ins.c.tenant == _TENANT),
    distinct(threads.c.owner, threads.c.tenant == _TENANT),
)


def matching(db: sa.Connection, caller: User, text: str, limit: int) -> list[str]:
    """Those whose id has this text in any case, the closest first."""
    found = (name for query in _KNOWN for name in db.scalars(query, {"tenant": caller.tenant}))
    wanted = text.casefold()
    names = [name for name in {caller.id, *found} if wanted in name.casefold()]
    return sorted(names, key=lambda name: (name != text, name.casefold() != wanted, name))[:limit]
