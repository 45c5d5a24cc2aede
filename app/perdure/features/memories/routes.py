"""What an agent remembers of the caller, and what its editors have shared."""

from typing import Annotated

from fastapi import Depends, Response
from pydantic import Field

from perdure.features.memories.keeper import Keeper, Kind
from perdure.store.tables import Row
from perdure.web.problems import JsonResponse
from perdure.web.routing import Body, Caller, Paged, api

router = api("memories")


class NewMemory(Body):
    kind: Kind
    text: str
    file: str | None = Field(default=None, max_length=1000)


class Correction(Body):
    text: str
    kind: Kind | None = None


async def _keeper(caller: Caller, agent: str) -> Keeper:
    return await Keeper.of(caller.runtime, caller.user, agent)


Kept = Annotated[Keeper, Depends(_keeper)]


async def _described(kept: Keeper, memory: Row, status: int = 200) -> Response:
    (described,) = await kept.describe([memory])
    return JsonResponse(described, status)


@router.get("/agents/{agent}/memories")
async def list_memories(
    kept: Kept, paging: Paged, kind: Kind | None = None, query: str | None = None
) -> Response:
    """Newest first or, with `query`, one page of the best matches."""
    page = await kept.listing(paging, kind, query)
    return JsonResponse({"items": await kept.describe(page.rows), "nextCursor": page.next_cursor})


@router.post("/agents/{agent}/memories", status_code=201)
async def add_memory(kept: Kept, body: NewMemory) -> Response:
    """`file` names the file from which it comes."""
    return await _described(kept, await kept.add(body.kind, body.text, body.file), 201)


@router.get("/agents/{agent}/memories/{memory}")
async def get_memory(kept: Kept, memory: str) -> Response:
    return await _described(kept, await kept.get(memory))


@router.put("/agents/{agent}/memories/{memory}")
async def correct_memory(kept: Kept, memory: str, body: Correction) -> Response:
    """If it is `promoted`, the instructions that everyone gets change with it."""
    return await _described(kept, await kept.correct(memory, body.kind, body.text))


@router.delete("/agents/{agent}/memories/{memory}", status_code=204)
async def delete_memory(kept: Kept, memory: str) -> Response:
    """If it is `promoted`, it leaves the instructions too."""
    await kept.delete(memory)
    return Response(status_code=204)


@router.post("/agents/{agent}/memories/{memory}/share")
async def share_memory(kept: Kept, memory: str) -> Response:
    return await _described(kept, await kept.share(memory, True))


@router.post("/agents/{agent}/memories/{memory}/unshare")
async def unshare_memory(kept: Kept, memory: str) -> Response:
    return await _described(kept, await kept.share(memory, False))


@router.post("/agents/{agent}/memories/{memory}/promote")
async def promote_lesson(kept: Kept, memory: str) -> Response:
    """Add it once under `## Lessons`: in a new version, or in a file agent's tenant overlay."""
    return JsonResponse(await kept.promote(memory))
