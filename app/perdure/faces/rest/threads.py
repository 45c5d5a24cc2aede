"""Threads and their messages."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

import sqlalchemy as sa
from ag_ui.core import InputContent
from fastapi import Header, Path, Query, Response
from pydantic import StringConstraints

from perdure.cluster.watching import ThreadWatch
from perdure.core.errors import InvalidRequest
from perdure.core.identity import User
from perdure.core.messages import Message, Origin
from perdure.core.values import Json, iso_time, new_id
from perdure.run import events
from perdure.run.options import METADATA
from perdure.run.submission import Submission
from perdure.store import audit, messages, runs, thread_search, threads
from perdure.store.database import Database
from perdure.store.paging import Page, Paging
from perdure.store.rows import ThreadRow
from perdure.web import conversations, views
from perdure.web.addresses import base_url
from perdure.web.conversations import ThreadDeleter
from perdure.web.gateway import Gateway
from perdure.web.inputs import RunMetadata, ThreadMetadata, said
from perdure.web.resources import Accepted, Thread
from perdure.web.routing import (
    EVENT_STREAM,
    OMITTED,
    Body,
    Caller,
    Given,
    Listing,
    MetadataFilter,
    Paged,
    Resource,
    api,
    listing_of,
)
from perdure.web.streams import Streams
from perdure.web.thread_feed import Bookmark, ThreadFeed
from perdure.web.thread_search import search

router = api("threads")

# What a browser may show in place. Anything else could be a page that runs as this server's.
INLINE = re.compile(r"image/(png|jpeg|gif|webp)|(audio|video)/[\w.+-]+", re.ASCII)
Position = Annotated[int, Path(ge=0, lt=2**31)]
FILE: dict[int | str, Json] = {200: {"description": "The file.", "content": {"*/*": {}}}}


class Inbox(Body):
    input: str | list[InputContent]
    run_id: str | None = None
    metadata: RunMetadata | None = None


class QueuedMessage(Resource):
    id: str
    text: str
    attachments: int
    author: str
    run_id: str  # Cancelling that run takes the message back.


class ThreadChange(Body):
    """What is left out stays as it is. `metadata` takes the place of all that the thread had."""

    title: (
        Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
        | None
    ) = None
    metadata: ThreadMetadata | None = None


class ThreadDetail(Thread):
    state: Json
    level: threads.Level


class CalledFunction(Resource):
    name: str
    arguments: str


class MessageToolCall(Resource):
    id: str
    type: Literal["function"]
    function: CalledFunction


class ThreadMessage(Resource):
    """AG-UI's, with where it came from."""

    id: str
    role: Literal["user", "assistant", "tool", "reasoning"]
    content: str | list[Json] | None = OMITTED
    tool_calls: list[MessageToolCall] | None = OMITTED
    tool_call_id: str | None = OMITTED
    error: str | None = OMITTED
    metadata: Json | None = OMITTED
    author: str | None
    run_id: str | None
    created_at: str | None


def _shown(history: Sequence[Message], thread_url: str) -> list[ThreadMessage]:
    shown = []
    for message in history:
        origin = message.origin or Origin(None, None, None)
        created_at = iso_time(origin.created_at) if origin.created_at else None
        shown += [
            ThreadMessage(
                **entry, author=origin.author, run_id=origin.run_id, created_at=created_at
            )
            for entry in events.to_agui([message], thread_url)
        ]
    return shown


@router.get("/threads")
async def list_threads(
    caller: Caller,
    database: Given[Database],
    paging: Paged,
    agent: str | None = None,
    metadata: MetadataFilter = (),
    query: Annotated[str, Query(max_length=200)] = "",
) -> Listing[Thread]:
    """With `query`, a page may be short or empty and still have a `nextCursor`."""

    def listing(db: sa.Connection, paging: Paging) -> Page[ThreadRow]:
        return threads.listing(db, caller.user, paging, agent, metadata)

    if words := thread_search.words_of(query):
        return listing_of(await search(database, listing, paging, words), Thread.of)
    return listing_of(await database.read(listing, paging), Thread.of)


@router.get("/threads/{thread}")
async def get_thread(caller: Caller, database: Given[Database], thread: str) -> ThreadDetail:
    row = await database.read(threads.get, caller.user, thread, "view")
    level = await database.read(threads.level_of, caller.user, row)
    return ThreadDetail.of(row, state=row.state or {}, level=level)


@router.patch("/threads/{thread}")
async def change_thread(
    caller: Caller, database: Given[Database], thread: str, body: ThreadChange
) -> ThreadDetail:
    row = await database.write(_change, caller.user, thread, body)
    return ThreadDetail.of(row, state=row.state or {}, level="own")


