"""What an agent can search: the project's folders that it names, and its context files."""

import asyncio
import posixpath
from collections import OrderedDict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from urllib.parse import quote

from perdure.core.agent import AgentDefinition
from perdure.core.chores import Chores
from perdure.core.errors import PerdureError
from perdure.core.identity import User
from perdure.features.context_files.files import ContextFiles
from perdure.features.context_files.index.folders import Folder
from perdure.features.context_files.index.indexer import Indexer
from perdure.features.context_files.index.meaning import Meaning
from perdure.features.context_files.index.search import Hit, Search
from perdure.features.context_files.index.shelf import Origin, Shelf, View
from perdure.features.context_files.index.store import Place, passages_of
from perdure.features.context_files.origins import FolderOrigin, UploadOrigin
from perdure.features.context_files.reading.passages import with_heading
from perdure.features.context_files.reading.sections import Unreadable
from perdure.features.context_files.store import Entry
from perdure.run.metering import Payer
from perdure.toolkit.workspace import Workspace

# Of tenants' shelves, those used last stay in memory. The project's always do.
KEPT_SHELVES, KEPT_PASSAGES = 500, 300_000
MAX_QUERY = 2000
PATIENCE_SECONDS, LOOK_SECONDS = 10, 0.1  # For files that are still being read.


@dataclass(frozen=True, slots=True)
class Found:
    path: str
    anchor: str
    title: str
    url: str
    text: str
    score: float

    @property
    def source(self) -> str:
        return f"{self.path}#{self.anchor}" if self.anchor else self.path


@dataclass(frozen=True, slots=True)
class Results:
    items: list[Found]
    unread: int  # Files that cannot be found yet.
    pending: int  # With those that only lack their vectors.
    warning: str | None


def full_path(shelf: Shelf, path: str) -> str:
    """From the project's root, or among the agent's context files."""
    return posixpath.normpath(posixpath.join(shelf.place.name, path))


