"""A provider on a real socket that plays back given bytes, and checks what it is sent."""

import asyncio
import json
import os
from collections import deque
from dataclasses import dataclass, field, replace
from pathlib import Path

from aiohttp import web

from perdure.core.messages import Message
from perdure.core.model import ModelInfo, ModelRequest
from perdure.core.reply import Reply
from perdure.models.endpoint import Endpoint
from perdure.models.http import ModelClient
from perdure.models.wire import WireModel
from tests.models.wire.sdk_types import check_request
from tests.support import ROOT

RECORDINGS = Path(os.environ.get("PERDURE_RECORDINGS") or ROOT.parent / "shared/recordings")
KEY = "sk-test-0123456789"
MODELS = {
    "openai-chat": "gpt-5.4",
    "openai-responses": "gpt-5.4",
    "anthropic": "claude-sonnet-4-6",
    "anthropic-vertex": "claude-sonnet-4-6",
    "google": "gemini-3-flash",
    "google-vertex": "gemini-3-flash",
}
CUT = object()  # Among the chunks: drop the connection.
HANG = object()  # Among the chunks: send nothing more.


@dataclass
class Answer:
    chunks: list  # Bytes, CUT, HANG, or a pause in seconds.
    status: int = 200
    content_type: str = "text/event-stream"
    headers: dict = field(default_factory=dict)


@dataclass
class Received:
    path: str
    headers: dict
    body: dict
    port: int


@dataclass
class Result:
    reply: Reply
    events: list

    @property
    def message(self):
        return self.reply.close()

    def deltas(self, kind="TEXT_MESSAGE_CONTENT"):
        return [event["delta"] for event in self.events if event["type"] == kind]


def result(taken_ids=()):
    events = []
    return Result(Reply(events.append, taken_ids), events)


def answered(message, text="Done."):
    """A turn that ends in the message, and a result for each of its calls."""
    results = [Message("tool", text, tool_call_id=call.id) for call in message.tool_calls]
    return [Message("user", "Hello"), message, *(results or [Message("user", "Go on.")])]


def found(value, *keys):
    """Every value under one of the keys, at any depth."""
    if isinstance(value, list):
        return [hit for item in value for hit in found(item, *keys)]
    if not isinstance(value, dict):
        return []
    return [
        hit for k, item in value.items() for hit in ([item] if k in keys else found(item, *keys))
    ]


class Provider:
    """An async context manager. On leaving, the official SDK's types check every request."""

    def __init__(self, api, model=None):
        self.api, self.checked = api, True
        self.answers, self.requests = deque(), []
        self.hanging, self.hung_up = asyncio.Event(), asyncio.Event()
        self._model, self._pools = model or MODELS[api], []

    async def __aenter__(self):
        self._runner = web.ServerRunner(web.Server(self._serve, handler_cancellation=True))
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.connect()
        return self

    async def __aexit__(self, failed, *_):
        for pool in self._pools:
            await pool.aclose()
        await self._runner.cleanup()
        for request in self.requests if self.checked and not failed else ():
            check_request(self.api, request.body)

    def connect(self, retries=2, idle_seconds=30, **changes):
        endpoint = Endpoint(self.api, "acme", self._model, self.url, KEY, "ACME_API_KEY")
        endpoint = replace(endpoint, **changes)
        self._pools.append(ModelClient(retries, idle_seconds))
        self.model = WireModel(endpoint, ModelInfo(endpoint.name), self._pools[-1])

    def play(self, *answers):
        self.answers += [each if isinstance(each, Answer) else Answer(each) for each in answers]

    async def ask(self, *messages, into=None, **fields):
        into = into or result()
        request = ModelRequest(messages or [Message("user", "Hello")], **fields)
        await self.model.stream(request, into.reply)
        into.reply.close()
        return into

    @property
    def body(self):
        return self.requests[-1].body

    async def _serve(self, request):
        port = request.transport.get_extra_info("peername")[1]
        body = json.loads(await request.read())
        self.requests.append(Received(request.raw_path, request.headers, body, port))
        answer = self.answers.popleft()
        headers = {"Content-Type": answer.content_type, **answer.headers}
        response = web.StreamResponse(status=answer.status, headers=headers)
        for chunk in answer.chunks:
            if chunk is CUT:
                request.transport.close()
                break
            if chunk is HANG:
                await self._hang()
            elif isinstance(chunk, float):
                await asyncio.sleep(chunk)
            else:
                await response.prepare(request)
                await response.write(chunk)
        return response

    async def _hang(self):
        self.hanging.set()
        try:
            await asyncio.Future()
        finally:
            self.hung_up.set()
