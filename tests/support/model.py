"""A scripted Chat Completions server on a real socket."""

import itertools
import json
import re
import select
import socket
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.system import TIMEOUT, wait_for

CUT = object()  # As a part of a reply: drop the connection here.
_BLOCK = r"<(runtime_context|client_context|host_context|memories)\b[^>]*>\n.*?\n</\1>"
SERVER_BLOCK = re.compile(rf"(?:\n\n)?{_BLOCK}(?:\n\n)?", re.DOTALL)
FILLERS = ("(No answer yet.)", "(Go on.)")


@dataclass
class Call:
    name: str
    arguments: str
    id: str | None = None


@dataclass
class Delta:
    fields: dict


@dataclass
class Usage:
    input: int
    output: int


@dataclass
class HttpError:
    """Refuses the request or, once something has streamed, is an error inside the stream."""

    status: int
    message: str = "Scripted failure."
    headers: dict = field(default_factory=dict)
    code: str | None = None


class Hold:
    """The reply stops here until `release()`, or until the caller hangs up."""

    def __init__(self):
        self.reached = threading.Event()
        self.released = threading.Event()

    def wait(self):
        """Return once a reply has got this far."""
        assert self.reached.wait(TIMEOUT), "The model never reached the hold."

    def release(self):
        self.released.set()


def call(tool, arguments=None, call_id=None, /, **keywords):
    """A tool call. Arguments given as a string are sent as they are, valid or not."""
    if not isinstance(arguments, str):
        arguments = json.dumps({**(arguments or {}), **keywords})
    return Call(tool, arguments, call_id)


def think(text):
    return Delta({"reasoning_content": text})


def usage(input_tokens, output_tokens):
    """Replaces the default of 10 and 5."""
    return Usage(input_tokens, output_tokens)


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def _without_blocks(message):
    content = message.get("content")
    if isinstance(content, list):
        content = [part for part in content if not SERVER_BLOCK.match(part.get("text", ""))]
    return message | {
        "content": SERVER_BLOCK.sub("", content) if isinstance(content, str) else content
    }


@dataclass
class Request:
    body: dict
    headers: dict  # Names are in lower case.
    aborted: bool = False  # The caller hung up before the reply was complete.

    @property
    def system(self):
        """All that the server says: the system prompt, then its blocks in other messages."""
        told = []
        for message in self.body["messages"]:
            if message["role"] in ("system", "developer"):
                told.append(text_of(message))
            else:
                told += [found[0].strip() for found in SERVER_BLOCK.finditer(text_of(message))]
        return "\n\n".join(told)

    @property
    def messages(self):
        """The conversation, without what the server says, or adds to make the roles alternate."""
        return [
            _without_blocks(m)
            for m in self.body["messages"]
            if m["role"] not in ("system", "developer") and m.get("content") not in FILLERS
        ]

    @property
    def roles(self):
        return [message["role"] for message in self.messages]

    @property
    def prompt(self):
        """The text of the last user message."""
        return self.texts("user")[-1]

    @property
    def step(self):
        """How many assistant messages follow the last user message."""
        return list(itertools.takewhile("user".__ne__, reversed(self.roles))).count("assistant")

    @property
    def results(self):
        return self.texts("tool")

    @property
    def tools(self):
        return {tool["function"]["name"]: tool["function"] for tool in self.body.get("tools", [])}

    @property
    def tool_names(self):
        return list(self.tools)

    def texts(self, *roles):
        own = [m for m in self.body["messages"] if m["role"] in ("system", "developer")]
        return [text_of(m) for m in [*own, *self.messages] if m["role"] in roles]


def history_problem(messages):
    """What a real provider would refuse."""
    unanswered = []
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in unanswered:
                return f"The result for {message['tool_call_id']} follows no such call."
            unanswered.remove(message["tool_call_id"])
            continue
        if unanswered:
            break
        for made in message.get("tool_calls") or []:
            unanswered.append(made["id"])
            try:
                json.loads(made["function"]["arguments"])
            except ValueError:
                return f"The arguments of {made['id']} are not valid JSON."
    return f"These calls have no result: {', '.join(unanswered)}." if unanswered else None


