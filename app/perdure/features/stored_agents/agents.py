"""The project's agents, and those in the database."""

import asyncio
from functools import cache, lru_cache

import sqlalchemy as sa

from perdure.cluster.agents import Agents, Level
from perdure.core.agent import AgentDefinition
from perdure.core.errors import AgentNotFound, ConfigError, Conflict, Forbidden
from perdure.core.host import Host
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.core.values import Json
from perdure.features.stored_agents import file_versions, untrusted
from perdure.features.stored_agents import store as agents
from perdure.features.stored_agents.opened import Opened
from perdure.features.stored_agents.store import LEVELS, AgentRow, ReachedAgent, VersionRow
from perdure.project.agent_file import ParsedAgent, parse_agent
from perdure.project.catalog import Project
from perdure.project.foreign_tools import understood
from perdure.store import runs
from perdure.store.database import Database
from perdure.store.rows import RunRow

PARSED_VERSIONS = 128


class StoredDefinition(AgentDefinition):
    number: int

    @property
    def version(self) -> str:
        return str(self.number)


class StoredAgents(Agents):
    """A file agent is found without the database."""

    def __init__(
        self, project: Project, settings: Settings, database: Database, host: Host
    ) -> None:
        super().__init__(project)
        self._settings, self._database, self._host = settings, database, host
        self._definition = lru_cache(PARSED_VERSIONS)(self._read_definition)
        self._opened = cache(self._read_opened)

    async def with_levels(self, user: User) -> list[tuple[AgentDefinition, Level]]:
        """Of a stored agent, only what describes it."""
        found: dict[str, tuple[AgentDefinition, Level]] = {
            row.id: (outline(row), row.level)
            for row in await self._database.read(agents.listing, user)
        }
        found |= {agent.id: (agent, level) for agent, level in await super().with_levels(user)}
        return [found[name] for name in sorted(found)]

    async def get(self, user: User, agent_id: str, thread_id: str | None = None) -> AgentDefinition:
        return self._project.agents.get(agent_id) or await self._stored(
            user, agent_id, thread_id, None
        )

    async def _of_run(self, run: RunRow) -> AgentDefinition:
        """A stored agent in the version that the run recorded, while its person may use it."""
        if today := self._project.agents.get(run.agent):
            return today if today.version == run.version else await self._if_pinned(run, today)
        number = int(run.version) if run.version.isdecimal() and len(run.version) < 10 else 0
        return await self._stored(runs.owner_of(run), run.agent, None, number)

    async def _if_pinned(self, run: RunRow, today: AgentDefinition) -> AgentDefinition:
        """A helper has a thread of its own, and is in the version of the run that started it."""

        def read(db: sa.Connection) -> Json | None:
            top = run
            while (
                top.parent and (above := runs.by_key(db, top.parent)) and above.agent == run.agent
            ):
                top = above
            return file_versions.pinned_on(db, top.thread_key, run.agent, run.version)

        if (stored := await self._database.read(read)) is None:
            return today
        return understood(file_versions.bound_by(today, stored, run.version), self._project)

    async def level(self, user: User, agent_id: str) -> Level:
        if agent_id in self._project.agents:
            return "use"
        return (await self._database.read(self.row, user, agent_id)).level

    async def may_edit(self, user: User, agent_id: str) -> bool:
        if user.admin or agent_id in self._project.agents:
            return user.admin
        row = await self._database.read(agents.find, user, agent_id)
        return row is not None and row.level != "use"

    async def before_other_editors(self, user: User, agent_id: str) -> AgentDefinition | None:
        if agent_id in self._project.agents:
            return await super().before_other_editors(user, agent_id)
        version = await self._database.read(
            lambda db: agents.before_other_editors(db, user, self.row(db, user, agent_id))
        )
        return (await self.parse(agent_id, version.definition)).definition if version else None

    def row(
        self, db: sa.Connection, user: User, agent_id: str, level: Level = "use", lock: bool = False
    ) -> ReachedAgent:
        """A stored agent at which this person has `level`, or more."""
        files = self._project.agents
        if agent_id in files:
            message = f"{agent_id!r} is a file of the project: all may use it, and none change it."
            raise Forbidden(message, code="file_agent")
        if (row := agents.find(db, user, agent_id, lock)) is None:
            raise AgentNotFound(agent_id, {*files, *(row.id for row in agents.listing(db, user))})
        if LEVELS.index(row.level) < LEVELS.index(level):
            who = "its creator or an admin" if level == "own" else "an editor"
            raise Forbidden(f"You may {row.level} {agent_id!r}, but only {who} can do that.")
        return row

    def opened_to(self, user: User) -> Opened:
        """What of the project's a stored agent may use when this person saves or runs it."""
        return self._opened(self._settings.sign_in_is_on(user))

    def _read_opened(self, sign_in_is_on: bool) -> Opened:
        return Opened(self._project, self._settings, sign_in_is_on)

    async def parse(self, agent_id: str, text: str) -> ParsedAgent:
        """With an error for all that a stored agent may not do."""
        return await asyncio.to_thread(self._parse, agent_id, text)

    def _parse(self, agent_id: str, text: str) -> ParsedAgent:
        project, settings = self._project, self._settings
        parsed = parse_agent(text, agent_id, settings, "definition", is_stored=True)
        if parsed.definition:
            parsed.definition = understood(parsed.definition, project)
            for reason, where in untrusted.refusals(parsed.definition, project, settings):
                parsed.add("error", f"A stored agent cannot {reason}.", *where)
            try:
                self._host.check(parsed.definition)
            except ConfigError as error:
                parsed.add("error", error.message, "context_providers")
        return parsed

    async def _stored(
        self, user: User, agent_id: str, thread_id: str | None, number: int | None
    ) -> AgentDefinition:
        def read(db: sa.Connection) -> VersionRow:
            agent = self.row(db, user, agent_id)
            wanted = number
            if wanted is None:
                wanted = (thread_id and agents.pin(db, user, agent_id, thread_id)) or agent.latest
            if (version := agents.version(db, agent.key, wanted)) is None:
                message = f"{agent_id!r} was replaced, and no longer has the version {wanted}."
                raise Conflict(message, code="version_not_found")
            return version

        version = await self._database.read(read)
        return await asyncio.to_thread(
            self._definition, agent_id, version.number, version.definition
        )

    def _read_definition(self, agent_id: str, number: int, text: str) -> AgentDefinition:
        """Checked again, since the server may allow less than it did when this was saved."""
        parsed = self._parse(agent_id, text)
        errors = [problem.message for problem in parsed.problems if problem.level == "error"]
        if errors or parsed.definition is None:
            message = f"Version {number} of {agent_id!r} needs an edit to run here. {errors[0]}"
            raise Conflict(message, code="definition_refused")
        return StoredDefinition.model_construct(**dict(parsed.definition), number=number)


def summary(agent: AgentDefinition) -> Json:
    return agent.model_dump(include={"name", "description", "model", "allowed_models", "metadata"})


def outline(row: AgentRow) -> AgentDefinition:
    return StoredDefinition.model_construct(**row.summary, id=row.id, number=row.latest)
