"""What the AI SDK's default transport calls, and a chat's history."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from starlette.responses import PlainTextResponse

from perdure.cluster.agents import Agents
from perdure.core.errors import NotFound, PerdureError
from perdure.core.values import Json
from perdure.faces.ai_sdk import history
from perdure.faces.ai_sdk.chats import Chats
from perdure.faces.ai_sdk.chunks import Chunks, in_words
from perdure.faces.ai_sdk.requests import ChatRequest
from perdure.store import threads
from perdure.store.database import Database
from perdure.store.rows import RunRow, ThreadRow
from perdure.web import views
from perdure.web.addresses import base_url
from perdure.web.feature import Feature
from perdure.web.gateway import Gateway
from perdure.web.problems import JsonResponse, headers_of
from perdure.web.retelling import Reteller
from perdure.web.route import GuardedRoute
from perdure.web.routing import Caller, Given, Listing, Resource, api
from perdure.web.sse import Outgoing, data_frames

Batches = AsyncGenerator[list[Json], None]

PAGE = 500
TEXT = {"text/plain; charset=utf-8": {"schema": {"type": "string"}}}
STREAM: dict[int | str, Json] = {
    200: {"description": "UI message chunks.", "content": {"text/event-stream": {}}}
}


class AiSdkRoute(GuardedRoute):
    @staticmethod
    def refusal(error: PerdureError) -> Response:
        """The SDK makes the whole body its error's message."""
        text = in_words(error.message, error.code).encode(errors="replace")
        return PlainTextResponse(text, error.status, headers_of(error))


router = APIRouter(
    prefix="/api/agents/{agent}/ai-sdk",
    tags=["ai-sdk"],
    route_class=AiSdkRoute,
    default_response_class=JsonResponse,
    responses={"default": {"description": "An error.", "content": TEXT}},
)
history_router = api("ai-sdk")
FEATURE = Feature("ai_sdk", routers=[router, history_router])


class StoredUiMessage(Resource):
    id: str
    role: Literal["user", "assistant"]
    parts: list[Json]


class Reading:
    def __init__(self, agents: Agents, database: Database, reteller: Reteller) -> None:
        self._agents, self._database, self._reteller = agents, database, reteller

    async def thread(self, caller: Caller, agent: str, chat: str) -> ThreadRow | None:
        """A page asks before its chat has begun. Another person's looks the same."""
        await self._agents.level(caller.user, agent)
        try:
            thread = await self._database.read(threads.get, caller.user, chat, "view")
        except NotFound:
            return None
        return thread if thread.agent == agent else None

    async def last_reply(self, caller: Caller, thread: ThreadRow, run: RunRow) -> Batches:
        """From its start, even if it has ended: the page may hold only half of it."""
        chunks = Chunks(base_url(caller.request))

        async def opening(whole: bool) -> list[Json]:
            reply = await self._database.read(history.reply_so_far, run.key, whole)
            if reply is None:
                raise NotFound("The thread was deleted.", code="thread_not_found")
            return [chunks.start(reply.id, run.id, thread.id), *chunks.stored(reply.written)]

        if run.ended_at and (turn := await self._reteller.turn(run.key)).state != "working":
            yield [*await opening(whole=True), *chunks.of(turn)]
            return
        has_opened = False
        async with aclosing(self._reteller.retold(caller, thread.key, run.key)) as retold:
            async for told in retold:
                if not has_opened:  # Only a run that has begun has its place on the thread.
                    has_opened = True
                    yield await opening(whole=False)
                yield chunks.of(told)


async def _frames(batches: Batches) -> Outgoing:
    try:
        async with aclosing(batches):
            async for batch in batches:
                yield data_frames(batch)
    except PerdureError as error:
        yield data_frames([{"type": "error", "errorText": in_words(error.message, error.code)}])
    yield data_frames(["[DONE]"])


def _marked(response: Response) -> Response:
    response.headers["X-Vercel-AI-UI-Message-Stream"] = "v1"
    return response


@router.post("", responses=STREAM)
async def send_chat_messages(
    caller: Caller,
    chats: Given[Chats],
    gateway: Given[Gateway],
    reteller: Given[Reteller],
    agent: str,
    body: ChatRequest,
) -> Response:
    """A new message, or the page's approvals and results in the agent's last one."""
    run, continued = await chats.submit(caller.user, agent, body), body.continued
    chunks = Chunks(base_url(caller.request), continued.parts if continued else ())
    start = chunks.start(continued.id if continued else run.id, run.id, run.thread_id)

    async def batches() -> Batches:
        yield [start]
        async with aclosing(reteller.retold(caller, run.thread_key, run.key)) as retold:
            async for told in retold:
                yield chunks.of(told)

    return _marked(gateway.stream(caller, run, _frames(batches())))


@router.get("/{chat}/stream", responses=STREAM | {204: {"description": "There is no reply."}})
async def resume_chat_stream(
    caller: Caller,
    reading: Given[Reading],
    database: Given[Database],
    gateway: Given[Gateway],
    agent: str,
    chat: str,
) -> Response:
    """The last reply, from its start and then live."""
    thread = await reading.thread(caller, agent, chat)
    if not (thread and (run := await database.read(history.run_to_follow, thread.key))):
        return Response(status_code=204)
    frames = _frames(reading.last_reply(caller, thread, run))
    return _marked(gateway.follower_stream(caller, frames))


@history_router.get("/agents/{agent}/ai-sdk/{chat}/messages")
async def list_chat_messages(
    caller: Caller,
    reading: Given[Reading],
    database: Given[Database],
    agent: str,
    chat: str,
    cursor: Annotated[int | None, Query(ge=1, lt=2**31)] = None,
) -> Listing[StoredUiMessage]:
    """The latest as `UIMessage`s, oldest first. `nextCursor` leads to earlier ones."""
    if (thread := await reading.thread(caller, agent, chat)) is None:
        return Listing(items=[])
    page, before = await database.read(views.history_page, thread.key, cursor or thread.head, PAGE)
    shown = history.as_ui(page, base_url(caller.request), chat)
    return Listing(
        items=[StoredUiMessage(**each) for each in shown],
        next_cursor=str(before) if before else None,
    )
