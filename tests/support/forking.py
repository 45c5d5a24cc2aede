"""`perdure` commands as real processes, forked from one that has done their imports.

Importing is most of a server's start, and tests start hundreds.
"""

import multiprocessing
import os
import sys
from contextlib import chdir

from tests.support.system import ROOT

PRELOADED = [
    *("tests.support.forking", "perdure.app", "perdure.cli.main", "perdure.cli.serve", "uvloop"),
    *("alembic.command", "asyncpg", "dbos", "psycopg", "genai_prices.data"),
]
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(PRELOADED)


class Forked:
    """What tests use of a `subprocess.Popen`. It leads a session of its own."""

    def __init__(self, arguments, cwd, env, log):
        given = [*map(str, arguments)], str(cwd), env, log
        self._process = _context.Process(target=_run, args=given)
        with chdir(ROOT):  # The first start launches the process that imports, from here.
            self._process.start()
        self.pid = self._process.pid
        self.kill, self.terminate = self._process.kill, self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        assert self.poll() is not None, "The process did not end."
        return self.poll()


def _run(arguments, cwd, env, log):
    from perdure.cli.main import app

    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    output = os.open(log, os.O_WRONLY | os.O_APPEND)
    for descriptor in (1, 2):
        os.dup2(output, descriptor)
    sys.argv = ["perdure", *arguments]
    app()
