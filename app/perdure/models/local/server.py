"""Start and share child processes. They belong to this process, not to an event loop."""

import asyncio
import atexit
import json
import os
import secrets
import subprocess
import sys
import threading
from collections.abc import Mapping
from concurrent.futures import Future

from perdure.core.errors import ModelError

_servers: dict[tuple[str, int], "LocalServer"] = {}
_lock = threading.Lock()


def local_server(source: str, context_window: int, environ: Mapping[str, str]) -> "LocalServer":
    """The child that serves `source`, started if none is alive."""
    with _lock:
        server = _servers.get((source, context_window))
        if server is None or not server.alive:
            if server:
                server.stop()
            server = _servers[source, context_window] = LocalServer(source, context_window, environ)
        return server


class LocalServer:
    def __init__(self, source: str, context_window: int, environ: Mapping[str, str]) -> None:
        self.source = source
        self.key = secrets.token_urlsafe(24)  # Other users of this machine can reach the port.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "perdure.models.local.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env={**os.environ, **environ},
            start_new_session=True,  # Ctrl-C is for the server, whose runs may still need this.
        )
        assert self.process.stdin
        order = {"source": source, "key": self.key, "context_window": context_window}
        self.process.stdin.write(json.dumps(order).encode() + b"\n")
        self._url: Future[str] = Future()
        self._url.set_running_or_notify_cancel()  # One cancelled waiter must not cancel the rest.
        # Not the loop's executor, which would hold up an exit until a download ends.
        threading.Thread(target=self._await_answer, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    async def url(self) -> str:
        """Waits until the model is loaded."""
        return await asyncio.wrap_future(self._url)

    def stop(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()
        self.process.kill()
        self.process.wait()

    def _await_answer(self) -> None:
        assert self.process.stdout
        with self.process.stdout as answers:
            answer = json.loads(answers.readline() or "{}")
        if "url" in answer:
            self._url.set_result(answer["url"])
            return
        status = self.process.wait()
        cause = answer.get("error", f"its process ended with status {status}")
        message = f"The local model {self.source} could not start: {cause}"
        self._url.set_exception(ModelError(message, code="model_unavailable"))


@atexit.register
def stop_all() -> None:
    with _lock:
        while _servers:
            _servers.popitem()[1].stop()
