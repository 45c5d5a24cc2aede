"""Creating, changing and deleting stored agents."""

import asyncio
import re
from typing import Self

import sqlalchemy as sa

from perdure.cluster.runs import Runs
from perdure.core.agent import AgentDefinition
from perdure.core.errors import Conflict, InvalidRequest
from perdure.core.identity import User
from perdure.core.values import Json
from perdure.features.stored_agents import store
from perdure.features.stored_agents.agents import StoredAgents, summary
from perdure.features.stored_agents.ids import set_aside_leftovers
from perdure.features.stored_agents.opened import Opened
from perdure.features.stored_agents.store import VersionRow
from perdure.project.agent_file import ParsedAgent
from perdure.project.catalog import Project
from perdure.project.problems import Level, Problem
from perdure.project.references import check_needs, check_references
from perdure.run.cancelling import withdraw_asked_by
from perdure.store import runs
from perdure.store.database import Database
from perdure.web.feature import Features
from perdure.web.routing import Resource

AGENT_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
REPORTED_PROBLEMS = 100


class DefinitionProblem(Resource):
    line: int | None
    level: Level
    message: str

    @classmethod
    def of(cls, problem: Problem) -> Self:
        return cls(line=problem.line, level=problem.level, message=problem.message)


class SavedAgent(Resource):
    id: str
    version: str
    warnings: list[DefinitionProblem]


class Authoring:
    def __init__(
        self,
        agents: StoredAgents,
        project: Project,
        database: Database,
        runs: Runs,
        features: Features,
    ) -> None:
        self._agents, self._project, self._database = agents, project, database
        self._runs, self._features = runs, features

    async def create(self, user: User, agent_id: str, text: str) -> SavedAgent:
        if not AGENT_ID.fullmatch(agent_id):
            rule = "1 to 64 letters, digits, dots, dashes or underscores"
            raise InvalidRequest(f"id: must be {rule}, the first a letter or digit.")
        if agent_id in self._project.agents:
            raise store.id_taken(agent_id)
        about, warnings = await self._vet(user, agent_id, text)

        def save(db: sa.Connection) -> tuple[str | None, int]:
            spare_id = set_aside_leftovers(db, user, agent_id, self._project.agents)
            return spare_id, store.create(db, user, agent_id, text, about)

        spare_id, number = await self._database.write(save)
        if spare_id:
            message = f"What an earlier agent of this id had is kept under the id {spare_id!r}."
            warnings.append(DefinitionProblem(line=1, level="warning", message=message))
        return SavedAgent(id=agent_id, version=str(number), warnings=warnings)

    async def edit(
        self,
        user: User,
        agent_id: str,
        text: str,
        base_version: str | None = None,
        *,
        restoring: bool = False,
    ) -> SavedAgent:
        """Add a version, unless the latest has this text. With `base_version`, only on that."""
        latest = await self.read(user, agent_id)
        earlier = text if restoring else latest.definition
        action = "agent.restore" if restoring else "agent.edit"
        about, warnings = await self._vet(user, agent_id, text, earlier)

        def save(db: sa.Connection) -> int:
            agent = self._agents.row(db, user, agent_id, "edit", lock=True)
            if store.version_of(db, agent).definition == text:
                return agent.latest
            if base_version not in (None, str(agent.latest)):
                message = (
                    f"This edit began at version {base_version}, and the latest is {agent.latest}."
                )
                raise Conflict(f"{message} Read that, and edit again.", code="version_conflict")
            return store.add_version(db, user, agent, text, about, action)

        number = await self._database.write(save)
        return SavedAgent(id=agent_id, version=str(number), warnings=warnings)

    async def read(self, user: User, agent_id: str, version: str | None = None) -> VersionRow:
        """A version, by default the latest, for an editor."""
        return await self._database.read(
            lambda db: store.version_of(db, self._agents.row(db, user, agent_id, "edit"), version)
        )

    async def restore(self, user: User, agent_id: str, version: str) -> SavedAgent:
        old = await self.read(user, agent_id, version)
        return await self.edit(user, agent_id, old.definition, restoring=True)

    async def delete(self, user: User, agent_id: str) -> None:
        def remove(db: sa.Connection) -> list[int]:
            store.delete(db, user, self._agents.row(db, user, agent_id, "own", lock=True))
            self._features.forget_agent(db, user.tenant, agent_id)
            withdraw_asked_by(db, user, agent=agent_id)
            return [run.key for run in runs.unfinished(db, user.tenant, agent=agent_id)]

        for key in await self._database.write(remove):
            await self._runs.cancel(key, by=user)

    async def _vet(
        self, user: User, agent_id: str, text: str, earlier: str = ""
    ) -> tuple[Json, list[DefinitionProblem]]:
        """The summary of a definition that this person may save, and its warnings.

        `earlier` is the stored text that it follows.
        """
        parsed = await self._agents.parse(agent_id, text)
        agent, opened = parsed.definition, self._agents.opened_to(user)
        before = (await self._agents.parse(agent_id, earlier)).definition
        await asyncio.to_thread(_check_opened, parsed, before, opened)
        check_needs(parsed, opened.project)
        if agent and agent.delegates:
            usable = {agent_id, *(each.id for each in await self._agents.listing(user))}
            for index, name in enumerate(agent.delegates):
                if name not in usable:
                    parsed.add(
                        "error", f"There is no agent {name!r} that you may use.", "delegates", index
                    )
        errors = [problem for problem in parsed.problems if problem.level == "error"]
        if errors or agent is None:
            refusal = InvalidRequest(
                " ".join(f"Line {e.line}: {e.message}" for e in errors[:5]),
                code="invalid_definition",
            )
            refusal.details = {"problems": [each.model_dump() for each in _problems_of(parsed)]}
            raise refusal
        # The project knows only the delegates that are files.
        parsed.definition = agent.model_copy(update={"delegates": []})
        await asyncio.to_thread(check_references, [parsed], opened.project)
        return summary(agent), _problems_of(parsed)


def _check_opened(parsed: ParsedAgent, before: AgentDefinition | None, opened: Opened) -> None:
    """What was named before it was closed may stay, or the agent could not be edited."""
    if (agent := parsed.definition) is None:
        return
    kept = {reason for reason, _ in opened.refusals(before)} if before else set()
    for reason, where in opened.refusals(agent):
        level: Level = "warning" if reason in kept else "error"
        parsed.add(level, f"A stored agent cannot {reason}.", *where)
    has_servers = bool(opened.project.mcp_servers or opened.project.default_server)
    for reason, where in opened.omissions(agent, lambda _: has_servers):
        parsed.add("warning", f"A stored agent cannot {reason}.", *where)


def _problems_of(parsed: ParsedAgent) -> list[DefinitionProblem]:
    return [DefinitionProblem.of(problem) for problem in parsed.problems[:REPORTED_PROBLEMS]]
