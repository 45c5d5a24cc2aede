"""The person to whom a bearer token belongs."""

from typing import Protocol

from perdure.core.errors import Unauthenticated
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.store import keys
from perdure.store.database import Database


class Context(Protocol):
    settings: Settings
    database: Database


class Credentials:
    def __init__(self, runtime: Context) -> None:
        self._database, settings = runtime.database, runtime.settings
        self._tokens = None
        if settings.auth == "jwt" and settings.jwt:
            from perdure.access.tokens import Tokens

            self._tokens = Tokens(settings.jwt, settings.max_id_length)

    async def holder(self, token: str) -> User:
        if not token:
            raise Unauthenticated("Send credentials, as `Authorization: Bearer …`.")
        if self._tokens and not token.startswith(keys.PREFIX):
            return await self._tokens.holder(token)
        # Looked up each time, so that a revoked key stops working on every replica at once.
        if user := await self._database.read(keys.holder, token):
            return user
        raise Unauthenticated("This key is unknown or revoked. `perdure keys create` makes one.")
