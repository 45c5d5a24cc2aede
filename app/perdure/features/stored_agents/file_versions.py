"""The versions that Markdown agents have had, for the threads that are pinned to one.

A pin keeps what an agent does, and never frees it from what its file forbids today.
"""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from perdure.core.agent import AgentDefinition
from perdure.core.restrictions import AllowList, Restrictions
from perdure.core.values import Json, now_ms
from perdure.project.catalog import Project
from perdure.store import fetch
from perdure.store.tables import JsonText, Millis, insert, metadata, required, runs, threads

file_versions = sa.Table(
    "file_versions",
    metadata,
    required("agent", primary_key=True),
    required("version", primary_key=True),
    required("definition", JsonText),
    required("created_at", Millis),
)
_c = file_versions.c
_RESTRICTIONS = TypeAdapter(Restrictions)

MAX_LISTED = 500
# Taken from today's file alone, and never stored: a server's entry may hold a credential.
TODAYS = {
    "mcp_servers",
    "projects",
    "allowed_models",
    "context_providers",
    "on_busy",
    "on_disconnect",
}
SWITCHED_ON = ("self_improvement", "dynamic_automations", "dynamic_connections")


class PinnedDefinition(AgentDefinition):
    pinned: str

    @property
    def version(self) -> str:
        return self.pinned


@dataclass(frozen=True, slots=True)
class FileVersion:
    version: str
    created_at: int


def record(db: sa.Connection, project: Project) -> None:
    agents = [agent for agent in project.agents.values() if agent.id in project.markdown_agents]
    rows = [
        {"agent": agent.id, "version": agent.version, "created_at": now_ms()}
        | {"definition": _as_json(agent)}
        for agent in sorted(agents, key=lambda agent: agent.id)
    ]
    if rows:
        db.execute(insert(db, file_versions).on_conflict_do_nothing(), rows)


def _as_json(agent: AgentDefinition) -> Json:
    keys = agent.model_dump(exclude_unset=True, exclude=TODAYS)
    return {
        "keys": keys,
        "restrictions": _RESTRICTIONS.dump_python(agent.restrictions, mode="json"),
    }


def listing(db: sa.Connection, agent_id: str) -> list[FileVersion]:
    query = sa.select(_c.version, _c.created_at).where(_c.agent == agent_id)
    return fetch.every(db, FileVersion, query.order_by(_c.created_at.desc()).limit(MAX_LISTED))


def exists(db: sa.Connection, agent_id: str, version: str) -> bool:
    return bool(
        db.scalar(sa.select(sa.exists().where(_c.agent == agent_id, _c.version == version)))
    )


def has_run(db: sa.Connection, thread_key: int, version: str) -> bool:
    ran = sa.exists().where(runs.c.thread_key == thread_key, runs.c.version == version)
    return bool(db.scalar(sa.select(ran)))


def pinned_on(db: sa.Connection, thread_key: int, agent_id: str, version: str) -> Json | None:
    """That version, if the thread is pinned to it."""
    is_pinned = sa.exists().where(threads.c.key == thread_key, threads.c.pinned_file == version)
    query = sa.select(_c.definition).where(_c.agent == agent_id, _c.version == version, is_pinned)
    stored: Json | None = db.scalar(query)
    return stored


def bound_by(today: AgentDefinition, stored: Json, version: str) -> PinnedDefinition:
    """The version as it was stored, under the stricter of its own restrictions and today's."""
    old = AgentDefinition.model_validate(stored["keys"])
    restrictions = _RESTRICTIONS.validate_python(stored["restrictions"]) | today.restrictions
    restrictions |= Restrictions(denied_tools=tuple(today.binding_denials))
    if (earlier := old.permissions) and earlier != today.permissions:  # It waives nothing now.
        allowed = AllowList(tuple(earlier.allow), "ask" if earlier.mode == "ask" else "refuse")
        lists = () if earlier.mode == "yolo" else (allowed,)
        restrictions |= Restrictions(denied_calls=tuple(earlier.deny), allow_lists=lists)
    excluded = [*old.tool_policy.excluded, *today.tool_policy.excluded]
    limits = {name: _least(most, getattr(today.limits, name)) for name, most in old.limits}
    changes: Json = {name: getattr(today, name) for name in (*TODAYS, "permissions")}
    changes |= {name: getattr(old, name) and getattr(today, name) for name in SWITCHED_ON}
    changes |= {
        "restrictions": restrictions,
        "tool_policy": old.tool_policy.model_copy(update={"excluded": excluded}),
        "limits": old.limits.model_copy(update={k: v for k, v in limits.items() if v is not None}),
        "skills": _common_skills(old.skills, today.skills),
        "knowledge": _common_folders(old.knowledge, today.knowledge),
        "approvers": old.approvers | today.approvers,
        "authorization_policy": today.authorization_policy or old.authorization_policy,
        "model_policy": (today if today.model_policy.model_fields_set else old).model_policy,
    }
    if steps := [each.max_steps for each in (old, today) if "max_steps" in each.model_fields_set]:
        changes["max_steps"] = min(steps)
    given = old.model_fields_set | changes.keys()
    return PinnedDefinition.model_construct(given, **dict(old) | changes, pinned=version)


def _least(*numbers: Any) -> Any:
    return min((number for number in numbers if number is not None), default=None)


def _common_skills(old: Any, today: Any) -> Any:
    if old is False or today is False:
        return False
    if not isinstance(today, list) or "*" in today:
        return old
    if not isinstance(old, list) or "*" in old:
        return today
    return [name for name in old if name in today]


def _common_folders(old: list[str], today: list[str]) -> list[str]:
    """Of two folders of which one holds the other, the inner one."""
    pairs = [(one, other) for one in old for other in today]
    pairs += [(other, one) for one, other in pairs if one != other]
    return [inner for inner, outer in pairs if PurePosixPath(inner).is_relative_to(outer)]