def _change(db: sa.Connection, user: User, thread_id: str, change: ThreadChange) -> ThreadRow:
    row = threads.get(db, user, thread_id, "own", lock=True)
    if change.title is not None:
        threads.update(db, row.key, title=" ".join(change.title.split()))
    if change.metadata is not None:
        threads.set_metadata(db, row, change.metadata)
    if changed := sorted(change.model_dump(exclude_none=True)):
        audit.record(db, user, "thread.update", row.id, owner=row.owner, changed=changed)
    return threads.get(db, user, thread_id, "own")


@router.delete("/threads/{thread}", status_code=204)
async def delete_thread(caller: Caller, deleter: Given[ThreadDeleter], thread: str) -> Response:
    """Its messages, runs, events and checkpoints go with it, and a live run stops."""
    await deleter.delete(caller.user, thread)
    return Response(status_code=204)


@router.get("/threads/{thread}/messages")
async def list_messages(
    caller: Caller,
    database: Given[Database],
    thread: str,
    cursor: Annotated[int | None, Query(ge=1, lt=2**31)] = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
) -> Listing[ThreadMessage]:
    """The end of the current branch, oldest first. `nextCursor` leads to earlier messages."""
    row = await database.read(threads.get, caller.user, thread, "view")
    found, earlier = await database.read(views.history_page, row.key, cursor or row.head, limit)
    url = events.thread_url(base_url(caller.request), row.id)
    return Listing(items=_shown(found, url), next_cursor=str(earlier) if earlier else None)


@router.get(
    "/threads/{thread}/attachments/{message}/{part}", response_class=Response, responses=FILE
)
async def get_attachment(
    caller: Caller, database: Given[Database], thread: str, message: Position, part: Position
) -> Response:
    row = await database.read(threads.get, caller.user, thread, "view")
    data, media_type = await database.read(conversations.attachment, row.key, message, part)
    headers = {"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox"}
    if not INLINE.fullmatch(media_type):
        media_type, headers["Content-Disposition"] = "application/octet-stream", "attachment"
    return Response(data, headers=headers, media_type=media_type)


@router.get("/threads/{thread}/events", responses=EVENT_STREAM)
async def follow_thread(
    caller: Caller,
    database: Given[Database],
    gateway: Given[Gateway],
    watch: Given[ThreadWatch],
    thread: str,
    follow: bool = False,
    after: str | None = None,
    last_event_id: Annotated[str | None, Header()] = None,
) -> Response:
    """What a reloaded page needs: the history, the live run and the open interrupts.

    With `follow` it stays open across runs, and goes on from `Last-Event-ID` or `after`.
    """
    row = await database.read(threads.get, caller.user, thread, "view")
    url = events.thread_url(base_url(caller.request), row.id)
    if not follow:
        if after is not None:
            raise InvalidRequest("after: only a stream with follow=true goes on from an id.")
        return gateway.follow(caller, row.key, url, Streams.of_thread)
    at = Bookmark.parse(known) if (known := last_event_id or after) else Bookmark()
    return gateway.follow(
        caller, row.key, url, lambda of: ThreadFeed(of, watch, database, at).frames()
    )


@router.get("/threads/{thread}/inbox")
async def list_inbox(
    caller: Caller, database: Given[Database], thread: str
) -> Listing[QueuedMessage]:
    """The messages that have yet to join the thread, oldest first."""
    row = await database.read(threads.get, caller.user, thread, "view")
    items = [
        QueuedMessage(
            id=message.id,
            text=message.text,
            attachments=sum(isinstance(p, dict) and "source" in p for p in message.content),
            author=run.owner,
            run_id=run.id,
        )
        for run in await database.read(runs.in_inbox, row.key)
        for message in map(messages.from_body, run.input or ())
    ]
    return Listing(items=items)


@router.post("/threads/{thread}/inbox", status_code=202)
async def post_to_inbox(
    caller: Caller, database: Given[Database], gateway: Given[Gateway], thread: str, body: Inbox
) -> Accepted:
    """The message joins the live run at its next step, or starts a run."""
    row = await database.read(threads.get, caller.user, thread, "contribute")
    run_id = new_id() if body.run_id is None else body.run_id
    options = METADATA.given(body.metadata) if body.metadata else {}
    submission = Submission(
        row.agent, caller.user, [said(body.input)], row.id, run_id, options, inbox=True
    )
    run = await gateway.submit(submission)
    return Accepted(run_id=run.id, thread_id=run.thread_id)
