"""A person's account at a server, and the place in the vault where all about it is kept."""

import json
from dataclasses import asdict, dataclass

from perdure.core.identity import User
from perdure.core.values import digest, dumps, now_ms
from perdure.features.mcp.target import OAuthClient
from perdure.features.vault import sealed_values
from perdure.features.vault.sealing import Sealer
from perdure.store.database import Database

ACCOUNTS, FLOWS = "mcp/account/", "mcp/flow/"


@dataclass(frozen=True, slots=True)
class Account:
    """All that any replica needs to finish, renew or end a sign-in."""

    user: User
    agent: str  # The only one that it serves, or "" for all of the project's own.
    server: str
    url: str
    client: OAuthClient
    allowed_hosts: tuple[str, ...] | None  # Where a stranger's server may send us for tokens.

    @property
    def id(self) -> str:
        return digest(dumps([self.agent, self.url]))

    @property
    def name(self) -> str:
        return ACCOUNTS + digest(self.url)


class Shelf:
    """Sealed texts of one person, by agent and name."""

    def __init__(self, database: Database, sealer: Sealer) -> None:
        self._database, self._sealer = database, sealer

    async def get(self, user: User, agent: str, name: str) -> str | None:
        row = await self._database.read(sealed_values.get, user, agent, name)
        return await self._sealer.open(row) if row else None

    async def swap(
        self,
        account: Account,
        name: str,
        expected: str | None,
        value: str | None,
        seconds: int | None = None,
    ) -> bool:
        """Atomically, on any number of replicas. One that no key opens counts as absent."""
        user, agent = account.user, account.agent
        row = await self._database.read(sealed_values.get, user, agent, name)
        if (await self._sealer.open(row) if row else None) != expected:
            return False
        sealed = None if value is None else await self._sealer.seal(user, name, value)
        expires_at = None if seconds is None else now_ms() + seconds * 1000
        return await self._database.write(
            sealed_values.swap, user, agent, name, row, sealed, expires_at
        )

    async def keep(self, account: Account, name: str, seconds: int | None = None) -> None:
        fields = {"server": account.server, "url": account.url, "hosts": account.allowed_hosts}
        await self._put(account, name, dumps(fields | {"client": asdict(account.client)}), seconds)

    async def drop(self, account: Account, name: str) -> None:
        await self._put(account, name, None, None)

    async def accounts(self, user: User, prefix: str) -> list[Account]:
        """Those kept under a name that starts so."""
        found = []
        for row in await self._database.read(sealed_values.starting_with, user, prefix):
            if (text := await self._sealer.open(row)) is not None:
                kept = json.loads(text)
                client = OAuthClient(**kept["client"] | {"scopes": (*kept["client"]["scopes"],)})
                hosts = None if kept["hosts"] is None else tuple(kept["hosts"])
                found.append(Account(user, row.agent, kept["server"], kept["url"], client, hosts))
        return found

    async def _put(
        self, account: Account, name: str, value: str | None, seconds: int | None
    ) -> None:
        while (old := await self.get(account.user, account.agent, name)) != value:
            if await self.swap(account, name, old, value, seconds):
                return
