"""Which secrets serve a run, and who may assign or lend one. `access/vault.py` keeps them."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from perdure.access.authority import current_authority
from perdure.cluster.runtime import Runtime
from perdure.core.agent import AgentDefinition
from perdure.core.errors import Conflict, Forbidden
from perdure.core.identity import User
from perdure.core.masking import Mask
from perdure.core.values import Json
from perdure.features.vault import store
from perdure.features.vault.sealing import Vault
from perdure.run.facts import Facts
from perdure.run.secrets import Secrets as RunSecrets
from perdure.store.tables import Row

ROTATION_SECONDS = 60  # A replica that has not yet been restarted still seals with the old key.


class Secrets:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.vault = Vault(runtime.project.root, runtime.settings, runtime.database)

    async def put(
        self,
        user: User,
        name: str,
        value: str | None,
        agents: Collection[str] | None,
        lend: Collection[str],
        urls: Sequence[str] | None,
        replace: bool = True,
    ) -> Json:
        assigned = None
        if agents is not None:
            # Only what is new is checked, or one lost agent would block every change to the list.
            assigned, held = {}, await self._runtime.database.read(store.loans, user, name)
            for agent_id in dict.fromkeys([*agents, *lend]):
                allowed: Collection[str] = urls or ()
                if agent_id not in held:
                    agent = await self._runtime.agents.get(user, agent_id)
                    if urls is None:
                        allowed = await self._trusted_urls(user, name, agent)
                if agent_id in lend and not held.get(agent_id):
                    await self._check_lending(user, name, agent_id)
                assigned[agent_id] = store.Assignment(
                    agent_id in lend, sorted(allowed), urls_given=urls is not None
                )
        sealed = None if value is None else await self.vault.seal(user, name, value)
        return await self._runtime.database.write(store.put, user, name, sealed, assigned, replace)

    async def assign(self, user: User, name: str, agent_id: str) -> Json:
        agent = await self._runtime.agents.get(user, agent_id)
        urls = sorted(await self._trusted_urls(user, name, agent))
        return await self._runtime.database.write(store.give_to, user, name, agent_id, urls)

    async def change(self, user: User, name: str, agent_id: str, change: store.Change) -> Json:
        if change.lent:
            await self._check_lending(user, name, agent_id)
        return await self._runtime.database.write(store.change, user, name, agent_id, change)

    async def _trusted_urls(self, user: User, name: str, agent: AgentDefinition) -> set[str]:
        """Where the agent sends this secret, less what another editor may have planted."""
        agents, urls = self._runtime.agents, agent.secret_urls.get(name, set())
        if not urls or agent.id in self._runtime.project.agents:
            return set()
        earlier = await agents.before_other_editors(user, agent.id)
        return urls & earlier.secret_urls.get(name, set()) if earlier else set()

    async def _check_lending(self, user: User, name: str, agent_id: str) -> None:
        if not await self._runtime.agents.may_edit(user, agent_id):
            raise Forbidden(f"lend: only someone who may edit {agent_id!r} can lend it a secret.")
        for row in await self.serving(user, agent_id):
            if row.name == name and row.owner != user.id:
                message = f"lend: {row.owner!r} already lends {agent_id!r} a secret of this name."
                raise Conflict(message, code="secret_already_lent")

    async def serving(self, user: User, agent_id: str) -> list[Row]:
        rows = await self._runtime.database.read(store.serving, user, agent_id)
        return [row for row in rows if row.owner == user.id or await self._loan_holds(row)]

    async def _loan_holds(self, row: Row) -> bool:
        """Only while its lender may edit the agent."""
        runtime, lender = self._runtime, User(row.owner, row.tenant, row.admin)
        try:
            lender = await current_authority(runtime.database, runtime.settings, lender)
        except Forbidden:
            return False
        return bool(await runtime.agents.may_edit(lender, row.agent))


class VaultSecrets(RunSecrets):
    """Filled once, when a tool or a header first needs them."""

    def __init__(self, run: Facts) -> None:
        super().__init__(run.secrets.of_server)
        self._run, self._lock, self._loaded = run, asyncio.Lock(), False

    async def load(self) -> None:
        async with self._lock:
            if not self._loaded:
                await self._load(self._run)
                self._loaded = True

    async def _load(self, run: Facts) -> None:
        service, agent = run.runtime.service(Secrets), run.agent
        from_file = agent.id in run.project.agents
        rows: dict[str, Row] = {}
        for row in await service.serving(run.user, agent.id):
            rows.setdefault(row.name, row)
        opened, usable = await self._callers_secrets(run), {}
        for name, row in rows.items():
            if (value := await service.vault.open(row)) is None:
                run.warn(f"The secret {name!r} cannot be opened with this server's vault_key.")
                continue
            opened.append((name, value))
            if not from_file and (new := agent.secret_urls.get(name, set()) - set(row.urls)):
                run.warn(
                    f"The secret {name!r} is withheld: this agent would send it to an address at "
                    f"{urlsplit(min(new)).hostname} that its owner has not listed in its `urls`."
                )
            else:
                usable[name] = value
        self.values, self.mask = usable, Mask(opened) if opened else None

    async def _callers_secrets(self, run: Facts) -> list[tuple[str, str]]:
        """Only to be masked: a caller may have left one in the workspace that they share."""
        service = run.runtime.service(Secrets)
        return [
            (row.name, value)
            for caller in set(run.options.get("callers", ())) - {run.agent.id}
            for row in await service.serving(run.user, caller)
            if (value := await service.vault.open(row)) is not None
        ]


async def vault(run: Facts) -> Facts:
    if run.has_stored_things and run.runtime.service(Secrets).vault.has_key:
        return replace(run, secrets=VaultSecrets(run))
    return run


def keep_rotating(runtime: Runtime) -> None:
    runtime.every(ROTATION_SECONDS, runtime.service(Secrets).vault.rotate)
