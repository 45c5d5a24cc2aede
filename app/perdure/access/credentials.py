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
        self._database = runtime.database

    async def holder(self, token: str) -> User:
        if not token:
            raise Unauthenticated("Send credentials, as `Authorization: Bearer …`.")
        # Looked up each time, so that a revoked key stops working on every replica at once.
        if user := await self._database.read(keys.holder, token):
            return user
        raise Unauthenticated("This key is unknown or revoked. `perdure keys create` makes one.")
