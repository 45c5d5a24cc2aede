"""A synchronous client for a running server."""

import json
import uuid
from contextlib import ExitStack

import httpx
from httpx_sse import EventSource

from tests.support.system import TIMEOUT, wait_for

ENDED = ("interrupted", "waiting", "completed", "failed", "cancelled")


def user_message(content, message_id=None):
    return {"id": message_id or str(uuid.uuid4()), "role": "user", "content": content}


class Event(dict):
    """An AG-UI event as it was sent. `id` is that of its SSE frame."""

    id = None


class Events(list):
    @property
    def types(self):
        return [event["type"] for event in self]

    @property
    def ids(self):
        return [event.id for event in self]

    @property
    def text(self):
        """All the text of the top agent."""
        pieces = self.of("TEXT_MESSAGE_CONTENT")
        return "".join(event["delta"] for event in pieces if "subagentRunId" not in event)

    @property
    def results(self):
        return [event["content"] for event in self.of("TOOL_CALL_RESULT")]

    @property
    def run_id(self):
        return self.of("RUN_STARTED")[-1]["runId"]

    @property
    def thread_id(self):
        return self.of("RUN_STARTED")[-1]["threadId"]

    @property
    def outcome(self):
        """`success`, `interrupt`, `cancelled`, `error`, or None without an ending."""
        if self and self[-1]["type"] == "RUN_FINISHED":
            return self[-1].get("outcome", {"type": "success"})["type"]
        return "error" if self and self[-1]["type"] == "RUN_ERROR" else None

    @property
    def interrupts(self):
        assert self.outcome == "interrupt", self[-1]
        return self[-1]["outcome"]["interrupts"]

    def of(self, *types):
        return [event for event in self if event["type"] in types]

    def custom(self, name):
        return [event["value"] for event in self.of("CUSTOM") if event["name"] == name]


class Stream:
    """A live event stream. `events` holds what has been read so far; `close()` hangs up."""

    def __init__(self, response):
        self.response = response
        self.events = Events()
        self._frames = EventSource(response).iter_sse()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def __iter__(self):
        for frame in self._frames:
            if frame.data:
                event = Event(json.loads(frame.data))
                event.id = frame.id or None
                self.events.append(event)
                yield event

    def until(self, wanted):
        """Read up to the next event of this type, or that this function accepts, and return it."""
        for event in self:
            if wanted(event) if callable(wanted) else event["type"] == wanted:
                return event
        raise AssertionError(f"The stream ended before {wanted}: {self.events}")

    def finish(self):
        """Read to the end and return all the events. A cut raises httpx.TransportError."""
        for _ in self:
            pass
        return self.events

    def close(self):
        self.response.close()


class Client(httpx.Client):
    """Helpers assert success. To see a refusal, use `get`, `post` and the like.

    Extra keywords go into the request's body as they are: `threadId=`, `runId=`, `resume=`.
    """

    def __init__(self, url, token=None):
        super().__init__(
            base_url=url,
            headers={"authorization": f"Bearer {token}"} if token else {},
            timeout=TIMEOUT,
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
            verify=False,  # There is no TLS here, and loading certificates is slow.
            trust_env=False,
        )
        self.url = url
        self._others = ExitStack()

    def close(self):
        self._others.close()
        super().close()

    def as_user(self, token):
        """A client that sends this bearer token, or none."""
        other = Client(self.url, token)
        self._others.callback(other.close)
        return other

    def json(self, method, path, body=None, **options):
        """Make a request that must succeed, and return its JSON."""
        response = self.request(method, path, json=body, **options)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def generate(self, text="Hello", agent="assistant", **body):
        return self.json("POST", f"/api/agents/{agent}/generate", {"input": text, **body})

    def submit(self, text="Hello", agent="assistant", **body):
        """Start a run in the background."""
        return self.json("POST", f"/api/agents/{agent}/runs", {"input": text, **body})

    def open(self, text="Hello", agent="assistant", **body):
        """Start an AG-UI run and return its live stream. With text None, no message is sent."""
        messages = [] if text is None else [user_message(text)]
        ids = {"threadId": str(uuid.uuid4()), "runId": str(uuid.uuid4())}
        # Encoded here, since httpx refuses lone surrogates.
        content = json.dumps({**ids, "messages": messages, **body})
        headers = {"content-type": "application/json", "accept": "text/event-stream"}
        return self._stream("POST", f"/api/agents/{agent}/ag-ui", content=content, headers=headers)

    def chat(self, text="Hello", agent="assistant", **body):
        """Make an AG-UI run and return all its events."""
        return self.open(text, agent, **body).finish()

    def resume(self, interrupted, payload, agent="assistant", **body):
        """Give every interrupt at the end of these events the same answer."""
        answers = [
            {"interruptId": interrupt["id"], "status": "resolved", "payload": payload}
            for interrupt in interrupted.interrupts
        ]
        return self.chat(None, agent, threadId=interrupted.thread_id, resume=answers, **body)

    def follow(self, path, after=None):
        """The live stream at a path."""
        headers = {} if after is None else {"last-event-id": str(after)}
        return self._stream("GET", path, headers=headers)

    def events(self, run_id, after=None):
        """A run's events, to its end."""
        return self.follow(f"/api/runs/{run_id}/events", after).finish()

    def wait_for_run(self, run_id, *statuses):
        """Return the run once it has one of these statuses; by default, once it has ended."""

        def arrived():
            run = self.json("GET", f"/api/runs/{run_id}")
            if run["status"] in (statuses or ENDED):
                return run
            assert run["status"] not in ENDED, run
            return None

        return wait_for(arrived)

    wait_for = staticmethod(wait_for)

    def _stream(self, method, path, **options):
        response = self.send(self.build_request(method, path, **options), stream=True)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.read()}"
        return Stream(response)
