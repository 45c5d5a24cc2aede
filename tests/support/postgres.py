"""A private Postgres cluster in a temporary folder."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest

from tests.support.system import TIMEOUT, find_program, free_port, need, wait_for

CONDA_POSTGRES = Path("/opt/perdure-tests/pgvector/bin/postgres")


def postgres_with_pgvector():
    """The program, for `Postgres`. Skips the test if there is none."""
    if any(Path("/usr/share/postgresql").glob("*/extension/vector.control")):
        return need("postgres")
    if not CONDA_POSTGRES.exists():
        pytest.skip("pgvector is missing. `install_pgvector` in .ci/run shows how to get it.")
    return CONDA_POSTGRES


class Postgres:
    """A context manager. Keywords are server settings; the user `postgres` needs no password."""

    def __init__(self, program=None, standby_of=None, **settings):
        self._primary = standby_of
        self._program = program or find_program("postgres")
        self.port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self.settings = {
            "port": self.port,
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            "max_connections": 200,
            "fsync": "off",
            **settings,
        }
        self.process = None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="perdure-postgres-"))
        self._user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root.
        if self._user:
            shutil.chown(self.folder, self._user)
        try:
            options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C"]
            if self._primary:
                options = [f"--dbname={self._primary.url}", "--write-recovery-conf", "-c", "fast"]
            program = "pg_basebackup" if self._primary else "initdb"
            assert self._spawn(program, "--no-sync", *options).wait() == 0, self.log
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop(crash=True)
        shutil.rmtree(self.folder)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def start(self):
        self.process = self._spawn("postgres", *(f"--{k}={v}" for k, v in self.settings.items()))
        wait_for(self._is_ready)

    def stop(self, *, crash=False):
        if self.process:
            self.process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self.process.wait(TIMEOUT)

    def sql(self, statement, parameters=None, *, url=None):
        """Run one statement, in the database at `url` if given, and return its rows."""
        import psycopg

        with psycopg.connect(url or self.url, autocommit=True) as connection:
            cursor = connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else []

    def create_database(self, copy_of=None):
        name = f"test_{uuid.uuid4().hex[:12]}"
        template = copy_of.rpartition("/")[2] if copy_of else "template1"
        self.sql(f"CREATE DATABASE {name} TEMPLATE {template}")
        return f"{self.url.rpartition('/')[0]}/{name}"

    def drop_database(self, url):
        self.sql(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _spawn(self, program, *arguments):
        path = Path(self._program).resolve().with_name(program)
        with (self.folder / "log").open("a") as log:
            command = [path, "-D", self.folder / "data", *arguments]
            return subprocess.Popen(
                command, cwd=self.folder, user=self._user, stdout=log, stderr=log
            )

    def _is_ready(self):
        import psycopg

        assert self.process.poll() is None, self.log
        try:
            return self.sql("SELECT 1")
        except psycopg.OperationalError:
            return False
