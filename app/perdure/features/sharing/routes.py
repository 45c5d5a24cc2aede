"""Who may reach a thread."""

from typing import Annotated, Literal

import sqlalchemy as sa
from fastapi import Depends

from perdure.store import threads
from perdure.store.tables import thread_grants
from perdure.web.grants import FindOwned, Grant, Grants, Shareable
from perdure.web.routing import Body, Caller, Given, Listing, api

router = api("sharing")


class ThreadGrant(Body):
    level: Literal["view", "contribute"]


async def _owned(caller: Caller, thread: str) -> FindOwned:
    def find(db: sa.Connection, lock: bool) -> Shareable:
        row = threads.get(db, caller.user, thread, "own", lock)
        return Shareable(
            "thread", thread, row.key, row.owner, thread_grants, {"thread_key": row.key}
        )

    return find


Owned = Annotated[FindOwned, Depends(_owned)]


@router.get("/threads/{thread}/access")
async def list_thread_access(grants: Given[Grants], owned: Owned) -> Listing[Grant]:
    return await grants.listing(owned)


@router.put("/threads/{thread}/access/{user}")
async def share_thread(
    caller: Caller, grants: Given[Grants], owned: Owned, user: str, body: ThreadGrant
) -> Grant:
    await grants.put(caller.user, owned, user, body.level)
    return Grant(user=user, level=body.level)


@router.delete("/threads/{thread}/access/{user}", status_code=204)
async def revoke_thread(caller: Caller, grants: Given[Grants], owned: Owned, user: str) -> None:
    """The person's unfinished runs on the thread are cancelled."""
    await grants.put(caller.user, owned, user, None)
