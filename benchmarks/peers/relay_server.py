"""The limit: it turns the model's stream into AG-UI's, and checks and stores nothing.

It sends each chunk as it comes. Needs MODEL_URL.
"""

import os
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any

import aiohttp
from orjson import dumps, loads

URL = f"{os.environ['MODEL_URL']}/chat/completions"
HEAD = {
    "type": "http.response.start",
    "status": 200,
    "headers": [(b"content-type", b"text/event-stream")],
}


@cache
def session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))


async def app(scope: Any, receive: Any, send: Callable[[Any], Awaitable[None]]) -> None:
    async def emit(*events: object, more: bool = True) -> None:
        body = b"".join(b"data: %b\n\n" % dumps(event) for event in events)
        await send({"type": "http.response.body", "body": body, "more_body": more})

    if scope["type"] != "http":
        return
    messages = loads((await receive())["body"])["messages"]
    await send(HEAD)
    await emit({"type": "RUN_STARTED"})
    while arguments := await step(messages, emit):
        result = str(sum(loads(arguments).values()))
        messages += [{"role": "assistant", "content": ""}, {"role": "tool", "content": result}]
        await emit({"type": "TOOL_CALL_RESULT", "content": result})
    await emit({"type": "RUN_FINISHED"}, more=False)


async def step(messages: list[Any], emit: Callable[..., Awaitable[None]]) -> str:
    """Returns the arguments of the call, if the model made one."""
    arguments, rest = "", b""
    async with session().post(URL, data=dumps({"messages": messages})) as answer:
        async for chunk in answer.content.iter_any():
            *frames, rest = (rest + chunk).split(b"\n\n")
            text = ""
            for frame in frames:
                for choice in loads(frame[6:])["choices"] if frame[6:7] == b"{" else ():
                    text += choice["delta"].get("content") or ""
                    for piece in choice["delta"].get("tool_calls", ()):
                        arguments += piece["function"]["arguments"]
            if text:
                await emit({"type": "TEXT_MESSAGE_CONTENT", "delta": text})
    return arguments
