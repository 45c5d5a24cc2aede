"""Stored agents as callers see them."""

from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.features.stored_agents import store
from perdure.features.stored_agents.agents import StoredAgents, outline
from perdure.project.catalog import Project
from perdure.store.database import Database
from perdure.web.profiles import AgentProfile, Profiles, equipment, instructions_of


class StoredProfiles(Profiles):
    def __init__(
        self, agents: StoredAgents, project: Project, settings: Settings, database: Database
    ) -> None:
        super().__init__(agents, project, settings)
        self._stored, self._database = agents, database

    async def get(self, user: User, agent_id: str) -> AgentProfile:
        if agent_id in self._project.agents:
            return await super().get(user, agent_id)
        row = await self._database.read(self._stored.row, user, agent_id)
        text = (await self._database.read(store.version_of, row)).definition
        # Even one that no longer runs here is shown, so that it can be mended.
        parsed = await self._stored.parse(agent_id, text)
        agent, edits = outline(row), row.level != "use"
        whole, opened = parsed.definition or agent, self._stored.opened_to(user)
        skills = opened.project.skill_names(opened.narrowed(whole))
        return AgentProfile.of(
            agent,
            self._settings,
            stored=True,
            level=row.level,
            **equipment(whole, opened.project, opened.tool_names(whole), skills),
            instructions=instructions_of(whole) if edits else None,
            creator=row.owner,
            definition=text if edits else None,
        )
