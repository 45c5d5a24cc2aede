"""Agents that people store, their versions, and the version to which a thread is pinned."""

from typing import Any, Self

import sqlalchemy as sa

from perdure.core.agent import AgentDefinition
from perdure.core.errors import Forbidden, InvalidRequest, NotFound
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.core.values import iso_time
from perdure.features.stored_agents import file_versions, store
from perdure.features.stored_agents.agents import StoredAgents
from perdure.features.stored_agents.authoring import Authoring, SavedAgent
from perdure.features.stored_agents.choices import AgentChoices, choices_in
from perdure.features.stored_agents.store import VersionStamp
from perdure.project.catalog import Project
from perdure.store import audit, threads
from perdure.store.database import Database
from perdure.store.rows import ThreadRow
from perdure.web.routing import Body, Caller, Given, Listing, Paged, Resource, Version, api

router = api("stored agents")


class NewAgent(Body):
    id: str
    definition: str


class Edit(Body):
    id: str | None = None
    definition: str
    base_version: Version | None = None


class AgentVersion(Resource):
    version: str
    author: str | None = None  # A file agent has none.
    created_at: str | None = None

    @classmethod
    def of(cls, row: VersionStamp, **more: Any) -> Self:
        created = iso_time(row.created_at)
        return cls(version=str(row.number), author=row.author, created_at=created, **more)


class AgentVersionWithText(AgentVersion):
    definition: str


class NewPin(Body):
    version: Version


class Pin(Resource):
    version: str


@router.get("/agent-choices")
async def get_agent_choices(
    caller: Caller, agents: Given[StoredAgents], settings: Given[Settings]
) -> AgentChoices:
    """The tools and skills that an agent of the caller's may name."""
    return choices_in(agents.opened_to(caller.user), settings)


@router.post("/agents", status_code=201)
async def create_agent(caller: Caller, authoring: Given[Authoring], body: NewAgent) -> SavedAgent:
    """`definition` is the text of an agent file."""
    return await authoring.create(caller.user, body.id, body.definition)


@router.put("/agents/{agent}")
async def edit_agent(
    caller: Caller, authoring: Given[Authoring], agent: str, body: Edit
) -> SavedAgent:
    """Add a version. With `baseVersion`, 409 if that is no longer the latest."""
    if body.id not in (None, agent):
        raise InvalidRequest("id: an agent cannot be renamed. Create another.")
    return await authoring.edit(caller.user, agent, body.definition, body.base_version)


@router.delete("/agents/{agent}", status_code=204)
async def delete_agent(caller: Caller, authoring: Given[Authoring], agent: str) -> None:
    """Its versions, sharing and overlays go with it, and its runs stop. Its threads stay."""
    await authoring.delete(caller.user, agent)


@router.get("/agents/{agent}/versions")
async def list_agent_versions(
    caller: Caller,
    project: Given[Project],
    database: Given[Database],
    agents: Given[StoredAgents],
    agent: str,
    paging: Paged,
) -> Listing[AgentVersion]:
    """Newest first. A file agent's current one comes before those that it has had."""
    if file := project.agents.get(agent):
        served = await database.read(file_versions.listing, agent)
        earlier = [
            AgentVersion(version=each.version, created_at=iso_time(each.created_at))
            for each in served
            if each.version != file.version
        ]
        return Listing(items=[AgentVersion(version=file.version), *earlier])
    page = await database.read(
        lambda db: store.versions(db, agents.row(db, caller.user, agent).key, paging)
    )
    return Listing(items=[*map(AgentVersion.of, page.rows)], next_cursor=page.next_cursor)


@router.get("/agents/{agent}/versions/{version}")
async def get_agent_version(
    caller: Caller, authoring: Given[Authoring], agent: str, version: str
) -> AgentVersionWithText:
    row = await authoring.read(caller.user, agent, version)
    return AgentVersionWithText.of(row, definition=row.definition)


@router.post("/agents/{agent}/versions/{version}/restore")
async def restore_agent_version(
    caller: Caller, authoring: Given[Authoring], agent: str, version: str
) -> SavedAgent:
    """Add a version with this one's text."""
    return await authoring.restore(caller.user, agent, version)


@router.put("/threads/{thread}/pin")
async def pin_thread(
    caller: Caller,
    database: Given[Database],
    agents: Given[StoredAgents],
    project: Given[Project],
    thread: str,
    body: NewPin,
) -> Pin:
    """Run this version of the thread's agent, in place of the latest."""
    await database.write(_pin, agents, project, caller.user, thread, body.version)
    return Pin(version=body.version)


@router.delete("/threads/{thread}/pin", status_code=204)
async def unpin_thread(
    caller: Caller,
    database: Given[Database],
    agents: Given[StoredAgents],
    project: Given[Project],
    thread: str,
) -> None:
    await database.write(_pin, agents, project, caller.user, thread, None)


def _pin(
    db: sa.Connection,
    agents: StoredAgents,
    project: Project,
    user: User,
    thread_id: str,
    version: str | None,
) -> None:
    thread, number = threads.get(db, user, thread_id, "own", lock=True), None
    file = project.agents.get(thread.agent)
    if version is not None and file:
        _check_file_version(db, user, thread, file, version)
    elif version is not None:
        number = store.version_of(db, agents.row(db, user, thread.agent), version).number
    threads.update(db, thread.key, pinned=number, pinned_file=version if file else None)
    audit.record(db, user, "thread.pin", thread_id, version=version)


def _check_file_version(
    db: sa.Connection, user: User, thread: ThreadRow, file: AgentDefinition, version: str
) -> None:
    if not file_versions.exists(db, file.id, version):
        message = f"No version {version!r} of {file.id!r} is kept. Only Markdown agents' are."
        raise NotFound(message, code="version_not_found")
    if not (
        user.admin or version == file.version or file_versions.has_run(db, thread.key, version)
    ):
        raise Forbidden("Only an admin can pin a thread to an earlier version that it never ran.")
