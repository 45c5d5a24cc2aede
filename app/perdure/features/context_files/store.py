"""What an agent can search and read: uploaded files, and links to the server's folders."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from perdure.core.errors import Conflict, NotFound
from perdure.core.identity import User
from perdure.core.settings import MIB
from perdure.core.values import Json, now_ms
from perdure.features.context_files.index import store as index
from perdure.features.context_files.index.store import Place
from perdure.features.context_files.reading.kinds import BINARY, kind_of
from perdure.features.context_files.reading.passages import Converted
from perdure.store import audit, fetch
from perdure.store.paging import Page, Paging
from perdure.store.tables import Millis, SafeText, advisory_lock, insert, key, metadata, required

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
    sa.Column("content", SafeText),  # Late, so that SQLite reads the others without it.
    sa.Column("data", sa.LargeBinary),  # A file that is not text, whose text `content` is.
    sa.Column("fingerprint", sa.Text),  # Of what was uploaded. 0.1.0 stored none.
    sa.Index("context_files_by_path", "tenant", "agent", "path", unique=True),
    # So that a search need not read past each file's content.
    sa.Index("context_files_by_content", "tenant", "agent", "path", "fingerprint", "folder"),
    sqlite_autoincrement=True,
)
_file = context_files.c
_ABOUT = [column for column in _file if column.name not in ("content", "data", "fingerprint")]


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
    query = sa.select(*_ABOUT, _file.content).where(_of(user, agent), _file.path == path)
    if (row := fetch.first(db, EntryWithContent, query)) is None:
        raise NotFound(f"There is no context file {path!r}.", code="file_not_found")
    return row


def upload(
    db: sa.Connection, user: User, agent: str, path: str, data: bytes, converted: Converted
) -> Entry:
    kind, fingerprint = kind_of(path), index.fingerprint(data)
    size = len(converted.text.encode())
    values: Json = {"content": converted.text, "fingerprint": fingerprint, "size": size}
    if kind in BINARY:
        values |= {"data": data, "size": max(size, len(data))}
    entry = _put(db, user, agent, path, values)
    place = Place(user.tenant, agent, "")
    index.add_converted(db, place, index.content_id(kind, fingerprint), converted)
    return entry


def link(db: sa.Connection, user: User, agent: str, path: str, folder: str) -> Entry:
    return _put(db, user, agent, path, {"folder": folder, "size": 0})


def _put(db: sa.Connection, user: User, agent: str, path: str, given: Json) -> Entry:
    _take_turn(db, user.tenant, agent)
    before = entries(db, user, agent)
    others, size = [row for row in before if row.path != path], given["size"]
    if len(others) >= MAX_ENTRIES or size + sum(row.size for row in others) > MAX_BYTES:
        limit = f"{MAX_ENTRIES} context files, of {MAX_BYTES // MIB} MiB in all"
        raise Conflict(f"An agent has at most {limit}. Delete some.", code="too_many_files")
    for row in others:
        if path.startswith(f"{row.path}/") or row.path.startswith(f"{path}/"):
            raise Conflict(f"path: {row.path!r} is in the way. Delete it.", code="path_taken")
    place = {"tenant": user.tenant, "agent": agent, "path": path}
    values: Json = dict.fromkeys(("content", "data", "fingerprint", "folder")) | given
    values |= {"author": user.id, "updated_at": now_ms()}
    add = insert(db, context_files).values(place | values)
    upsert = add.on_conflict_do_update(index_elements=list(place), set_=values)
    audit.record(db, user, "agent.link" if values["folder"] else "agent.upload", agent, path=path)
    entry = fetch.one(db, Entry, upsert.returning(*_ABOUT))
    for replaced in before:
        if replaced.path == path and (not entry.folder or replaced.folder != entry.folder):
            _remove_passages(db, user, agent, replaced)
    return entry


def delete(db: sa.Connection, user: User, agent: str, path: str) -> None:
    _take_turn(db, user.tenant, agent)
    entry = get(db, user, agent, path)
    db.execute(context_files.delete().where(_file.key == entry.key))
    _remove_passages(db, user, agent, entry)
    audit.record(db, user, "agent.delete_file", agent, path=path)


def _take_turn(db: sa.Connection, tenant: str, agent: str) -> None:
    advisory_lock(db, f"context_files/{tenant}/{agent}")


def _remove_passages(db: sa.Connection, user: User, agent: str, gone: Entry) -> None:
    place = Place(user.tenant, agent, gone.path if gone.folder else "")
    if not gone.folder and (left := content_ids(db, place)):
        index.keep_only(db, place, set(left.values()))
    else:
        index.remove_shelves(db, *place)


def _uploads_of(place: Place) -> sa.ColumnElement[bool]:
    return (_file.tenant == place.tenant) & (_file.agent == place.agent) & _file.folder.is_(None)


def content_ids(db: sa.Connection, place: Place) -> dict[str, str]:
    """Of the uploads, by path."""
    query = sa.select(_file.path, _file.fingerprint, _file.key).where(_uploads_of(place))
    found = {}
    for path, fingerprint, row_key in db.execute(query.order_by(_file.path)):
        # A row from 0.1.0 is text whatever its name, and is unchanged, so its key will do.
        kind = kind_of(path) if fingerprint or kind_of(path) not in BINARY else "text"
        found[path] = index.content_id(kind, fingerprint or str(row_key))
    return found


def original(db: sa.Connection, place: Place, path: str) -> bytes | None:
    query = sa.select(_file.data, _file.content).where(_uploads_of(place), _file.path == path)
    row = db.execute(query).first()
    return None if row is None else bytes(row.data or row.content.encode())


def stage(db: sa.Connection, place: Place, path: str) -> None:
    _take_turn(db, place.tenant, place.agent)
    if (data := original(db, place, path)) is not None:
        index.stage(db, place, [(content_ids(db, place)[path], data)])


def stage_linked(db: sa.Connection, place: Place, files: Sequence[tuple[str, bytes]]) -> None:
    """Unless the link has gone meanwhile, since nothing would remove these files again."""
    _take_turn(db, place.tenant, place.agent)
    of_agent = (_file.tenant == place.tenant) & (_file.agent == place.agent)
    if db.scalar(sa.select(_file.folder).where(of_agent, _file.path == place.name)):
        index.stage(db, place, files)


def forget_agent(db: sa.Connection, tenant: str, agent: str) -> None:
    _take_turn(db, tenant, agent)
    db.execute(context_files.delete().where(_file.tenant == tenant, _file.agent == agent))
    index.remove_shelves(db, tenant, agent)