class ScriptedModel:
    """A context manager. Queued replies go first; then `script(request)` gives a part or several.

    A dict among the parts is sent as a raw chunk.
    """

    def __init__(self):
        self.requests = []
        self.script = lambda request: "OK"
        self.queued = deque()
        self.call_numbers = itertools.count(1)
        self.holding = True
        self._failures = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release_all()
        self._server.shutdown()
        self._server.server_close()
        if self._failures:
            raise self._failures[0]

    @property
    def last(self):
        return self.requests[-1]

    @property
    def aborted(self):
        return [request for request in self.requests if request.aborted]

    def reply(self, *parts):
        self.queued.append(parts)
        return self

    def wait_for_requests(self, count=1):
        wait_for(lambda: len(self.requests) >= count)
        return self.requests[count - 1]

    def release_all(self):
        self.holding = False

    def answer(self, request):
        self.requests.append(request)
        if problem := history_problem(request.body["messages"]):
            return [HttpError(400, problem)]
        with suppress(IndexError):
            return self.queued.popleft()
        try:
            parts = self.script(request)
        except Exception as error:
            self._failures.append(error)
            return [HttpError(400, f"The test's script failed: {error!r}")]
        return parts if isinstance(parts, list | tuple) else [parts]


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        self.model, self.streaming = self.server.model, False
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if not self.path.endswith("/chat/completions"):
            return self.refuse(HttpError(404, f"Nothing is served at {self.path}."))
        request = Request(body, {name.lower(): value for name, value in self.headers.items()})
        try:
            return self.play(self.model.answer(request))
        except ConnectionError:
            request.aborted = True
            raise

    def play(self, parts):
        calls, used = 0, Usage(10, 5)
        for part in parts:
            match part:
                case str():
                    self.send_delta({"content": part})
                case dict():
                    self.send_data(json.dumps(part))
                case Delta():
                    self.send_delta(part.fields)
                case Call():
                    self.send_call(calls, part)
                    calls += 1
                case Usage():
                    used = part
                case Hold():
                    self.hold(part)
                case HttpError():
                    return self.refuse(part)
                case _:
                    assert part is CUT, f"{part!r} is not a part of a reply."
                    self.close_connection = True
                    return None
        self.send_delta({}, "tool_calls" if calls else "stop")
        counts = {"prompt_tokens": used.input, "completion_tokens": used.output}
        self.send_chunk(choices=[], usage={**counts, "total_tokens": used.input + used.output})
        return self.send_data("[DONE]", last=True)

    def hold(self, hold):
        hold.reached.set()
        watcher = select.poll()
        watcher.register(self.connection, select.POLLIN)
        while self.model.holding and not hold.released.wait(0.03):
            if watcher.poll(0) and not self.connection.recv(1, socket.MSG_PEEK):
                raise ConnectionAbortedError

    def refuse(self, error):
        body = json.dumps({"error": {"message": error.message, "code": error.code}})
        if self.streaming:
            self.send_data(body, last=True)
        else:
            headers = {"content-type": "application/json", "content-length": len(body)}
            self.send_head(error.status, headers | error.headers)
            self.wfile.write(body.encode())

    def send_call(self, index, made):
        call_id = f"call_{next(self.model.call_numbers)}" if made.id is None else made.id
        half = len(made.arguments) // 2
        for piece in (
            {"id": call_id, "type": "function", "function": {"name": made.name, "arguments": ""}},
            {"function": {"arguments": made.arguments[:half]}},
            {"function": {"arguments": made.arguments[half:]}},
        ):
            self.send_delta({"tool_calls": [{"index": index, **piece}]})

    def send_delta(self, delta, finish_reason=None):
        delta = delta if self.streaming else {"role": "assistant", **delta}
        self.send_chunk(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}])

    def send_chunk(self, **fields):
        head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 0}
        self.send_data(json.dumps({**head, "model": "test", **fields}))

    def send_data(self, data, *, last=False):
        if not self.streaming:
            self.streaming = True
            headers = {"content-type": "text/event-stream", "transfer-encoding": "chunked"}
            self.send_head(200, headers)
        frame = f"data: {data}\n\n".encode()
        self.wfile.write(b"%x\r\n%b\r\n%b" % (len(frame), frame, b"0\r\n\r\n" if last else b""))

    def send_head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
