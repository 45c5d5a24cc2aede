"""What a person may do now, which can be less than when they asked."""

from dataclasses import replace

from perdure.access import suspensions
from perdure.access.lookup import Access, of_person
from perdure.core.errors import Forbidden
from perdure.core.identity import LOCAL_USER, User
from perdure.core.settings import Settings
from perdure.store.database import Database


def remaining_authority(settings: Settings, person: User, access: Access) -> User:
    """`person`, less what has been taken from them. Raises Forbidden if nothing is left.

    Keys decide only where they are the one way to sign in, and only for someone who has had
    one: the host's code may name people of its own.
    """
    if access.suspended:
        raise suspensions.refusal(person)
    if settings.auth != "keys" or not access.lost_key:
        return person
    if not access.key_ids:
        raise Forbidden(f"Every key of {person.id!r} has been revoked.", code="creator_revoked")
    admin = person.admin and (access.has_admin_key or not access.lost_admin_key)
    lost_roles = access.revoked_roles - access.key_roles
    return replace(person, admin=admin, roles=[*set(person.roles) - lost_roles])


def authority_after_wait(settings: Settings, person: User, access: Access) -> User:
    """A wait outlasts a token, so what the person's latest request lacked is gone as well."""
    person = remaining_authority(settings, person, access)
    if access.signs_in_as_admin is None:
        return person
    admin = person.admin and (access.signs_in_as_admin or access.has_admin_key)
    held = access.sign_in_roles | access.key_roles
    return replace(person, admin=admin, roles=[*held.intersection(person.roles)])


async def current_authority(database: Database, settings: Settings, person: User) -> User:
    """For work that begins while a person is away. Raises Forbidden if they have lost access.

    Their keys tell whether they are an admin. Neither a host app nor an identity provider can be
    asked about someone who is absent, so there a person without keys counts as `person` says,
    unless their latest request was not an admin's. Their roles are those of their keys and of
    that request.
    """
    if not settings.sign_in_is_on(replace(person, admin=True)):
        return LOCAL_USER
    access = await database.read(of_person, person)
    person = replace(remaining_authority(settings, person, access), roles=_roles(settings, access))
    if settings.auth == "keys" or (access.key_ids and settings.auth != "none"):
        return replace(person, admin=access.has_admin_key)
    return replace(person, admin=False) if access.signs_in_as_admin is False else person


def _roles(settings: Settings, access: Access) -> list[str]:
    if settings.auth == "none":
        return [*access.sign_in_roles]
    if settings.auth == "keys" and access.key_ids:
        return [*access.key_roles]
    return [*access.key_roles | access.sign_in_roles]
