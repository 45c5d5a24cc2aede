"""Skills that a tenant stores or an agent learns. Each change is a new version."""

from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from perdure.core.errors import Conflict
from perdure.core.identity import User
from perdure.core.values import now_ms
from perdure.features.vault.store import has_secret_after
from perdure.store import fetch
from perdure.store.paging import Page, Paging
from perdure.store.tables import Millis, SafeText, insert, key, metadata, required

MAX_SKILLS = 200  # On one shelf.
KEPT_VERSIONS = 100
MASKED_AT_ONCE = 50

skill_versions = sa.Table(
    "skill_versions",
    metadata,
    key(),
    required("tenant"),
    required("agent"),
    required("owner"),
    required("name"),
    required("version", sa.Integer),
    required("description"),
    required("instructions"),
    required("deleted", sa.Boolean),  # By the agent, so that a person can still restore it.
    required("author"),
    sa.Column("run_id", SafeText),
    required("created_at", Millis),
    sa.Index("skill_versions_by_name", "tenant", "agent", "owner", "name", "version", unique=True),
    sqlite_autoincrement=True,
)
_c = skill_versions.c
_later = skill_versions.alias("later")
_IS_LATEST = ~sa.exists().where(
    *(_later.c[name] == _c[name] for name in ("tenant", "agent", "owner", "name")),
    _later.c.version > _c.version,
)


class Shelf(NamedTuple):
    """With no agent, the tenant's own skills. With no owner, those that all may use."""

    tenant: str
    agent: str = ""
    owner: str = ""


class Text(NamedTuple):
    description: str
    instructions: str
    deleted: bool = False


@dataclass(frozen=True, slots=True)
class SkillSummary:
    agent: str
    owner: str
    name: str
    version: int
    description: str
    author: str


@dataclass(frozen=True, slots=True)
class SkillRow(SkillSummary):
    key: int
    instructions: str
    deleted: bool
    run_id: str | None
    created_at: int


def _on(*shelves: Shelf) -> sa.ColumnElement[bool]:
    places = (
        (_c.tenant == s.tenant) & (_c.agent == s.agent) & (_c.owner == s.owner) for s in shelves
    )
    return sa.or_(*places)


def summaries(db: sa.Connection, *shelves: Shelf) -> list[SkillSummary]:
    """The skills in use, without their instructions. A person's own come after shared ones."""
    query = sa.select(_c.agent, _c.owner, _c.name, _c.version, _c.description, _c.author)
    query = query.where(_on(*shelves), _IS_LATEST, ~_c.deleted)
    return fetch.every(db, SkillSummary, query.order_by(_c.agent, _c.owner, _c.name))


def listing(db: sa.Connection, paging: Paging, *shelves: Shelf) -> Page[SkillRow]:
    return paging.fetch(
        db, SkillRow, skill_versions.select().where(_on(*shelves), _IS_LATEST), _c.key
    )


def versions(db: sa.Connection, shelf: Shelf, name: str, paging: Paging) -> Page[SkillRow]:
    return paging.fetch(
        db, SkillRow, skill_versions.select().where(_on(shelf), _c.name == name), _c.version
    )


def get(db: sa.Connection, shelf: Shelf, name: str, version: int | None = None) -> SkillRow | None:
    query = skill_versions.select().where(_on(shelf), _c.name == name)
    if version is not None:
        query = query.where(_c.version == version)
    return fetch.first(db, SkillRow, query.order_by(_c.version.desc()).limit(1))


def save(
    db: sa.Connection, shelf: Shelf, name: str, text: Text, author: str, run_id: str | None = None
) -> SkillRow:
    """Returns the latest version. Saving the same text again adds none, so this may be repeated."""
    while True:  # A racing save may take the next number first.
        last = get(db, shelf, name)
        if last and Text(last.description, last.instructions, last.deleted) == text:
            return last
        if (last is None or last.deleted) and len(summaries(db, shelf)) >= MAX_SKILLS:
            raise Conflict(f"There are {MAX_SKILLS} skills here already. Delete one first.")
        version = last.version + 1 if last else 1
        values = shelf._asdict() | text._asdict() | {"author": author, "run_id": run_id}
        add = insert(db, skill_versions).values(
            name=name, version=version, created_at=now_ms(), **values
        )
        if row := fetch.first(db, SkillRow, add.on_conflict_do_nothing().returning(skill_versions)):
            old = _c.version <= version - KEPT_VERSIONS
            db.execute(skill_versions.delete().where(_on(shelf), _c.name == name, old))
            return row


def create(db: sa.Connection, shelf: Shelf, name: str, text: Text, author: str) -> SkillRow:
    """The same text again is harmless."""
    row = save(db, shelf, name, text, author)
    if row.version > 1:  # Judged by the write, so that one of two racing creations loses.
        raise Conflict(f"There is a skill {name!r} already. Use PUT.", code="skill_exists")
    return row


def authors_with_secrets(db: sa.Connection, saved_after: int) -> list[User]:
    """Those from whom an agent has learned a skill, and who have saved a secret since then."""
    has_secret = has_secret_after(_c.tenant, _c.author, saved_after)
    query = sa.select(_c.author, _c.tenant).where(_c.agent != "", has_secret).distinct()
    return [User(author, tenant) for author, tenant in db.execute(query)]


def learned_from(db: sa.Connection, author: User, after: int) -> list[SkillRow]:
    """Every version, with any agent, a page at a time."""
    theirs = _c.tenant == author.tenant, _c.agent != "", _c.author == author.id, _c.key > after
    query = skill_versions.select().where(*theirs).order_by(_c.key).limit(MASKED_AT_ONCE)
    return fetch.every(db, SkillRow, query)


def redact(db: sa.Connection, row: SkillRow) -> None:
    """The one change that a version ever gets: a secret is taken out of it."""
    text = {"description": row.description, "instructions": row.instructions}
    db.execute(skill_versions.update().where(_c.key == row.key).values(text))


def delete(db: sa.Connection, shelf: Shelf, name: str) -> None:
    """With all its versions."""
    db.execute(skill_versions.delete().where(_on(shelf), _c.name == name))


def forget_agent(db: sa.Connection, tenant: str, agent: str) -> None:
    db.execute(skill_versions.delete().where(_c.tenant == tenant, _c.agent == agent))
