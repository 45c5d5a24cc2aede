"""All that is held about a person, as one JSON document that is never whole in memory."""

import asyncio
import base64
import os
import stat
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from pydantic.alias_generators import to_camel

from perdure.core.identity import User
from perdure.core.settings import MIB, Settings
from perdure.core.values import Json, dumps, iso_time, now_ms
from perdure.features.personal_data import mentions, words
from perdure.features.personal_data.eraser import check_request
from perdure.run.events import to_agui
from perdure.store import audit, fetch, messages, tables, threads
from perdure.store.database import Database
from perdure.store.personal import Section, names
from perdure.store.rows import ThreadRow
from perdure.toolkit.thread_folders import ThreadFolders
from perdure.web.feature import Features

ROWS_PER_READ = 200
PIECE_BYTES = 8 * MIB
TIMES = ("at", "deadline")  # With every name that ends in `_at`.

_camel = cache(to_camel)  # It would be most of the work.

Pages = AsyncIterator[list[Json]]


class Exporter:
    def __init__(
        self, database: Database, settings: Settings, folders: ThreadFolders, features: Features
    ) -> None:
        self._database, self._settings, self._folders = database, settings, folders
        self._sections = [section for each in features.all for section in each.personal.exported]

    async def export(self, admin: User, person_id: str) -> AsyncIterator[bytes]:
        """It is refused, or entered in the audit log, before its first byte."""
        check_request(admin, person_id, self._settings)
        await self._database.write(audit.record, admin, "user.export", person_id)
        return self._document(User(person_id, admin.tenant))

    async def _document(self, person: User) -> AsyncIterator[bytes]:
        lists = {section.name: self._rows(section, person) for section in self._sections}
        lists |= {
            "auditAboutThem": self._audit_entries(person),
            "messages": self._messages(person),
            "files": self._files(person),
        }
        head = {"user": person.id, "tenant": person.tenant, "exportedAt": iso_time(now_ms())}
        yield dumps(head).removesuffix("}").encode()
        for name, pages in lists.items():
            yield f",\n{dumps(name)}:[".encode()
            comma = ""
            async for page in pages:
                if page:
                    yield (comma + ",".join(f"\n {dumps(item)}" for item in page)).encode()
                    comma = ","
            yield b"]"
        yield b"}\n"

    async def _rows(self, section: Section, person: User) -> Pages:
        key, query = section.table.primary_key.columns.values(), section.query(person)
        every_key = query.with_only_columns(*key, maintain_column_froms=True).order_by(*key)
        keys = await self._database.read(lambda db: db.execute(every_key).all())
        for start in range(0, len(keys), ROWS_PER_READ):
            some, row = keys[start : start + ROWS_PER_READ], sa.tuple_(*key)
            within = query.where(row >= tuple(some[0]), row <= tuple(some[-1])).order_by(*key)
            yield await self._database.read(_items_at, within, key[0], [each[0] for each in some])

    async def _audit_entries(self, person: User) -> Pages:
        c = audit.audit_log.c
        query = sa.select(c.actor, c.action, c.target, c.details, c.created_at).order_by(c.key)
        keys = await self._database.read(mentions.audit_entries_about, person)
        for start in range(0, len(keys), ROWS_PER_READ):
            some = c.key.in_(keys[start : start + ROWS_PER_READ])
            yield await self._database.read(_items, query.where(some))

    async def _messages(self, person: User) -> Pages:
        """Every branch of their own threads, and their turns in other people's."""
        read = self._database.read
        for thread in await read(_own_threads, person):
            async for page in self._messages_at(thread, [*range(1, thread.size + 1)]):
                yield page
        for key in await words.others_threads(self._database, person, []):
            if other := await read(threads.by_key, key):
                async for page in self._messages_at(other, await read(words.turns_in, person, key)):
                    yield page

    async def _messages_at(self, thread: ThreadRow, seqs: list[int]) -> Pages:
        def shown(db: sa.Connection, some: list[int]) -> list[Json]:
            rows = words.rows_at(db, thread.key, some)
            return [{"threadId": thread.id, **m} for m in to_agui(map(messages.from_row, rows))]

        for start in range(0, len(seqs), words.MESSAGES_PER_QUERY):
            yield await self._database.read(shown, seqs[start : start + words.MESSAGES_PER_QUERY])

    async def _files(self, person: User) -> Pages:
        for thread in await self._database.read(_own_threads, person):
            pieces = _pieces(self._folders.path_of(thread))
            while piece := await asyncio.to_thread(next, pieces, None):
                yield [{"threadId": thread.id, **piece}]


def _own_threads(db: sa.Connection, person: User) -> list[ThreadRow]:
    query = tables.threads.select().where(names(tables.threads.c.owner, person))
    return fetch.every(db, ThreadRow, query.order_by(tables.threads.c.key))


def _items(db: sa.Connection, query: sa.Select[*tuple[Any, ...]]) -> list[Json]:
    return [_item(row._asdict()) for row in db.execute(query)]


def _items_at(
    db: sa.Connection, query: sa.Select[*tuple[Any, ...]], column: sa.Column[Any], values: list[Any]
) -> list[Json]:
    """With a range alone, a planner may read all of the person's rows for each page."""
    return _items(db, query.where(tables.among(db, column, values)))


def _item(row: Mapping[str, Any]) -> Json:
    def shown(name: str, value: Any) -> Any:
        if isinstance(value, bytes):
            return base64.b64encode(value).decode()
        return iso_time(value) if value and (name in TIMES or name.endswith("_at")) else value

    return {_camel(name): shown(name, value) for name, value in row.items()}


def _pieces(workspace: Path) -> Iterator[Json]:
    """A model made these files, so no link is followed and no pipe is waited for."""
    if not workspace.is_dir():
        return
    for folder, _, file_names, descriptor in os.fwalk(workspace):
        for name in sorted(file_names):
            if not stat.S_ISREG(os.lstat(name, dir_fd=descriptor).st_mode):
                continue
            path = os.fsencode(Path(folder, name).relative_to(workspace)).decode(errors="replace")
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            try:
                opened = os.open(name, flags, dir_fd=descriptor)
            except OSError as error:  # It must not cut the rest of the export short.
                yield {"path": path, "error": error.strerror}
                continue
            with open(opened, "rb") as file:
                for offset in range(0, os.fstat(file.fileno()).st_size or 1, PIECE_BYTES):
                    yield {"path": path, "offset": offset, **_encoded(file.read(PIECE_BYTES))}


def _encoded(data: bytes) -> Json:
    with suppress(UnicodeDecodeError):
        return {"text": data.decode()}
    return {"base64": base64.b64encode(data).decode()}
