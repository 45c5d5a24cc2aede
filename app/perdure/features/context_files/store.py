"""What an agent can search and read: uploaded text, and links to the server's folders."""

from dataclasses import dataclass

import sqlalchemy as sa

from perdure.core.errors import Conflict, NotFound
from perdure.core.identity import User
from perdure.core.settings import MIB
from perdure.core.values import Json, now_ms
from perdure.store import audit, fetch
from perdure.store.paging import Page, Paging
from perdure.store.tables import Millis, SafeText, insert, key, metadata, required

MAX_ENTRIES = 200  # Of one agent in one tenant, as is the next.
MAX_BYTES = 32 * MIB

context_files = sa.Table(
    "context_files",
    metadata,
    key(),
    required("tenant"),
    required("agent"),
    required("path"),
    sa.Column("folder", SafeText),  # Set on a link, and `content` on an upload.
    required("size", sa.Integer),
    required("author"),
    required("updated_at", Millis),
    sa.Column("content", SafeText),  # Last, so that SQLite reads the others without it.
    sa.Index("context_files_by_path", "tenant", "agent", "path", unique=True),
    sqlite_autoincrement=True,
)
_file = context_files.c
_ABOUT = [column for column in _file if column is not _file.content]


@dataclass(frozen=True, slots=True)
class Entry:
    """An uploaded file without its text, or a link."""

    key: int
    path: str
    folder: str | None
    size: int
    author: str
    updated_at: int


@dataclass(frozen=True, slots=True)
class EntryWithContent(Entry):
    content: str | None


def _of(user: User, agent: str) -> sa.ColumnElement[bool]:
    return (_file.tenant == user.tenant) & (_file.agent == agent)


def entries(db: sa.Connection, user: User, agent: str) -> list[Entry]:
    """By path."""
    rows = fetch.every(db, Entry, sa.select(*_ABOUT).where(_of(user, agent)))
    return sorted(rows, key=lambda row: row.path)


def listing(db: sa.Connection, user: User, agent: str, paging: Paging) -> Page[Entry]:
    return paging.fetch(db, Entry, sa.select(*_ABOUT).where(_of(user, agent)), _file.key)


def get(db: sa.Connection, user: User, agent: str, path: str) -> EntryWithContent:
    query = context_files.select().where(_of(user, agent), _file.path == path)
    if (row := fetch.first(db, EntryWithContent, query)) is None:
        raise NotFound(f"There is no context file {path!r}.", code="file_not_found")
    return row


def put(
    db: sa.Connection, user: User, agent: str, path: str, content: str | None, folder: str | None
) -> Entry:
    others = [row for row in entries(db, user, agent) if row.path != path]
    size = len(content.encode()) if content else 0
    if len(others) >= MAX_ENTRIES or size + sum(row.size for row in others) > MAX_BYTES:
        limit = f"{MAX_ENTRIES} context files, of {MAX_BYTES // MIB} MiB in all"
        raise Conflict(f"An agent has at most {limit}. Delete some.", code="too_many_files")
    for row in others:
        if path.startswith(f"{row.path}/") or row.path.startswith(f"{path}/"):
            raise Conflict(f"path: {row.path!r} is in the way. Delete it.", code="path_taken")
    place = {"tenant": user.tenant, "agent": agent, "path": path}
    values: Json = {"content": content, "folder": folder, "size": size}
    values |= {"author": user.id, "updated_at": now_ms()}
    add = insert(db, context_files).values(place | values)
    upsert = add.on_conflict_do_update(index_elements=list(place), set_=values)
    audit.record(db, user, "agent.link" if folder else "agent.upload", agent, path=path)
    return fetch.one(db, Entry, upsert.returning(*_ABOUT))


def delete(db: sa.Connection, user: User, agent: str, path: str) -> None:
    db.execute(context_files.delete().where(_file.key == get(db, user, agent, path).key))
    audit.record(db, user, "agent.delete_file", agent, path=path)


def forget_agent(db: sa.Connection, tenant: str, agent: str) -> None:
    db.execute(context_files.delete().where(_file.tenant == tenant, _file.agent == agent))
