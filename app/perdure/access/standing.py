"""What a person may do now, for work that begins while they are away."""

from perdure.core.errors import Forbidden
from perdure.core.identity import LOCAL_USER, User
from perdure.core.settings import Settings
from perdure.store import keys
from perdure.store.database import Database


async def standing(database: Database, settings: Settings, person: User) -> User:
    """Keys are ours, and tell whether a person is still here and whether they are an admin.

    Neither a host app nor an identity provider can be asked about someone who is absent, so
    there the person counts as `person` says.
    """
    if settings.auth == "none":
        return LOCAL_USER if person.id == LOCAL_USER.id else person
    holder = await database.read(keys.strongest, person)
    if holder is None and settings.auth == "keys":
        raise Forbidden(f"Every key of {person.id!r} has been revoked.", code="creator_revoked")
    return holder or person
