"""Documents and their passages. A document is known by its content, and never changes.

Which path has which content is not stored. Each replica reads that from its own disk, so replicas
with different files only ever add to each other's work.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal, NamedTuple, cast

import sqlalchemy as sa

from perdure.core.values import digest, now_ms
from perdure.features.context_files.reading.kinds import Kind
from perdure.features.context_files.reading.passages import Converted, with_heading
from perdure.store import fetch, words
from perdure.store.tables import (
    Millis,
    SafeText,
    among,
    insert,
    key,
    metadata,
    part_of,
    partial_index,
    required,
)

READERS_VERSION = 1  # A new one, here or in `words`, has every file read again.
VERSION = f"{READERS_VERSION}.{words.VERSION}"
KEPT_UNUSED_MS = 24 * 3600 * 1000  # For another replica, or a deploy that is rolled back.
REMOVED_AT_ONCE = 200

shelves = sa.Table(
    "knowledge_shelves",
    metadata,
    key(),
    required("tenant"),
    required("agent"),
    required("name"),
    required("revision", sa.BigInteger, default=0),  # Counts the changes to its documents.
    required("removals", sa.BigInteger, default=0),
    sa.Column("problem", SafeText),  # Why its indexing has stopped, until `retry_at`.
    required("retry_at", Millis, default=0),
    sa.Index("knowledge_shelves_by_place", "tenant", "agent", "name", unique=True),
    sqlite_autoincrement=True,
)
documents = sa.Table(
    "knowledge_documents",
    metadata,
    key(),
    part_of("knowledge_shelves", "shelf_key"),
    required("content_id", sa.Text),
    required("status", sa.Text),
    sa.Column("problem", SafeText),
    required("language", sa.Text, default=""),
    required("passages", sa.Integer, default=0),
    required("revision", sa.BigInteger),  # Its shelf's, when it last changed.
    sa.Column("unused_since", Millis),
    sa.Column("data", sa.LargeBinary),  # The file, while it is pending, so any replica can read it.
    sa.Index("knowledge_documents_by_content", "shelf_key", "content_id", unique=True),
    sa.Index("knowledge_documents_by_revision", "shelf_key", "revision"),
    partial_index("knowledge_documents_pending", "shelf_key", "key", where="status = 'pending'"),
    sqlite_autoincrement=True,
)
passages = sa.Table(
    "knowledge_passages",
    metadata,
    part_of("knowledge_documents", "document_key", primary_key=True),
    required("position", sa.Integer, primary_key=True),
    required("digest", sa.Text),
    required("terms", sa.LargeBinary),
    required("anchor"),
    required("heading"),
    required("text"),
    sa.Index("knowledge_passages_by_digest", "digest"),
)
# How far each model has got with a document. Its vectors are deleted with this row.
embeddings = sa.Table(
    "knowledge_embeddings",
    metadata,
    key(),
    part_of("knowledge_documents", "document_key"),
    required("model"),
    required("done", sa.Integer),  # How many of its passages, from the first.
    sa.Column("problem", SafeText),
    sa.Column("unused_since", Millis),
    sa.Index("knowledge_embeddings_by_document", "document_key", "model", unique=True),
    sqlite_autoincrement=True,
)
_shelf, _document, _passage, _embedding = shelves.c, documents.c, passages.c, embeddings.c
_OF_THIS_VERSION = _document.content_id.startswith(f"{VERSION}:")
IN_USE = _document.unused_since.is_(None) & _OF_THIS_VERSION
PENDING = sa.text("status = 'pending'")  # As in its index, which a bound value would not match.


class Place(NamedTuple):
    """A shelf holds the documents of one folder, or those uploaded to one agent."""

    tenant: str  # This and the agent are empty for a project's folder.
    agent: str
    name: str  # The folder, or the link's path. Empty for uploads.


@dataclass(frozen=True, slots=True)
class ShelfRow:
    key: int
    tenant: str
    agent: str
    revision: int
    removals: int
    problem: str | None
    retry_at: int


@dataclass(frozen=True, slots=True)
class Document:
    key: int
    content_id: str
    status: Literal["pending", "ready", "failed"]
    problem: str | None
    language: str
    passages: int
    unused_since: int | None
    embedded: int | None
    embedding_problem: str | None


@dataclass(frozen=True, slots=True)
class PassageRow:
    document_key: int
    position: int
    digest: str
    anchor: str
    heading: str
    text: str


class Result(NamedTuple):
    """Of reading a document: its passages, or why there are none."""

    document_key: int
    outcome: Converted | str


def fingerprint(data: bytes) -> str:
    return sha256(data).hexdigest()


def content_id(kind: Kind, fingerprint: str) -> str:
    return f"{VERSION}:{kind}:{fingerprint}"


def _at(place: Place) -> sa.ColumnElement[bool]:
    return sa.and_(*(_shelf[name] == value for name, value in place._asdict().items()))


def find_shelf(db: sa.Connection, place: Place) -> ShelfRow | None:
    return fetch.first(db, ShelfRow, shelves.select().where(_at(place)))


def shelf_by_key(db: sa.Connection, shelf_key: int) -> ShelfRow | None:
    return fetch.first(db, ShelfRow, shelves.select().where(_shelf.key == shelf_key))


def changing(db: sa.Connection, shelf: Place | int) -> ShelfRow | None:
    """Begin a change. It locks the shelf, so revisions are committed in their order."""
    if isinstance(shelf, Place):
        db.execute(insert(db, shelves).values(shelf._asdict()).on_conflict_do_nothing())
    change = shelves.update().where(_at(shelf) if isinstance(shelf, Place) else _shelf.key == shelf)
    query = change.values(revision=_shelf.revision + 1).returning(shelves)
    return fetch.first(db, ShelfRow, query)


def set_problem(db: sa.Connection, shelf_key: int, problem: str | None, retry_at: int) -> None:
    change = shelves.update().where(_shelf.key == shelf_key)
    db.execute(change.values(problem=problem, retry_at=retry_at))


def changed_since(
    db: sa.Connection, shelf_key: int, revision: int, model: str | None
) -> list[Document]:
    by_model = (_embedding.document_key == _document.key) & (_embedding.model == (model or ""))
    query = sa.select(
        *(column for column in _document if column is not _document.data),
        _embedding.done.label("embedded"),
        _embedding.problem.label("embedding_problem"),
    ).select_from(documents.outerjoin(embeddings, by_model))
    newer = (_document.shelf_key == shelf_key) & (_document.revision > revision)
    return fetch.every(db, Document, query.where(newer))


def stage(db: sa.Connection, place: Place, files: Sequence[tuple[str, bytes]]) -> None:
    """Add contents, by their ids, for the queue to read. One that is there already stays."""
    if files and (shelf := changing(db, place)):
        about = {"shelf_key": shelf.key, "revision": shelf.revision, "status": "pending"}
        rows = [about | {"content_id": name, "data": data} for name, data in files]
        db.execute(insert(db, documents).on_conflict_do_nothing(), rows)


def add_converted(db: sa.Connection, place: Place, name: str, converted: Converted) -> None:
    stage(db, place, [(name, b"")])
    found = sa.select(_document.shelf_key, _document.key).join(shelves)
    shelf_key, document = db.execute(found.where(_at(place), _document.content_id == name)).one()
    save_results(db, shelf_key, [Result(document, converted)])


def next_to_read(
    db: sa.Connection, shelf_key: int, most: int, most_bytes: int
) -> list[tuple[int, Kind, bytes]]:
    waiting = sa.select(_document.key, sa.func.length(_document.data))
    waiting = waiting.where(_document.shelf_key == shelf_key, PENDING, IN_USE)
    keys: list[int] = []
    for document_key, size in db.execute(waiting.order_by(_document.key).limit(most)):
        if (most_bytes := most_bytes - size) >= 0 or not keys:
            keys.append(document_key)
    query = sa.select(_document.key, _document.content_id, _document.data)
    rows = db.execute(query.where(_document.key.in_(keys), _document.data.is_not(None)))
    return [(row.key, cast(Kind, row.content_id.split(":")[1]), row.data) for row in rows]


def save_results(db: sa.Connection, shelf_key: int, results: Sequence[Result]) -> None:
    """Of those that are still pending: another replica may have been quicker."""
    if not (shelf := changing(db, shelf_key)):
        return
    keys = [result.document_key for result in results]
    statuses = sa.select(_document.key, _document.status).where(_document.key.in_(keys))
    pending = {row.key for row in db.execute(statuses) if row.status == "pending"}
    changes, rows = [], []
    for document_key, outcome in (each for each in results if each.document_key in pending):
        change = {"of": document_key, "data": None, "revision": shelf.revision}
        if isinstance(outcome, str):
            read = {"status": "failed", "problem": outcome, "language": "", "passages": 0}
        else:
            read = {"status": "ready", "problem": outcome.omission, "language": outcome.language}
            read["passages"] = len(outcome.passages)
            rows += [
                {"document_key": document_key, "position": position, **passage._asdict()}
                | {"digest": digest(with_heading(passage.heading, passage.text))}
                for position, passage in enumerate(outcome.passages)
            ]
        changes.append(change | read)
    if changes:
        db.execute(documents.update().where(_document.key == sa.bindparam("of")), changes)
    for start in range(0, len(rows), 1000):
        db.execute(passages.insert(), rows[start : start + 1000])


def terms_of(db: sa.Connection, keys: Collection[int]) -> Sequence[tuple[int, int, bytes]]:
    query = sa.select(_passage.document_key, _passage.position, _passage.terms)
    query = query.where(among(db, _passage.document_key, keys))
    return db.execute(query.order_by(_passage.document_key, _passage.position)).all()


_TEXTS = sa.select(*(column for column in _passage if column is not _passage.terms))


def passages_at(db: sa.Connection, places: Collection[tuple[int, int]]) -> list[PassageRow]:
    """By document and position."""
    query = _TEXTS.where(is_at(_passage.document_key, _passage.position, places))
    return fetch.every(db, PassageRow, query)


def is_at(
    document: sa.ColumnElement[int],
    position: sa.ColumnElement[int],
    places: Collection[tuple[int, int]],
) -> sa.ColumnElement[bool]:
    """The first two conditions are for the index, which SQLite does not use for pairs."""
    keys, positions = {each[0] for each in places}, {each[1] for each in places}
    return document.in_(keys) & position.in_(positions) & sa.tuple_(document, position).in_(places)


def passages_of(
    db: sa.Connection, document_key: int, start: int = 0, most: int | None = None
) -> list[PassageRow]:
    query = _TEXTS.where(_passage.document_key == document_key, _passage.position >= start)
    return fetch.every(db, PassageRow, query.order_by(_passage.position).limit(most))


def mark_use(db: sa.Connection, place: Place, used: Iterable[int], unused: Iterable[int]) -> None:
    if shelf := changing(db, place):
        for keys, since in ((used, None), (unused, now_ms())):
            change = documents.update().where(among(db, _document.key, keys))
            db.execute(change.values(unused_since=since, revision=shelf.revision))


def keep_only(db: sa.Connection, place: Place, content_ids: Collection[str]) -> None:
    """At once, for uploads, on which all replicas agree."""
    if shelf := changing(db, place):
        held = sa.select(_document.key, _document.content_id).where(
            _document.shelf_key == shelf.key
        )
        kept = {name.split(":")[2] for name in content_ids}  # In any release's reading of it.
        rows = db.execute(held)
        _remove(db, shelf.key, [k for k, name in rows if name.split(":")[2] not in kept])


def _remove(db: sa.Connection, shelf_key: int, keys: Collection[int]) -> None:
    if keys:
        change = shelves.update().where(_shelf.key == shelf_key)
        db.execute(change.values(removals=_shelf.removals + 1))
        db.execute(documents.delete().where(among(db, _document.key, keys)))


def remove_shelves(db: sa.Connection, tenant: str, agent: str, name: str | None = None) -> None:
    which = (_shelf.tenant == tenant) & (_shelf.agent == agent)
    db.execute(shelves.delete().where(which if name is None else which & (_shelf.name == name)))


def any_shelf(db: sa.Connection) -> bool:
    return db.scalar(sa.select(_shelf.key).limit(1)) is not None


def mark_others_unused(db: sa.Connection, folders: Collection[str], model: str | None) -> None:
    """Folders and models that this replica does not name. One that does takes the mark off."""
    unnamed = sa.select(_shelf.key).where(_shelf.agent == "", _shelf.name.not_in(folders))
    for shelf_key in db.scalars(unnamed.order_by(_shelf.key)).all():
        if shelf := changing(db, shelf_key):
            unmarked = (_document.shelf_key == shelf_key) & _document.unused_since.is_(None)
            marks = {"unused_since": now_ms(), "revision": shelf.revision}
            db.execute(documents.update().where(unmarked).values(marks))
    is_own, marked = _embedding.model == (model or ""), _embedding.unused_since.is_not(None)
    db.execute(embeddings.update().where(is_own, marked).values(unused_since=None))
    db.execute(embeddings.update().where(~is_own, ~marked).values(unused_since=now_ms()))


def remove_some_unused(db: sa.Connection) -> bool:
    """Whether there may be more."""
    long_ago = now_ms() - KEPT_UNUSED_MS
    is_old = _document.unused_since < long_ago
    shelf_key = db.scalar(sa.select(_document.shelf_key).where(is_old).limit(1))
    if shelf_key and changing(db, shelf_key):
        old = sa.select(_document.key).where(_document.shelf_key == shelf_key, is_old)
        _remove(db, shelf_key, db.scalars(old.limit(REMOVED_AT_ONCE)).all())
        return True
    old = sa.select(_embedding.key).where(_embedding.unused_since < long_ago).limit(REMOVED_AT_ONCE)
    return db.execute(embeddings.delete().where(_embedding.key.in_(old))).rowcount > 0
