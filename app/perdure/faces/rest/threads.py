"""Threads and their messages."""

import re
from typing import Annotated

from ag_ui.core import InputContent
from fastapi import Path, Query, Response

from perdure.core.values import new_id
from perdure.features.forks import forking as forks
from perdure.run import events
from perdure.run.submission import Submission, check_id
from perdure.store import threads
from perdure.web import conversations, views
from perdure.web.inputs import said
from perdure.web.problems import JsonResponse
from perdure.web.routing import (
    EVENT_STREAM,
    Body,
    Caller,
    Paged,
    accepted,
    api,
    base_url,
    listed,
    streams,
)
from perdure.web.sse import FollowerStream

router = api("threads")

# What a browser may show in place. Anything else could be a page that runs as this server's.
INLINE = re.compile(r"image/(png|jpeg|gif|webp)|(audio|video)/[\w.+-]+", re.ASCII)
Position = Annotated[int, Path(ge=0, lt=2**31)]


class Inbox(Body):
    input: str | list[InputContent]
    run_id: str | None = None


class Fork(Body):
    message_id: str | None = None
    thread_id: str | None = None


@router.get("/threads")
async def list_threads(caller: Caller, paging: Paged, agent: str | None = None) -> Response:
    page = await caller.runtime.database.read(threads.listing, caller.user, paging, agent)
    return listed(page, conversations.describe)


@router.get("/threads/{thread}")
async def get_thread(caller: Caller, thread: str) -> Response:
    row = await caller.runtime.database.read(threads.get, caller.user, thread, "view")
    level = await caller.runtime.database.read(threads.level_of, caller.user, row)
    return JsonResponse(conversations.describe(row) | {"state": row.state or {}, "level": level})


@router.delete("/threads/{thread}", status_code=204)
async def delete_thread(caller: Caller, thread: str) -> Response:
    """Its messages, runs, events and checkpoints go with it, and a live run stops."""
    await conversations.delete(caller.runtime, caller.user, thread)
    return Response(status_code=204)


@router.get("/threads/{thread}/messages")
async def list_messages(
    caller: Caller,
    thread: str,
    cursor: Annotated[int | None, Query(ge=1, lt=2**31)] = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
) -> Response:
    """The end of the current branch, oldest first. `nextCursor` leads to earlier messages."""
    database = caller.runtime.database
    row = await database.read(threads.get, caller.user, thread, "view")
    found, earlier = await database.read(views.history_page, row.key, cursor or row.head, limit)
    url = events.thread_url(base_url(caller.request), row.id)
    items = views.describe_messages(found, url)
    return JsonResponse({"items": items, "nextCursor": str(earlier) if earlier else None})


@router.get("/threads/{thread}/attachments/{message}/{part}")
async def get_attachment(
    caller: Caller, thread: str, message: Position, part: Position
) -> Response:
    database = caller.runtime.database
    row = await database.read(threads.get, caller.user, thread, "view")
    data, media_type = await database.read(conversations.attachment, row.key, message, part)
    headers = {"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox"}
    if not INLINE.fullmatch(media_type):
        media_type, headers["Content-Disposition"] = "application/octet-stream", "attachment"
    return Response(data, headers=headers, media_type=media_type)


@router.get("/threads/{thread}/events", responses=EVENT_STREAM)
async def follow_thread(caller: Caller, thread: str) -> Response:
    """What a reloaded page needs: the history, the live run and the open interrupts."""
    row = await caller.runtime.database.read(threads.get, caller.user, thread, "view")
    source = streams(caller, row.key, row.id)
    batches = source.while_shared(caller.user, source.of_thread())
    return FollowerStream(caller, batches)


@router.post("/threads/{thread}/inbox", status_code=202)
async def post_to_inbox(caller: Caller, thread: str, body: Inbox) -> Response:
    """The message joins the live run at its next step, or starts a run."""
    row = await caller.runtime.database.read(threads.get, caller.user, thread, "contribute")
    run_id = new_id() if body.run_id is None else body.run_id
    submission = Submission(row.agent, caller.user, [said(body.input)], row.id, run_id, inbox=True)
    return accepted(await caller.runtime.submit(submission))


@router.post("/threads/{thread}/fork", status_code=201)
async def fork_thread(caller: Caller, thread: str, body: Fork | None = None) -> Response:
    """Start a new thread from a message, by default the last."""
    body = body or Fork()
    name = new_id() if body.thread_id is None else body.thread_id
    check_id("threadId", name, caller.runtime.settings)
    row = await caller.runtime.database.write(
        forks.fork, caller.user, thread, body.message_id, name
    )
    return JsonResponse(conversations.describe(row) | {"threadId": row.id}, 201)
