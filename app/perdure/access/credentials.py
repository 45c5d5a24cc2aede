"""The person to whom a bearer token belongs, and what would end it."""

from dataclasses import dataclass

from perdure.access import keys, sign_ins
from perdure.access import lookup as access
from perdure.access.authority import authority_after_wait, remaining_authority
from perdure.core.errors import Unauthenticated
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.store.database import Database


@dataclass(frozen=True, slots=True)
class Credential:
    user: User
    key_id: str | None = None
    expires_at: float | None = None  # In seconds since 1970.


class Credentials:
    """Each request costs one query, so that a refusal holds on every replica at once."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings, self._tokens = database, settings, None
        if settings.auth == "jwt" and settings.jwt:
            from perdure.access.tokens import Tokens

            self._tokens = Tokens(settings.jwt, settings.max_id_length)

    async def of_token(self, token: str) -> Credential:
        if not token:
            raise Unauthenticated("Send credentials, as `Authorization: Bearer …`.")
        if self._tokens and not token.startswith(keys.PREFIX):
            return await self.of_caller(*await self._tokens.holder(token))
        if user := await self._database.read(keys.holder, token):
            return Credential(user, key_id=keys.id_of(token))
        raise Unauthenticated("This key is unknown or revoked. `perdure keys create` makes one.")

    async def of_caller(self, user: User, expires_at: float | None = None) -> Credential:
        """For someone whom an identity provider or the host's `authenticate` has just named."""
        found = await self._database.read(access.of_person, user)
        if (user.admin, set(user.roles)) != (bool(found.signs_in_as_admin), found.sign_in_roles):
            await self._database.write(sign_ins.note, user)
        return Credential(remaining_authority(self._settings, user, found), expires_at=expires_at)

    async def of_user(self, user: User) -> Credential:
        """For someone whom the host's code or a stored run names."""
        found = await self._database.read(access.of_person, user)
        return Credential(remaining_authority(self._settings, user, found))

    async def after_wait(self, user: User) -> Credential:
        found = await self._database.read(access.of_person, user)
        return Credential(authority_after_wait(self._settings, user, found))
