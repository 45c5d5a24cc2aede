"""`perdure` commands as real processes, forked from one that has done their imports.

Importing is most of a server's start, and tests start hundreds.
"""

import multiprocessing
import os
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from subprocess import CompletedProcess

from tests.support.system import ROOT

PRELOADED = [
    *("tests.support.forking", "perdure.app", "perdure.cli.main", "perdure.cli.serve", "uvloop"),
    *("alembic.command", "asyncpg", "dbos", "psycopg", "genai_prices.data"),
]
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(PRELOADED)


class Forked:
    """What tests use of a `subprocess.Popen`. It leads a session of its own."""

    allowed = False  # A fixture sets it for each test.

    @classmethod
    def serves(cls, env):
        """Only a new interpreter reads its own variables."""
        return cls.allowed and not any(name.startswith(("PYTHONPATH", "OTEL_")) for name in env)

    def __init__(self, arguments, cwd, env, files):
        """`files` are the paths of its input, its output and its errors."""
        given = [*map(str, arguments)], os.path.abspath(cwd or "."), env, [*map(str, files)]
        self._process = _context.Process(target=_run, args=given)
        with chdir(ROOT):  # The first start launches the process that imports, from here.
            self._process.start()
        self.pid = self._process.pid
        self.kill, self.terminate = self._process.kill, self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            self.kill()
            raise TimeoutError("The process did not end.")
        return self.poll()


def run_forked(arguments, cwd, env, stdin, timeout):
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, name) for name in ("in", "out", "errors")]
        for file, text in zip(files, (stdin, "", ""), strict=True):
            file.write_text(text)
        code = Forked(arguments, cwd, env, files).wait(timeout)
        return CompletedProcess(arguments, code, files[1].read_text(), files[2].read_text())


def _run(arguments, cwd, env, files):
    from perdure.cli.main import app

    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for descriptor, file in enumerate(files):
        os.dup2(os.open(file, os.O_WRONLY | os.O_APPEND if descriptor else os.O_RDONLY), descriptor)
    sys.argv = ["perdure", *arguments]
    with open(0, closefd=False) as sys.stdin:
        app(prog_name="perdure")
