"""What an agent remembers of the caller, and what its editors have shared."""

from typing import Annotated

from fastapi import Depends
from pydantic import Field

from perdure.features.memories.access import Memories, Memory, MemoryAccess
from perdure.features.memories.store import Kind, MemoryRow
from perdure.web.routing import Body, Caller, Given, Listing, Paged, api

router = api("memories")


class NewMemory(Body):
    kind: Kind
    text: str
    file: str | None = Field(default=None, max_length=1000)


class Correction(Body):
    text: str
    kind: Kind | None = None


class SeenMemory(Body):
    revision: str | None = Field(default=None, description="409 if it is no longer the memory's.")


class PromotedLesson(Memory):
    version: str | None  # The agent's.


async def _access(caller: Caller, memories: Given[Memories], agent: str) -> MemoryAccess:
    return await memories.access(caller.user, agent)


Access = Annotated[MemoryAccess, Depends(_access)]


async def _shown(access: MemoryAccess, row: MemoryRow) -> Memory:
    (memory,) = await access.shown([row])
    return memory


@router.get("/agents/{agent}/memories")
async def list_memories(
    access: Access, paging: Paged, kind: Kind | None = None, query: str | None = None
) -> Listing[Memory]:
    """Newest first or, with `query`, one page of the best matches."""
    page = await access.listing(paging, kind, query)
    return Listing(items=await access.shown(page.rows), next_cursor=page.next_cursor)


@router.post("/agents/{agent}/memories", status_code=201)
async def add_memory(access: Access, body: NewMemory) -> Memory:
    """`file` names the file from which it comes."""
    return await _shown(access, await access.add(body.kind, body.text, body.file))


@router.get("/agents/{agent}/memories/{memory}")
async def get_memory(access: Access, memory: str) -> Memory:
    return await _shown(access, await access.get(memory))


@router.put("/agents/{agent}/memories/{memory}")
async def correct_memory(access: Access, memory: str, body: Correction) -> Memory:
    """If it is `promoted`, the instructions that everyone gets change with it."""
    return await _shown(access, await access.correct(memory, body.kind, body.text))


@router.delete("/agents/{agent}/memories/{memory}", status_code=204)
async def delete_memory(access: Access, memory: str) -> None:
    """If it is `promoted`, it leaves the instructions too."""
    await access.delete(memory)


@router.post("/agents/{agent}/memories/{memory}/share")
async def share_memory(access: Access, memory: str, seen: SeenMemory | None = None) -> Memory:
    return await _shown(access, await access.share(memory, seen.revision if seen else None))


@router.post("/agents/{agent}/memories/{memory}/unshare")
async def unshare_memory(access: Access, memory: str) -> Memory:
    return await _shown(access, await access.unshare(memory))


@router.post("/agents/{agent}/memories/{memory}/promote")
async def promote_lesson(
    access: Access, memory: str, seen: SeenMemory | None = None
) -> PromotedLesson:
    """Add it once under `## Lessons`: in a new version, or in a file agent's tenant overlay."""
    row, version = await access.promote(memory, seen.revision if seen else None)
    return PromotedLesson(**dict(await _shown(access, row)), version=version)
