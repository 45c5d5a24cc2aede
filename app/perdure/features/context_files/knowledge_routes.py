"""Searching an agent's knowledge, how far it is indexed, and the pages that sources link to.

The project's folders are for whoever may use the agent. Context files are for its editors.
"""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby
from typing import Annotated, Literal

from fastapi import Depends, Header, Query, Response
from fastapi.responses import HTMLResponse

from perdure.cluster.agents import Agents
from perdure.core.agent import AgentDefinition
from perdure.core.errors import NotFound
from perdure.core.identity import User
from perdure.core.values import Json
from perdure.features.context_files.files import ContextFiles
from perdure.features.context_files.index import store
from perdure.features.context_files.index.meaning import Meaning
from perdure.features.context_files.index.shelf import Shelf, View
from perdure.features.context_files.knowledge import MAX_QUERY, Knowledge, full_path
from perdure.features.context_files.reading.kinds import kind_of
from perdure.run.metering import Payer
from perdure.web.routing import OMITTED, Caller, Given, Resource, api

router = api("knowledge")

INERT = {
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
    "Vary": "Accept",
}
STYLE = """body { max-width: 46em; margin: 2em auto; padding: 0 1em; font: 16px/1.5 system-ui }
p { white-space: pre-wrap } :target { outline: 2px solid #fc3; outline-offset: 8px }"""
FOR_PEOPLE: dict[int | str, Json] = {200: {"content": {"text/html": {}, "application/pdf": {}}}}
Status = Literal["failed", "pending", "ready"]  # In the order in which they are listed.


class Passage(Resource):
    source: str
    text: str
    score: float
    title: str
    url: str


class Passages(Resource):
    items: list[Passage]
    pending: int
    warning: str | None = OMITTED


class DocumentStatus(Resource):
    path: str
    status: Status
    passages: int
    problem: str | None


class Documents(Resource):
    items: list[DocumentStatus]
    files: int
    pending: int
    failed: int
    problem: str | None


class Section(Resource):
    anchor: str
    heading: str
    text: str


class Document(Resource):
    path: str
    sections: list[Section]
    whole: bool


@dataclass(frozen=True, slots=True)
class Reader:
    user: User
    agent: AgentDefinition
    edits: bool
    all_shelves: Sequence[Shelf]

    @property
    def shelves(self) -> list[Shelf]:
        return [shelf for shelf in self.all_shelves if self.edits or not shelf.place.agent]


async def _reader(
    caller: Caller,
    agents: Given[Agents],
    files: Given[ContextFiles],
    knowledge: Given[Knowledge],
    agent: str,
) -> Reader:
    user = caller.user
    definition, edits = await agents.get(user, agent), await agents.may_edit(user, agent)
    shelves = knowledge.shelves(user, definition, await files.for_run(user, definition.id))
    return Reader(user, definition, edits, shelves)


Reading = Annotated[Reader, Depends(_reader)]


@router.get("/agents/{agent}/knowledge")
async def search_knowledge(
    reader: Reading,
    knowledge: Given[Knowledge],
    query: Annotated[str, Query(max_length=MAX_QUERY)] = "",
    limit: Annotated[int, Query(ge=1, le=200)] = 10,
) -> Passages:
    """Best first. `pending` counts the files that are not yet indexed."""
    payer = Payer(reader.user, reader.agent.id)
    found = await knowledge.search(reader.agent, reader.shelves, query, limit, payer)
    items = [
        Passage(
            source=each.source, text=each.text, score=each.score, title=each.title, url=each.url
        )
        for each in found.items
    ]
    return Passages(items=items, pending=found.pending, warning=found.warning)


@router.get("/agents/{agent}/documents")
async def list_documents(
    reader: Reading,
    knowledge: Given[Knowledge],
    meaning: Given[Meaning],
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
    offset: Annotated[int, Query(ge=0)] = 0,
) -> Documents:
    """Those that failed come first, and then those that are pending."""
    views = await knowledge.views(reader.shelves)
    embedded = {shelf for shelf, _ in views if await knowledge.is_embedded(shelf)}

    def statuses() -> Iterator[tuple[Status, bool, str, int, str | None]]:
        for shelf, view in views:
            for path, cause in view.contents.problems.items():
                yield "failed", False, full_path(shelf, path), 0, cause
            for path, name in view.contents.files.items():
                if (each := view.documents.get(name)) is None:
                    yield "pending", True, full_path(shelf, path), 0, None
                    continue
                waits = shelf in embedded and meaning.knows(each.language)
                status = "pending" if waits and each.key in view.without_vectors else each.status
                problem = each.problem or each.embedding_problem
                yield status, not problem, full_path(shelf, path), each.passages, problem

    rows = await asyncio.to_thread(lambda: sorted(statuses(), key=lambda row: row[:3]))
    items = [
        DocumentStatus(path=path, status=status, passages=passages, problem=problem)
        for status, _, path, passages, problem in rows[offset : offset + limit]
    ]
    pending, failed = (sum(row[0] == status for row in rows) for status in ("pending", "failed"))
    stopped = (view.shelf.problem for _, view in views if view.shelf and view.shelf.problem)
    problem = next(stopped, None) if pending else None
    return Documents(items=items, files=len(rows), pending=pending, failed=failed, problem=problem)


@router.get("/agents/{agent}/documents/{path:path}", responses=FOR_PEOPLE, response_model=Document)
async def get_document(
    reader: Reading,
    knowledge: Given[Knowledge],
    meaning: Given[Meaning],
    path: str,
    passage: str | None = None,
    accept: Annotated[str, Header()] = "",
) -> Document | Response:
    """A browser gets a page, or the PDF itself. Of a context file, a link shows one `passage`."""
    # A context file may have the same path as one of the project's, and its link names a passage.
    shelves = [s for s in reader.all_shelves if s.place.agent] if passage else reader.shelves
    for shelf, view in await knowledge.views(shelves):
        if (name := _name_on(shelf, view, path)) is None:
            continue
        key = view.documents[view.contents.files[name]].key
        rows = await meaning.database.read(store.passages_of, key)
        if not (whole := reader.edits or not shelf.place.agent):
            rows = [row for row in rows if row.digest == passage]
        if not rows:
            continue
        for_browser = "text/html" in accept or "application/pdf" in accept
        is_pdf = for_browser and whole and kind_of(name) == "pdf"
        if is_pdf and (data := await shelf.origin.original(name)):
            return Response(data, headers={"Vary": "Accept"}, media_type="application/pdf")
        sections = [
            Section(anchor=anchor, heading=heading, text="\n\n".join(row.text for row in same))
            for (anchor, heading), same in groupby(rows, lambda row: (row.anchor, row.heading))
        ]
        document = Document(path=path, sections=sections, whole=whole)
        return HTMLResponse(_page(document), headers=INERT) if for_browser else document
    raise NotFound(f"There is no document {path!r}, or it has changed.", code="file_not_found")


def _name_on(shelf: Shelf, view: View, path: str) -> str | None:
    prefix = "" if shelf.place.name in ("", ".") else f"{shelf.place.name}/"
    name = path.removeprefix(prefix)
    is_there = path.startswith(prefix) and view.contents.files.get(name) in view.documents
    return name if is_there else None


def _page(document: Document) -> str:
    sections = "".join(
        f'<section id="{escape(each.anchor)}"><h2>{escape(each.heading)}</h2>'
        f'<p dir="auto">{escape(each.text)}</p></section>'
        for each in document.sections
    )
    title = escape(document.path)
    return f"<!doctype html><title>{title}</title><style>{STYLE}</style><h1>{title}</h1>{sections}"
