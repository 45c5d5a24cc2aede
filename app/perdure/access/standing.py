"""What a person may do now, for work that begins while they are away."""

from perdure.core.errors import Forbidden
from perdure.core.identity import LOCAL_USER, User
from perdure.core.settings import Settings
from perdure.store import keys
from perdure.store.database import Database


async def standing(database: Database, settings: Settings, hosted: bool, person: User) -> User:
    """`hosted` says that the host app authenticates.

    Neither it nor an identity provider can be asked about someone who is absent, so there the
    person counts as an ordinary user. Keys are ours, and tell both.
    """
    if settings.auth == "none" and not hosted:
        return LOCAL_USER if person.id == LOCAL_USER.id else person
    holder = await database.read(keys.strongest, person)
    if holder is None and settings.auth == "keys" and not hosted:
        raise Forbidden(f"Every key of {person.id!r} has been revoked.", code="creator_revoked")
    return holder or User(person.id, person.tenant)
