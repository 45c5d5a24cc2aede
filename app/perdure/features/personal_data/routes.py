"""Exporting and erasing a person, for their tenant's admins."""

import asyncio

from fastapi.responses import StreamingResponse
from pydantic import ConfigDict
from starlette.types import Message, Receive, Scope, Send

from perdure.core.settings import Settings
from perdure.core.values import Json
from perdure.features.personal_data.eraser import Eraser
from perdure.features.personal_data.exporter import Exporter
from perdure.web.connection import CHUNK, STALLED_PINGS, Connection
from perdure.web.routing import Caller, Given, Resource, api

router = api("people")


class PersonalExport(Resource):
    """Each feature adds lists of its own."""

    model_config = ConfigDict(extra="allow")

    user: str
    tenant: str
    exported_at: str
    threads: list[Json]
    messages: list[Json]
    files: list[Json]


class _Download(StreamingResponse):
    """It drops a client that has stopped reading."""

    stalled_seconds: float

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_in_time(message: Message) -> None:
            body = message.get("body", b"")
            for start in range(0, len(body) or 1, CHUNK):
                async with asyncio.timeout(self.stalled_seconds):
                    await send({**message, "body": body[start : start + CHUNK]})

        try:
            await super().__call__(scope, receive, send_in_time)
        except TimeoutError:
            Connection(receive).reset()


@router.get("/users/{user}/export", response_model=PersonalExport)
async def export_user(
    caller: Caller, exporter: Given[Exporter], settings: Given[Settings], user: str
) -> StreamingResponse:
    """All that is held about a person, but for the values of their secrets and keys."""
    headers = {
        "Content-Disposition": 'attachment; filename="user.json"',
        "Cache-Control": "no-store",
    }
    document = await exporter.export(caller.user, user)
    download = _Download(document, media_type="application/json", headers=headers)
    download.stalled_seconds = STALLED_PINGS * settings.ping_seconds
    return download


@router.delete("/users/{user}", status_code=204)
async def erase_user(caller: Caller, eraser: Given[Eraser], user: str) -> None:
    """Stop a person's runs, and erase all that is theirs. Once begun, it is always finished."""
    await eraser.erase(caller.user, user)
