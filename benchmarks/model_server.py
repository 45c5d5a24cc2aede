"""A scripted OpenAI-compatible chat completions server, cheap enough to benchmark against.

The last user message that holds one is the script, in one of two forms:

    tokens=200 gap_ms=20 tools=2
        Call `add` in two successive steps, then stream "t0 t1 ... t199".

    {"steps": [{"calls": [{"name": "f", "arguments": {"x": 1}}]}, {"text": "Done"}], "gap_ms": 0}
        Play the given steps. A step may have both text and calls. String arguments are
        sent verbatim, which is how to script malformed JSON.

The step played is the number of assistant messages after that user message, so the server
keeps no state. Any other message gets DEFAULT_TOKENS numbered tokens. Every reply is streamed.
The server prints its URL.
"""

import asyncio
import contextlib
import json
import re
import time
import uuid
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, cast

Json = dict[str, Any]

SCRIPT = '{"steps"'
DEFAULT_TOKENS = 10
FRAGMENT_CHARS = 4  # tool arguments stream in pieces of this size
STREAM_HEAD = (
    b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream; charset=utf-8\r\n"
    b"cache-control: no-cache\r\ntransfer-encoding: chunked\r\n\r\n"
)

dumps = json.JSONEncoder(separators=(",", ":")).encode


@dataclass(frozen=True)
class Step:
    """One scripted assistant message."""

    tokens: list[str]
    calls: list[Json]
    gap_s: float

    @property
    def finish_reason(self) -> str:
        return "tool_calls" if self.calls else "stop"


def tool_call(name: str, arguments: object) -> Json:
    text = arguments if isinstance(arguments, str) else dumps(arguments)
    return {
        "id": f"call_{uuid.uuid4().hex[:24]}",
        "type": "function",
        "function": {"name": name, "arguments": text},
    }


def text_of(message: Json) -> str:
    content = message["content"]
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def choose_step(messages: list[Json]) -> Step:
    """Read the script in the last user message and return the step that is due."""
    said = [(i, text_of(m)) for i, m in enumerate(messages) if m["role"] == "user"]
    scripts = [each for each in said if SCRIPT in each[1]]
    at, prompt = (scripts or said)[-1]
    index = sum(message["role"] == "assistant" for message in messages[at:])

    if scripts:
        script, _ = json.JSONDecoder().raw_decode(prompt, prompt.index(SCRIPT))
        step = script["steps"][min(index, len(script["steps"]) - 1)]
        return Step(
            re.findall(r"\s*\S+|\s+", step.get("text", "")),
            [tool_call(c["name"], c.get("arguments", {})) for c in step.get("calls", [])],
            script.get("gap_ms", 0) / 1000,
        )

    options = dict(re.findall(r"\b(tokens|gap_ms|tools)=([\d.]+)", prompt))
    gap_s = float(options.get("gap_ms", 0)) / 1000
    if index < int(options.get("tools", 0)):
        return Step([], [tool_call("add", {"a": index, "b": 1})], gap_s)
    count = int(options.get("tokens", DEFAULT_TOKENS))
    return Step([f" t{i}" if i else "t0" for i in range(count)], [], gap_s)


def envelope(kind: str, request: Json) -> Json:
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex[:29]}",
        "object": kind,
        "created": int(time.time()),
        "model": request.get("model", "scripted"),
        "service_tier": "default",
        "system_fingerprint": "fp_scripted",
    }


def usage(step: Step, request: Json) -> Json:
    """Nominal counts: ten tokens per prompt message and per tool call."""
    prompt, completion = 10 * len(request["messages"]), len(step.tokens) + 10 * len(step.calls)
    return {
        "prompt_tokens": prompt,
        "completion_tokens": completion,
        "total_tokens": prompt + completion,
    }


def streamed_reply(step: Step, request: Json) -> list[bytes]:
    """Return the response as pieces to send one gap apart; each event is one HTTP chunk."""
    prefix = dumps(envelope("chat.completion.chunk", request))[:-1]

    def event(data: str) -> bytes:
        payload = f"data: {data}\n\n".encode()
        return b"%x\r\n%b\r\n" % (len(payload), payload)

    def delta(value: str, finish: str = "null") -> bytes:
        choice = f'{{"index":0,"delta":{value},"logprobs":null,"finish_reason":{finish}}}'
        return event(f'{prefix},"choices":[{choice}],"usage":null}}')

    pieces = [delta(f'{{"content":{dumps(token)}}}') for token in step.tokens]
    for index, call in enumerate(step.calls):
        arguments = call["function"]["arguments"]
        parts = [call | {"function": call["function"] | {"arguments": ""}}]
        for at in range(0, len(arguments), FRAGMENT_CHARS):
            parts.append({"function": {"arguments": arguments[at : at + FRAGMENT_CHARS]}})
        pieces += [delta(dumps({"tool_calls": [{"index": index} | part]})) for part in parts]
    pieces.append(
        delta("{}", dumps(step.finish_reason))
        + event(f'{prefix},"choices":[],"usage":{dumps(usage(step, request))}}}')
        + event("[DONE]")
        + b"0\r\n\r\n"
    )
    role = dumps({"role": "assistant", "content": "" if step.tokens else None})
    pieces[0] = STREAM_HEAD + delta(role) + pieces[0]
    return pieces


class Connection(asyncio.Protocol):
    """One keep-alive HTTP/1.1 connection. Requests need a Content-Length; no pipelining."""

    transport: asyncio.Transport

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.buffer = b""
        self.keep_alive = True

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self.buffer += data
        head, complete, rest = self.buffer.partition(b"\r\n\r\n")
        head = head.lower()
        match = re.search(rb"\r\ncontent-length: *(\d+)", head)
        length = int(match[1]) if match else 0
        if not complete or len(rest) < length:
            return
        self.buffer = rest[length:]
        self.keep_alive = b"\r\nconnection: close" not in head
        try:
            self.route(head, rest[:length])
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            self.send_error(HTTPStatus.BAD_REQUEST, f"bad request or script: {error!r}")

    def route(self, head: bytes, body: bytes) -> None:
        if not head.startswith(b"post /v1/chat/completions "):
            self.send_error(HTTPStatus.NOT_FOUND, "not found")
            return
        request = json.loads(body)
        step = choose_step(request["messages"])
        pieces = streamed_reply(step, request)
        if step.gap_s:
            self.send_paced(pieces[::-1], self.loop.time(), step.gap_s)
        else:
            self.send_last(b"".join(pieces))

    def send_paced(self, stack: list[bytes], due: float, gap_s: float) -> None:
        """Send on an absolute schedule, so that a late timer does not delay later tokens."""
        if self.transport.is_closing():
            return
        if len(stack) == 1:
            self.send_last(stack.pop())
        else:
            self.transport.write(stack.pop())
            self.loop.call_at(due + gap_s, self.send_paced, stack, due + gap_s, gap_s)

    def send_error(self, status: HTTPStatus, message: str) -> None:
        body = dumps({"error": {"message": message, "type": "invalid_request_error"}})
        self.send_last(
            f"HTTP/1.1 {status.value} {status.phrase}\r\ncontent-type: application/json\r\n"
            f"content-length: {len(body)}\r\n\r\n{body}".encode()
        )

    def send_last(self, data: bytes) -> None:
        self.transport.write(data)
        if not self.keep_alive:
            self.transport.close()


async def serve() -> None:
    loop = asyncio.get_running_loop()
    server = await loop.create_server(Connection, "127.0.0.1", 0, backlog=4096)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(serve())
