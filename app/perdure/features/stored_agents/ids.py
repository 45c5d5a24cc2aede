"""An id can pass between a file agent and a stored one. Nothing that either has passes with it."""

import logging
from collections.abc import Collection
from itertools import count

import sqlalchemy as sa

from perdure.core.identity import User
from perdure.features.stored_agents import store
from perdure.features.stored_agents.store import AgentRow
from perdure.project.catalog import Project
from perdure.store import by_agent
from perdure.store.database import Database
from perdure.store.tables import threads

logger = logging.getLogger("perdure")

MAX_ID_LENGTH = 64


async def make_way_for_files(project: Project, database: Database) -> None:
    """Rename each stored agent whose id a file of the project has taken."""
    for agent in await database.read(store.with_ids, project.agents):
        if new_id := await database.write(_rename, agent, project.agents):
            message = "A file has the id %r, so the stored agent of tenant %r is now %r."
            logger.warning(message, agent.id, agent.tenant, new_id)


def set_aside_leftovers(
    db: sa.Connection, user: User, agent_id: str, files: Collection[str]
) -> str | None:
    """Before a stored agent takes an id. Returns where a removed file agent's things are now."""
    has_leftovers = by_agent.any_in(db, by_agent.belongings(), user.tenant, agent_id)
    if not (user.admin or store.was_stored(db, user.tenant, agent_id)) and (
        has_leftovers or by_agent.any_in(db, [threads], user.tenant, agent_id)
    ):
        raise store.id_taken(agent_id)
    if not has_leftovers:
        return None
    spare_id = _unused_id(db, user.tenant, agent_id, "removed", files)
    by_agent.move(db, by_agent.belongings(), user.tenant, agent_id, spare_id)
    return spare_id


def _rename(db: sa.Connection, agent: AgentRow, files: Collection[str]) -> str | None:
    if not store.find(db, User(agent.owner, agent.tenant), agent.id, lock=True):
        return None  # Another replica has done it.
    new_id = _unused_id(db, agent.tenant, agent.id, "stored", files)
    # Under release 0.1.0 a file took over what went by its id, and has added to it since.
    if not store.file_has_run_since(db, agent):
        by_agent.move(db, by_agent.tables(), agent.tenant, agent.id, new_id)
    store.rename(db, agent, new_id)
    return new_id


def _unused_id(db: sa.Connection, tenant: str, old: str, word: str, files: Collection[str]) -> str:
    def is_unused(name: str) -> bool:
        known = name in files or store.was_stored(db, tenant, name)
        return not (known or by_agent.any_in(db, by_agent.tables(), tenant, name))

    endings = (f"-{word}" if number == 1 else f"-{word}-{number}" for number in count(1))
    return next(filter(is_unused, (old[: MAX_ID_LENGTH - len(end)] + end for end in endings)))
