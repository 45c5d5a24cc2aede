"""Which secrets serve a person's runs of an agent, and who may assign or lend one."""

from collections.abc import Collection, Sequence

from perdure.access.authority import current_authority
from perdure.cluster.agents import Agents
from perdure.core.agent import AgentDefinition
from perdure.core.errors import Conflict, Forbidden
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.features.vault import store
from perdure.features.vault.masking import SecretMasks
from perdure.features.vault.sealing import Sealer
from perdure.features.vault.store import AssignedSecret, Outline
from perdure.project.catalog import Project
from perdure.store.database import Database


class Vault:
    def __init__(
        self,
        project: Project,
        settings: Settings,
        database: Database,
        agents: Agents,
        sealer: Sealer,
        masks: SecretMasks,
    ) -> None:
        self._project, self._settings, self._database = project, settings, database
        self._agents, self._sealer, self._masks = agents, sealer, masks

    async def put(
        self,
        user: User,
        name: str,
        value: str | None,
        agents: Collection[str] | None,
        lend: Collection[str],
        urls: Sequence[str] | None,
        replace: bool = True,
    ) -> Outline:
        assigned = None
        if agents is not None:
            # Only what is new is checked, or one lost agent would block every change to the list.
            assigned, held = {}, await self._database.read(store.loans, user, name)
            for agent_id in dict.fromkeys([*agents, *lend]):
                allowed: Collection[str] = urls or ()
                if agent_id not in held:
                    agent = await self._agents.get(user, agent_id)
                    if urls is None:
                        allowed = await self._trusted_urls(user, name, agent)
                if agent_id in lend and not held.get(agent_id):
                    await self._check_lending(user, name, agent_id)
                assigned[agent_id] = store.Assignment(
                    agent_id in lend, sorted(allowed), urls_given=urls is not None
                )
        sealed = None if value is None else await self._sealer.seal(user, name, value)
        saved = await self._database.write(store.put, user, name, sealed, assigned, replace)
        if value is not None:
            await self._masks.announce_saved(user)
        return saved

    async def assign(self, user: User, name: str, agent_id: str) -> Outline:
        agent = await self._agents.get(user, agent_id)
        urls = sorted(await self._trusted_urls(user, name, agent))
        return await self._database.write(store.give_to, user, name, agent_id, urls)

    async def change(self, user: User, name: str, agent_id: str, change: store.Change) -> Outline:
        if change.lent:
            await self._check_lending(user, name, agent_id)
        return await self._database.write(store.change, user, name, agent_id, change)

    async def _trusted_urls(self, user: User, name: str, agent: AgentDefinition) -> set[str]:
        """Where the agent sends this secret, less what another editor may have planted."""
        urls = agent.secret_urls.get(name, set())
        if not urls or agent.id in self._project.agents:
            return set()
        earlier = await self._agents.before_other_editors(user, agent.id)
        return urls & earlier.secret_urls.get(name, set()) if earlier else set()

    async def _check_lending(self, user: User, name: str, agent_id: str) -> None:
        if not await self._agents.may_edit(user, agent_id):
            raise Forbidden(f"lend: only someone who may edit {agent_id!r} can lend it a secret.")
        for row in await self.serving(user, agent_id):
            if row.name == name and row.owner != user.id:
                message = f"lend: {row.owner!r} already lends {agent_id!r} a secret of this name."
                raise Conflict(message, code="secret_already_lent")

    async def serving(self, user: User, agent_id: str) -> list[AssignedSecret]:
        rows = await self._database.read(store.serving, user, agent_id)
        return [row for row in rows if row.owner == user.id or await self._loan_holds(row)]

    async def _loan_holds(self, row: AssignedSecret) -> bool:
        """Only while its lender may edit the agent."""
        lender = User(row.owner, row.tenant, row.admin)
        try:
            lender = await current_authority(self._database, self._settings, lender)
        except Forbidden:
            return False
        return await self._agents.may_edit(lender, row.agent)
