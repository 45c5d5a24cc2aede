"""A person's agents are deleted with them. Their edits of other people's stay."""

import sqlalchemy as sa

from perdure.features.stored_agents import store
from perdure.features.stored_agents.store import agent_grants, agent_versions, stored_agents
from perdure.run.cancelling import request_cancel, withdraw_asked_by
from perdure.store import fetch, messages, runs
from perdure.store.personal import Erasing, PersonalData, Section, names
from perdure.store.tables import threads
from perdure.web.feature import Features

_AGENT = [stored_agents.c.id.label("agent")]


def delete_agents(erasing: Erasing, features: Features) -> None:
    db, by, theirs = erasing.db, erasing.by, names(stored_agents.c.owner, erasing.person)
    live = stored_agents.select().where(theirs, ~stored_agents.c.deleted).with_for_update()
    for agent in fetch.every(db, store.AgentRow, live):
        store.delete(db, by, agent)
        features.forget_agent(db, by.tenant, agent.id)
        withdraw_asked_by(db, by, agent=agent.id)
        for run in runs.unfinished(db, by.tenant, agent=agent.id):
            request_cancel(db, run.key, yielding=False, by=by)
    with_them = threads.c.agent.in_(sa.select(stored_agents.c.id).where(theirs))
    # Each of these threads has a copy of the instructions.
    messages.blank_prompts(db, (threads.c.tenant == by.tenant) & with_them)


PERSONAL = PersonalData(
    deleted=[agent_grants.c.person],
    renamed=[stored_agents.c.owner, agent_versions.c.author],  # A deleted agent's id stays taken.
    exported=[
        Section(
            "agents",
            stored_agents.c.owner,
            "number definition author created_at",
            _AGENT,
            parts=agent_versions,
        ),
        Section("agentEdits", agent_versions.c.author, "number created_at", _AGENT),
        Section("agentsSharedWithThem", agent_grants.c.person, "level", _AGENT),
    ],
    forget=delete_agents,
)
