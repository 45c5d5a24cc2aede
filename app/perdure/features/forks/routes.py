"""Forking a thread."""

from perdure.core.settings import Settings
from perdure.core.values import new_id
from perdure.features.forks.forking import fork
from perdure.run.submission import check_id
from perdure.store.database import Database
from perdure.web.resources import Thread
from perdure.web.routing import Body, Caller, Given, api

router = api("threads")


class Fork(Body):
    message_id: str | None = None
    thread_id: str | None = None


class ForkedThread(Thread):
    thread_id: str


@router.post("/threads/{thread}/fork", status_code=201)
async def fork_thread(
    caller: Caller,
    database: Given[Database],
    settings: Given[Settings],
    thread: str,
    body: Fork | None = None,
) -> ForkedThread:
    """Start a new thread from a message, by default the last."""
    body = body or Fork()
    name = new_id() if body.thread_id is None else body.thread_id
    check_id("threadId", name, settings)
    row = await database.write(fork, caller.user, thread, body.message_id, name)
    return ForkedThread.of(row, thread_id=row.id)
