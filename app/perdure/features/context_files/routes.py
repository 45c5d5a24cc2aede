"""An agent's context files, for those who may edit it."""

from typing import Annotated

from fastapi import Depends

from perdure.cluster.agents import Agents
from perdure.core.errors import Forbidden, InvalidRequest
from perdure.core.identity import User
from perdure.core.values import iso_time
from perdure.features.context_files import store
from perdure.features.context_files.files import ContextFiles
from perdure.features.context_files.index.indexer import Indexer
from perdure.features.context_files.store import Entry
from perdure.store.database import Database
from perdure.web.routing import Body, Caller, Given, Listing, Paged, Resource, api

router = api("context files")

BYTES = {"schema": {"type": "string", "format": "binary"}}
FORMS = {"text/plain": {"schema": {"type": "string"}}, "application/octet-stream": BYTES}
FILE_BODY = {"requestBody": {"content": FORMS}}


class NewLink(Body):
    path: str
    folder: str


class LinkedFolder(Resource):
    path: str
    folder: str
    author: str
    updated_at: str

    @classmethod
    def of(cls, entry: Entry) -> "LinkedFolder":
        assert entry.folder is not None
        updated = iso_time(entry.updated_at)
        return cls(path=entry.path, folder=entry.folder, author=entry.author, updated_at=updated)


class UploadedFile(Resource):
    path: str
    size: int
    author: str
    updated_at: str

    @classmethod
    def of(cls, entry: Entry) -> "UploadedFile":
        updated = iso_time(entry.updated_at)
        return cls(path=entry.path, size=entry.size, author=entry.author, updated_at=updated)


class UploadedFileWithContent(UploadedFile):
    content: str


async def _editor(caller: Caller, agents: Given[Agents], agent: str) -> User:
    await agents.level(caller.user, agent)
    if not await agents.may_edit(caller.user, agent):
        raise Forbidden(f"Only someone who may edit {agent!r} can reach its context files.")
    return caller.user


Editor = Annotated[User, Depends(_editor)]


@router.get("/agents/{agent}/files")
async def list_context_files(
    user: Editor, database: Given[Database], agent: str, paging: Paged
) -> Listing[UploadedFile | LinkedFolder]:
    page = await database.read(store.listing, user, agent, paging)
    items = [LinkedFolder.of(row) if row.folder else UploadedFile.of(row) for row in page.rows]
    return Listing(items=items, next_cursor=page.next_cursor)


@router.post("/agents/{agent}/files", status_code=201)
async def link_context_folder(
    user: Editor, files: Given[ContextFiles], agent: str, body: NewLink
) -> LinkedFolder:
    """For an admin. The agent sees the server's `folder` at `path`, as it is at each call."""
    return LinkedFolder.of(await files.link(user, agent, body.path, body.folder or "."))


@router.put("/agents/{agent}/files/{path:path}", openapi_extra=FILE_BODY)
async def upload_context_file(
    caller: Caller,
    user: Editor,
    files: Given[ContextFiles],
    indexer: Given[Indexer],
    agent: str,
    path: str,
) -> UploadedFile:
    """The body is the file itself. The ending of `path` says what kind it is."""
    if caller.request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise InvalidRequest("Send the file itself as the body, as `curl -T` does, and not a form.")
    entry = await files.upload(user, agent, path, await caller.request.body())
    indexer.nudged.set()
    return UploadedFile.of(entry)


@router.get("/agents/{agent}/files/{path:path}")
async def get_context_file(
    user: Editor, database: Given[Database], agent: str, path: str
) -> UploadedFileWithContent | LinkedFolder:
    entry = await database.read(store.get, user, agent, path)
    if entry.folder:
        return LinkedFolder.of(entry)
    return UploadedFileWithContent(**dict(UploadedFile.of(entry)), content=entry.content or "")


@router.delete("/agents/{agent}/files/{path:path}", status_code=204)
async def delete_context_file(
    user: Editor, database: Given[Database], agent: str, path: str
) -> None:
    """A linked folder stays on the disk."""
    await database.write(store.delete, user, agent, path)
