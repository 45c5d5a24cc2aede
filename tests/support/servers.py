"""Perdure on a real socket: in a thread of this process, or as a process of its own."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import httpx

from tests.support.client import Client
from tests.support.forking import Forked, run_forked
from tests.support.system import TIMEOUT, free_port, wait_for

PERDURE = Path(sys.executable).with_name("perdure")
APP_ARGUMENTS = ("authenticate", "context_providers", "authorization_policies", "dependencies")


def as_variables(settings):
    return {
        f"PERDURE_{name.upper()}": str(value)
        if isinstance(value, str | Path)
        else json.dumps(value)
        for name, value in settings.items()
    }


def perdure(*arguments, cwd=None, env=None, stdin="", check=True, **settings):
    """Run a command to its end and return the CompletedProcess."""
    env = {**os.environ, **as_variables(settings), **(env or {})}
    if Forked.serves(env):
        done = run_forked(arguments, cwd, env, stdin, 2 * TIMEOUT)
    else:
        command, pipes = [PERDURE, *map(str, arguments)], {"capture_output": True, "text": True}
        done = subprocess.run(command, cwd=cwd, env=env, input=stdin, timeout=2 * TIMEOUT, **pipes)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


async def authenticate(request):
    """The bearer token is the identity: `alice`, `alice@acme`, `root@acme!` for an admin.

    Roles follow it, as in `meg@acme+manager`.
    """
    from perdure.core.errors import Unauthenticated
    from perdure.core.identity import DEFAULT_TENANT, User

    token = request.headers.get("authorization", "").removeprefix("Bearer ")
    if not token:
        raise Unauthenticated("Send a bearer token.")
    token, *roles = token.split("+")
    name, _, tenant = token.removesuffix("!").partition("@")
    return User(name, tenant or DEFAULT_TENANT, token.endswith("!"), roles)


class Host(Client):
    """`create_app` under uvicorn in a thread. `wrap` may put the app inside another."""

    _running = None  # DBOS is a singleton, so a process has room for one.

    def __init__(self, folder, *, users=False, wrap=lambda app: app, **settings):
        self.folder, self.port, self._wrap = folder, free_port(), wrap
        self._arguments = {name: settings.pop(name) for name in APP_ARGUMENTS if name in settings}
        if callable(settings.get("budgets")):  # Otherwise it is the setting.
            self._arguments["budgets"] = settings.pop("budgets")
        if users:
            self._arguments["authenticate"] = authenticate
        self.settings = settings
        super().__init__(f"http://127.0.0.1:{self.port}", "alice@acme" if users else None)

    def start(self, **changed_settings):
        import uvicorn

        from perdure import create_app

        assert Host._running is None, "Stop the other host first, or use `serve`."
        self.settings |= changed_settings
        self._variables = as_variables(self.settings)
        os.environ.update(self._variables)
        Host._running, self._thread = self, None
        try:
            self.app = create_app(self.folder, **self._arguments)
            config = uvicorn.Config(
                self._wrap(self.app),
                port=self.port,
                log_config=None,
                access_log=False,
                ws="none",
                timeout_graceful_shutdown=1,
            )
            self._uvicorn = uvicorn.Server(config)
            self._thread = threading.Thread(target=self._run, daemon=True)
            self._thread.start()
            wait_for(lambda: self._uvicorn.started or not self._thread.is_alive())
            assert self._uvicorn.started, "The app did not start; see the captured log."
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self):
        if Host._running is not self:
            return
        Host._running = None
        if self._thread:
            self._uvicorn.should_exit = True
            self._thread.join(TIMEOUT)
            assert not self._thread.is_alive(), "The app did not shut down."
        for name in self._variables:
            os.environ.pop(name, None)

    def close(self):
        super().close()
        self.stop()

    def _run(self):
        with suppress(SystemExit):
            self._uvicorn.run()


class Server(Client):
    """`perdure serve`, or another `command`, with its children in a process group of their own."""

    def __init__(
        self,
        folder,
        *,
        command="serve",
        arguments=(),
        env=None,
        program=PERDURE,
        **settings,
    ):
        self.folder, self.port, self.settings, self.env = folder, free_port(), settings, env or {}
        self.command = [program, command, folder, "--port", str(self.port), *arguments]
        self.process = None
        descriptor, self._log = tempfile.mkstemp(prefix="perdure-", suffix=".log")
        os.close(descriptor)
        super().__init__(f"http://127.0.0.1:{self.port}")

    @property
    def log(self):
        return Path(self._log).read_text(errors="replace")

    def start(self, *, wait=True, **changed_settings):
        """Start, or start again on the same port."""
        self.settings |= changed_settings
        env = {**os.environ, **as_variables(self.settings), **self.env}
        if self.command[:2] == [PERDURE, "serve"] and not self.env and Forked.serves(env):
            files = os.devnull, self._log, self._log
            self.process = Forked(self.command[1:], self.folder, env, files)
            return self.wait_until_ready() if wait else self
        with open(self._log, "a") as log:
            self.process = subprocess.Popen(
                self.command,
                cwd=self.folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        return self.wait_until_ready() if wait else self

    def wait_until_ready(self):
        def ready():
            assert self.process.poll() is None, f"The server exited:\n{self.log}"
            with suppress(httpx.TransportError):
                return self.get("/readyz").is_success

        wait_for(ready)
        return self

    def key(self, user, *options):
        """Make an API key, for `as_user`. Options are those of `perdure keys create`."""
        made = perdure(
            "keys", "create", user, *options, cwd=self.folder, env=self.env, **self.settings
        )
        return made.stdout.strip()

    def kill(self):
        """SIGKILL to the server alone: its children must notice for themselves."""
        self.process.kill()
        self.process.wait(TIMEOUT)

    def terminate(self, *, wait=True):
        self.process.terminate()
        return self.process.wait(TIMEOUT) if wait else None

    def freeze(self):
        os.killpg(self.process.pid, signal.SIGSTOP)

    def thaw(self):
        os.killpg(self.process.pid, signal.SIGCONT)

    def close(self):
        super().close()
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.kill()  # A forked one may not have its own group yet.
            self.process.wait(TIMEOUT)
        Path(self._log).unlink(missing_ok=True)
