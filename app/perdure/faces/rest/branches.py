"""The other branches of a thread."""

from typing import Annotated

import sqlalchemy as sa
from fastapi import Query
from pydantic import Field

from perdure.core.identity import User
from perdure.store import branches, messages, threads
from perdure.store.database import Database
from perdure.web.routing import Caller, Given, Listing, Resource, api

router = api("threads")


class Parting(Resource):
    message_id: str | None = Field(description="The first after it. Null if the branch ends here.")
    position: int = Field(description="Of this branch, in `heads`.")
    heads: list[str] = Field(description="Each is a `cursor` for the messages of one branch.")


class Partings(Listing[Parting]):
    current: str = Field(description="The head of the branch on which the thread goes on.")


@router.get("/threads/{thread}/branches")
async def list_branches(
    caller: Caller,
    database: Given[Database],
    thread: str,
    head: Annotated[int | None, Query(ge=1, lt=2**31)] = None,
) -> Partings:
    """Where others part from the current branch, or from the one with this `head`."""
    return await database.read(_partings, caller.user, thread, head)


def _partings(db: sa.Connection, user: User, thread_id: str, head: int | None) -> Partings:
    thread = threads.get(db, user, thread_id, "view")
    items = [
        Parting(
            message_id=_first_said(db, thread.key, each.onward),
            position=each.position,
            heads=[*map(str, each.heads)],
        )
        for each in branches.partings(db, thread, head or thread.head)
    ]
    return Partings(items=items, current=str(thread.head))


def _first_said(db: sa.Connection, thread_key: int, seqs: list[int]) -> str | None:
    """By a person or the agent."""
    rows = (messages.at(db, thread_key, seq) for seq in seqs)
    for message in map(messages.from_row, filter(None, rows)):
        if (
            message.role != "tool"
            and not message.hidden
            and (message.content or message.tool_calls)
        ):
            return message.id
    return None
