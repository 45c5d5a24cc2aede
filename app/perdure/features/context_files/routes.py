"""An agent's context files, for those who may edit it."""

from typing import Annotated

from fastapi import Depends, Response

from perdure.features.context_files import store
from perdure.features.context_files.keeper import ContextFiles
from perdure.web.problems import JsonResponse
from perdure.web.routing import Body, Caller, Paged, api, listed

router = api("context files")

TEXT_BODY = {"requestBody": {"content": {"text/plain": {"schema": {"type": "string"}}}}}


class Link(Body):
    path: str
    folder: str


async def _as_editor(caller: Caller, agent: str) -> ContextFiles:
    files = caller.runtime.service(ContextFiles)
    await files.require_editor(caller.user, agent)
    return files


Files = Annotated[ContextFiles, Depends(_as_editor)]


@router.get("/agents/{agent}/files")
async def list_context_files(caller: Caller, _: Files, agent: str, paging: Paged) -> Response:
    page = await caller.runtime.database.read(store.listing, caller.user, agent, paging)
    return listed(page, store.describe)


@router.post("/agents/{agent}/files", status_code=201)
async def link_context_folder(caller: Caller, files: Files, agent: str, body: Link) -> Response:
    """For an admin. The agent sees the server's `folder` at `path`, as it is at each call."""
    row = await files.link(caller.user, agent, body.path, body.folder or ".")
    return JsonResponse(store.describe(row), 201)


@router.put("/agents/{agent}/files/{path:path}", openapi_extra=TEXT_BODY)
async def upload_context_file(caller: Caller, files: Files, agent: str, path: str) -> Response:
    """The body is the file itself, in UTF-8."""
    row = await files.upload(caller.user, agent, path, await caller.request.body())
    return JsonResponse(store.describe(row))


@router.get("/agents/{agent}/files/{path:path}")
async def get_context_file(caller: Caller, _: Files, agent: str, path: str) -> Response:
    row = await caller.runtime.database.read(store.get, caller.user, agent, path)
    return JsonResponse(store.describe(row) | ({} if row.folder else {"content": row.content}))


@router.delete("/agents/{agent}/files/{path:path}", status_code=204)
async def delete_context_file(caller: Caller, _: Files, agent: str, path: str) -> Response:
    """A linked folder stays on the disk."""
    await caller.runtime.database.write(store.delete, caller.user, agent, path)
    return Response(status_code=204)
