"""The AI SDK's `useChat`, rendered by React. Any message that its own checks refuse fails a test.

with Pages() as pages:
    page = pages.open(server)
    assert page.say("Hello").text == "OK"
"""

import json
import subprocess
import uuid
from pathlib import Path

from tests.support.system import need, npm_installed, wait_for

HERE = Path(__file__).parent


class Pages:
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

    def open(self, person, agent="assistant", chat=None, **body):
        """With `chat`, as after a reload: it fetches the history, and resumes."""
        page = Page(self, chat or str(uuid.uuid4()))
        headers = {name: value for name, value in person.headers.items() if name == "authorization"}
        api = f"{person.url}/api/agents/{agent}/ai-sdk"
        given = {"api": api, "id": page.id, "headers": headers, "body": body}
        return page.do("open", given | {"reloaded": bool(chat)})

    def command(self, **command):
        print(json.dumps(command), file=self._node.stdin, flush=True)
        return json.loads(self._node.stdout.readline())


class Page:
    """`messages`, `status` and `error` are the hook's. `handed` names each `onToolCall`."""

    def __init__(self, pages, chat_id):
        self._pages, self._name, self.id, self._seen = pages, str(uuid.uuid4()), chat_id, {}

    def __getattr__(self, name):
        return self._seen.get(name)

    def do(self, method=None, *given):
        """Call one of the hook's functions, and do not wait."""
        self._seen = self._pages.command(name=self._name, method=method, given=given)
        assert not self.invalid
        return self

    def until(self, condition):
        wait_for(lambda: condition(self.do()))
        return self

    def settled(self, requests=1):
        """Once it has made this many requests in all, and has read the last to its end."""
        self.until(lambda _: (self.finished or 0) >= requests)
        return self.until(lambda _: self.status in ("ready", "error"))

    def run(self, method, *given):
        """Call one that leads to a request, and wait for its end."""
        before = self.requests
        return self.do(method, *given).settled(before + 1)

    def say(self, text, **more):
        return self.run("sendMessage", {"text": text, **more})

    def parts(self, kind=""):
        """Those of the last message whose type starts so."""
        parts = self.messages[-1]["parts"] if self.messages else ()
        return [part for part in parts if part["type"].startswith(kind)]

    @property
    def text(self):
        return "|".join(part["text"] for part in self.parts("text"))

    @property
    def calls(self):
        return [(part["type"].removeprefix("tool-"), part["state"]) for part in self.parts("tool-")]

    @property
    def about(self):
        return self.messages[-1]["metadata"]["perdure"]