class Knowledge:
    def __init__(
        self, files: ContextFiles, meaning: Meaning, indexer: Indexer, chores: Chores
    ) -> None:
        self._files, self._meaning, self._indexer = files, meaning, indexer
        self._folders: dict[str, Shelf] = {}
        self._of_tenants: OrderedDict[tuple[Place, str | None, bool], Shelf] = OrderedDict()
        self._finishing = asyncio.Lock()
        chores.closing.push_async_callback(self._aclose)

    @property
    def folders(self) -> Sequence[str]:
        return list(self._folders)

    def folder(self, name: str) -> Shelf:
        if name not in self._folders:
            locate = partial(self._files.of_project, name)
            self._folders[name] = self._shelf(Place("", "", name), locate)
        return self._folders[name]

    def shelves(self, user: User, agent: AgentDefinition, entries: Sequence[Entry]) -> list[Shelf]:
        """`entries` are the agent's context files in this person's tenant, if they may use them."""
        names = dict.fromkeys((e.path, e.folder) if e.folder else ("", None) for e in entries)
        own = [
            self._of_tenant(user, Place(user.tenant, agent.id, n), folder) for n, folder in names
        ]
        return [*map(self.folder, agent.knowledge), *own]

    def _of_tenant(self, user: User, place: Place, folder: str | None) -> Shelf:
        kept, key = self._of_tenants, (place, folder, self._files.is_confined(user))
        if key not in kept:
            locate = partial(self._files.linked, user, folder) if folder else None
            sizes = [sum(len(s.documents) for s in each.view.segments) for each in kept.values()]
            while len(kept) >= KEPT_SHELVES or (len(kept) > 1 and sum(sizes) > KEPT_PASSAGES):
                kept.popitem(last=False)
                del sizes[0]
            kept[key] = self._shelf(place, locate)
        kept.move_to_end(key)
        return kept[key]

    def _shelf(self, place: Place, locate: Callable[[], Workspace] | None) -> Shelf:
        database = self._meaning.database
        origin: Origin = UploadOrigin(place, database)
        if locate:
            origin = FolderOrigin(place, Folder(partial(_located, locate)), database)
        return Shelf(place, origin, self._meaning, self._indexer.nudged.set)

    async def views(self, shelves: Sequence[Shelf]) -> list[tuple[Shelf, View]]:
        if self._meaning.in_memory:
            async with self._finishing:
                for shelf in shelves:
                    await shelf.current()
                    await shelf.staged()
                await self._indexer.finish_here()
        return [(shelf, await shelf.current()) for shelf in shelves]

    async def wait_until_read(self, shelves: Sequence[Shelf]) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                while any(view.unread for _, view in await self.views(shelves)):
                    await asyncio.sleep(LOOK_SECONDS)

    async def text_of(self, user: User, agent: str, link: Entry, path: str, waits: bool) -> str:
        """Of a file in a linked folder, as it is indexed. Raises Unreadable."""
        shelf = self._of_tenant(user, Place(user.tenant, agent, link.path), link.folder)
        if await asyncio.to_thread(shelf.origin.has_changed, path):
            await shelf.current(rescan=True)
        if waits:
            await self.wait_until_read([shelf])
        [(_, view)] = await self.views([shelf])
        if (name := view.contents.files.get(path)) is None:
            raise Unreadable(view.contents.problems.get(path, "There is no such document."))
        if (document := view.documents.get(name)) is None or document.status != "ready":
            raise Unreadable((document and document.problem) or "It is still being indexed.")
        rows = await self._meaning.database.read(passages_of, document.key)
        sections = groupby(rows, lambda row: (row.anchor, row.heading))
        return "\n\n".join(
            with_heading(heading, "\n\n".join(row.text for row in same))
            for (_, heading), same in sections
        )

    async def is_embedded(self, shelf: Shelf) -> bool:
        return await self._meaning.may_read(shelf.place.tenant if shelf.place.agent else None)

    async def search(
        self,
        agent: AgentDefinition,
        shelves: Sequence[Shelf],
        query: str,
        limit: int,
        payer: Payer,
    ) -> Results:
        assert payer.user is not None
        may_send = await self._meaning.may_read(payer.user.tenant, agent.model_policy)
        search = Search(self._meaning, query.strip(), payer if may_send else None)
        views = await self.views(shelves)
        hits = await search.best(views, limit)
        # A large folder is not scanned before each search, so the files that it gave are checked.
        if stale := await asyncio.to_thread(_changed_shelves, hits):
            views = [(shelf, await shelf.current(rescan=shelf in stale)) for shelf in shelves]
            hits = await search.best(views, limit)
        unread = sum(view.unread for _, view in views)
        unembedded = [view.unembedded for shelf, view in views if await self.is_embedded(shelf)]
        found = [_found(agent.id, hit) for hit in hits]
        return Results(found, unread, unread + sum(unembedded), search.warning)

    async def _aclose(self) -> None:
        for shelf in [*self._folders.values(), *self._of_tenants.values()]:
            await shelf.aclose()


def _located(locate: Callable[[], Workspace]) -> Workspace:
    try:
        return locate()
    except PerdureError:  # Its message says where the folder is.
        raise Unreadable("The folder is missing, or is not one that may be read.") from None


def _changed_shelves(hits: Sequence[Hit]) -> set[Shelf]:
    return {hit.shelf for hit in hits if hit.shelf.origin.has_changed(hit.path)}


def _found(agent_id: str, hit: Hit) -> Found:
    path, passage = full_path(hit.shelf, hit.path), hit.passage
    url = f"/api/agents/{quote(agent_id, safe='')}/documents/{quote(path)}"
    if hit.shelf.place.agent:  # It shows this passage to one who may not open the whole file.
        url += f"?passage={passage.digest}"
    if passage.anchor:
        url += f"#{quote(passage.anchor, safe='=&')}"
    page = passage.anchor.replace("page=", "page ") if passage.anchor.startswith("page=") else ""
    name, place = posixpath.basename(path), passage.heading or page
    text = with_heading(passage.heading, passage.text)
    return Found(path, passage.anchor, f"{name}: {place}" if place else name, url, text, hit.score)
