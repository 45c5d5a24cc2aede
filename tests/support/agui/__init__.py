"""The official AG-UI client, which fails a test on any error or warning of its own.

chat = agui_check(server)
assert chat.say("Pay Bob").outcome == "interrupt"
chat.resume({"approved": True})

chat.start("Tell a story").until("TEXT_MESSAGE_CONTENT")
server.kill()
chat.finish(cut=True)
chat.reattach(other_server)
assert chat.transcript[-1] == ("assistant", "Once upon a time.")
"""

import json
import subprocess
import uuid
from pathlib import Path

from tests.support.client import Event, Events, user_message
from tests.support.system import need, npm_installed

HERE = Path(__file__).parent


class OfficialClient:
    """One thread. `messages`, `state` and `pending` (call ids) are the client's after each run.

    `messages` and `state` may be changed between runs, as an application would. Extra keywords are
    parameters of `runAgent`, for one run or for all: `tools=`, `context=`, `forwardedProps=`.
    """

    def __init__(self, server, agent="assistant", *, thread_id=None, **parameters):
        self.server, self.agent, self.parameters = server, agent, parameters
        self.thread_id = thread_id or str(uuid.uuid4())
        self.messages, self.state, self.pending, self.events = [], {}, [], Events()

    def __enter__(self):
        self._node = subprocess.Popen(
            [need("node"), HERE / "driver.mjs"],
            cwd=npm_installed(HERE / "package.json"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        return self

    def __exit__(self, *_):
        self._node.kill()
        self._node.communicate()

    @property
    def transcript(self):
        return [(message["role"], message.get("content") or "") for message in self.messages]

    def say(self, content, **parameters):
        """Make a whole run, and return its events."""
        return self.start(content, **parameters).finish()

    def resume(self, payload, **parameters):
        """Give every open interrupt the same answer."""
        answers = [
            {"interruptId": interrupt["id"], "status": "resolved", "payload": payload}
            for interrupt in self.events.interrupts
        ]
        return self.say(None, resume=answers, **parameters)

    def answer_calls(self, content, **parameters):
        """Give every pending client-side call the same result."""
        assert self.pending, "No call is pending."
        for call_id in self.pending:
            self.messages.append({**user_message(content), "role": "tool", "toolCallId": call_id})
        return self.say(None, **parameters)

    def reattach(self, server=None):
        """Post the last run again, perhaps to another replica, and read it to its end."""
        self.server = server or self.server
        return self.say(None, **self._last_parameters)

    def start(self, content, **parameters):
        """Begin a run, with no new message if content is None. `finish` must follow."""
        if content is not None:
            self.messages.append(user_message(content))
        return self._request(f"agents/{self.agent}/ag-ui", parameters)

    def follow(self):
        """Read the thread's open stream. It needs a client that has made no run."""
        return self._request(f"threads/{self.thread_id}/events?follow=true", {}, follows=True)

    def _request(self, path, parameters, **more):
        self._last_parameters = {"runId": str(uuid.uuid4()), **self.parameters, **parameters}
        self.run_id, self.events = self._last_parameters["runId"], Events()
        token = self.server.headers.get("authorization")
        self._send(
            url=f"{self.server.url}/api/{path}",
            headers={"authorization": token} if token else {},
            threadId=self.thread_id,
            messages=self.messages,
            state=self.state,
            parameters=self._last_parameters,
            **more,
        )
        return self

    def until(self, event_type):
        while "event" in (line := self._read()):
            if line["event"]["type"] == event_type:
                return line["event"]
        raise AssertionError(f"The run ended before {event_type}: {line} {self.events}")

    def hang_up(self):
        """Close the socket, as a Stop button does."""
        self._send(abort=True)
        return self.finish(cut=True)

    def finish(self, *, cut=False, error=False):
        """Read to the end. `cut` and `error` say whether a lost connection or RUN_ERROR is due.

        With `cut=None` the connection may or may not be lost; `self.cut` tells which.
        """
        while "end" not in (line := self._read()):
            pass
        end = line["end"]
        self.messages, self.state = end["messages"], end["state"]
        self.pending, self.cut, self.interrupts = end["pending"], end["cut"], end["interrupts"]
        assert not end["problems"], "\n".join(end["problems"])
        assert cut in (None, self.cut), f"cut is {self.cut} after {self.events.types}"
        assert (self.events.outcome == "error") == error, self.events[-1:]
        return self.events

    def _send(self, **command):
        print(json.dumps(command), file=self._node.stdin, flush=True)

    def _read(self):
        text = self._node.stdout.readline()
        assert text, "The client's process died; see the captured stderr."
        line = json.loads(text)
        if "event" in line:
            self.events.append(Event(line["event"]))
        return line
