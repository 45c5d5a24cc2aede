"""Creating, changing and deleting stored agents."""

import asyncio
import re
from dataclasses import dataclass

import sqlalchemy as sa

from perdure.cluster.runtime import Runtime
from perdure.core.agent import AgentDefinition
from perdure.core.errors import Conflict, InvalidRequest, NotFound
from perdure.core.identity import User
from perdure.core.values import Json, iso_time
from perdure.features.stored_agents import store as agents
from perdure.features.stored_agents.agents import summary
from perdure.features.stored_agents.opened import Opened
from perdure.project.agent_file import ParsedAgent
from perdure.project.problems import Level, Problem
from perdure.project.references import check_references
from perdure.run.cancelling import withdraw_asked_by
from perdure.store import runs
from perdure.store.paging import Paging
from perdure.store.tables import Row
from perdure.web.feature import Features

AGENT_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


@dataclass(frozen=True, slots=True)
class Saved:
    id: str
    version: str
    warnings: list[Json]


async def create(runtime: Runtime, user: User, agent_id: str, text: str) -> Saved:
    if not AGENT_ID.fullmatch(agent_id):
        rule = "1 to 64 letters, digits, dots, dashes or underscores, the first a letter or digit"
        raise InvalidRequest(f"id: must be {rule}.")
    if agent_id in runtime.project.agents:
        raise agents.id_taken(agent_id)
    about, warnings = await vet(runtime, user, agent_id, text)
    number = await runtime.database.write(agents.create, user, agent_id, text, about)
    return Saved(agent_id, str(number), warnings)


async def edit(
    runtime: Runtime,
    user: User,
    agent_id: str,
    text: str,
    base_version: str | None = None,
    *,
    restoring: bool = False,
) -> Saved:
    """Add a version, unless the latest has this text. With `base_version`, only on top of that."""
    latest = await read(runtime, user, agent_id)
    earlier = text if restoring else latest.definition
    action = "agent.restore" if restoring else "agent.edit"
    about, warnings = await vet(runtime, user, agent_id, text, earlier)

    def save(db: sa.Connection) -> int:
        agent = runtime.agents.row(db, user, agent_id, "edit", lock=True)
        if version_of(db, agent).definition == text:
            return int(agent.latest)
        if base_version not in (None, str(agent.latest)):
            message = (
                f"This edit began at version {base_version}, and the latest is {agent.latest}."
            )
            raise Conflict(f"{message} Read that, and edit again.", code="version_conflict")
        return agents.add_version(db, user, agent, text, about, action)

    return Saved(agent_id, str(await runtime.database.write(save)), warnings)


async def read(runtime: Runtime, user: User, agent_id: str, version: str | None = None) -> Row:
    """A version, by default the latest, for an editor. Its text is `definition`."""
    return await runtime.database.read(
        lambda db: version_of(db, runtime.agents.row(db, user, agent_id, "edit"), version)
    )


async def versions(runtime: Runtime, user: User, agent_id: str, paging: Paging) -> Json:
    if file := runtime.project.agents.get(agent_id):
        only = {"version": file.version, "author": None, "createdAt": None}
        return {"items": [only], "nextCursor": None}
    page = await runtime.database.read(
        lambda db: agents.versions(db, runtime.agents.row(db, user, agent_id).key, paging)
    )
    return {"items": list(map(describe_version, page.rows)), "nextCursor": page.next_cursor}


async def restore(runtime: Runtime, user: User, agent_id: str, version: str) -> Saved:
    old = await read(runtime, user, agent_id, version)
    return await edit(runtime, user, agent_id, old.definition, restoring=True)


async def delete(runtime: Runtime, user: User, agent_id: str) -> None:
    def remove(db: sa.Connection) -> list[int]:
        agents.delete(db, user, runtime.agents.row(db, user, agent_id, "own", lock=True))
        runtime.parts.get(Features).forget_agent(db, user.tenant, agent_id)
        withdraw_asked_by(db, user, agent=agent_id)
        return [run.key for run in runs.unfinished(db, user.tenant, agent=agent_id)]

    for key in await runtime.database.write(remove):
        await runtime.cancel(key)


def version_of(db: sa.Connection, agent: Row, version: str | None = None) -> Row:
    name = str(agent.latest) if version is None else version
    found = agents.version(db, agent.key, int(name)) if re.fullmatch("[0-9]{1,9}", name) else None
    if found is None:
        raise NotFound(f"{agent.id!r} has no version {name!r:.40}.", code="version_not_found")
    return found


def describe_version(version: Row) -> Json:
    made = {"author": version.author, "createdAt": iso_time(version.created_at)}
    return {"version": str(version.number), **made}


async def vet(
    runtime: Runtime, user: User, agent_id: str, text: str, earlier: str = ""
) -> tuple[Json, list[Json]]:
    """The summary of a definition that this person may save, and its warnings.

    `earlier` is the stored text that it follows.
    """
    parsed = await runtime.agents.parse(agent_id, text)
    agent, opened = parsed.definition, runtime.agents.opened_to(user)
    before = (await runtime.agents.parse(agent_id, earlier)).definition
    await asyncio.to_thread(_check_opened, parsed, before, opened)
    if agent and agent.delegates:
        usable = {agent_id, *(each.id for each in await runtime.agents.listing(user))}
        for index, name in enumerate(agent.delegates):
            if name not in usable:
                parsed.add(
                    "error", f"There is no agent {name!r} that you may use.", "delegates", index
                )
    errors = [problem for problem in parsed.problems if problem.level == "error"]
    if errors or agent is None:
        refusal = InvalidRequest(
            " ".join(f"Line {e.line}: {e.message}" for e in errors[:5]), code="invalid_definition"
        )
        refusal.details = {"problems": [_as_json(problem) for problem in parsed.problems[:100]]}
        raise refusal
    parsed.definition = agent.model_copy(update={"delegates": []})  # The project knows only files.
    await asyncio.to_thread(check_references, [parsed], opened.project)
    return summary(agent), [_as_json(problem) for problem in parsed.problems[:100]]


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


def _as_json(problem: Problem) -> Json:
    return {"line": problem.line, "level": problem.level, "message": problem.message}
