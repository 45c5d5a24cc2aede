"""Fixtures for every test. Only the model is scripted; all else is the real thing.

    from tests.support import Hold, call, wait_for

    def test_weather(project, host, model):
        server = host(project({"agents/assistant.md": "---\\ntools: [weather]\\n---\\nBe brief.",
                               "tools/weather.py": "..."}))
        model.reply(call("weather", city="Oslo")).reply("It is ", "cold.")
        events = server.chat("Weather?")
        assert events.text == "It is cold."
        assert model.requests[0].tool_names == ["weather"]

model                 A scripted Chat Completions server (support/model.py). Each `.reply(*parts)`
                      queues one answer. Parts: text, call(), think(), usage(), Hold(), HttpError(),
                      CUT. Or set `.script` to a function of the request. Otherwise it says "OK".
project(files)        Writes a project whose model is `model`, and returns its folder. With no
                      files it has one agent, `assistant`, which is every helper's default.
host(folder, ...)     The app in a thread of this process: cheap, so prefer it. One at a time;
                      `.stop()` and `.start()` restart it. Keywords are settings, or arguments of
                      `create_app`. With `users=True` it is called as `alice@acme`, and
                      `.as_user("bob@acme")` or `.as_user("root@acme!")` (an admin) is another.
serve(folder, ...)    A real `perdure serve`: `.kill()`, `.terminate()`, `.freeze()`, `.thaw()`,
                      `.start()`, `.log`, `.key(user)`. Keywords are settings.
                      Both are an httpx client (support/client.py) with `.generate()`, `.chat()`,
                      `.open()` (live), `.events()`, `.follow()` (live) and `.wait_for_run()`.
database_url          Runs the test on SQLite and on Postgres. Pass it on as a setting.
postgres_url          A fresh database in the session's cluster. Like a server's own, it has the
                      tables already, unless the test is marked `empty_database`.
own_postgres          A cluster for this test alone: `.create_database()`, `.stop()`, `.start()`.
agui_check(server)    A conversation held by the official AG-UI client (support/agui).

tests.support also has `wait_for(condition)`, `need(program)`, `perdure(*arguments)`,
`free_port()` and `write_files(folder, files)`. Tests see no provider key, proxy or PERDURE_
variable. `serve` and `perdure` are forked (support/forking.py), unless the test is marked
`fresh_interpreter`. `OUTSIDE_ENV` holds the environment as it was, for installers. With CI set, a
skip fails.
"""

import functools
import gc
import itertools
import os
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import pytest

pytest.register_assert_rewrite("tests.support")

from tests import support  # noqa: E402
from tests.support.forking import Forked  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def _clean_environment():
    with patch.dict(os.environ, support.scrubbed(os.environ), clear=True):
        yield


@pytest.fixture(autouse=True)
def _restore_environment(_clean_environment):
    with patch.dict(os.environ):
        yield
    if hosting := sys.modules.get("perdure.hosting"):
        hosting.Server.current = None  # Or the next test's get_agent would find this test's app.


@pytest.fixture(autouse=True)
def _fork_commands(request):
    with patch.object(Forked, "allowed", not request.node.get_closest_marker("fresh_interpreter")):
        yield


@pytest.fixture
def model():
    with support.ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def project(tmp_path, model):
    numbers = itertools.count(1)
    return lambda files=None: support.write_project(
        tmp_path / f"project{next(numbers)}", files, model
    )


@pytest.fixture(scope="session")
def postgres():
    support.need("postgres")
    with support.Postgres() as cluster:
        yield cluster


@pytest.fixture
def own_postgres():
    support.need("postgres")
    with support.Postgres() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def _migrated(tmp_path_factory, _clean_environment):
    """Gives a database's URL back once it has the tables. Copying it is cheaper than migrating."""
    folder = support.write_files(tmp_path_factory.mktemp("migrated"), {"perdure.toml": ""})

    @functools.cache
    def migrated(url):
        support.perdure("migrate", cwd=folder, database_url=url)
        return url

    return migrated


@pytest.fixture(scope="session")
def _postgres_template(postgres, _migrated):
    return _migrated(postgres.create_database())


@pytest.fixture
def _fill_sqlite(request, tmp_path_factory, _migrated):
    def fill(file):
        if not (request.node.get_closest_marker("empty_database") or file.exists()):
            template = tmp_path_factory.getbasetemp() / "migrated.db"
            _migrated(f"sqlite:///{template}")
            shutil.copy(template, file)

    return fill


@pytest.fixture
def postgres_url(request, postgres, _cleanup):
    empty = request.node.get_closest_marker("empty_database")
    url = postgres.create_database(None if empty else request.getfixturevalue("_postgres_template"))
    _cleanup.databases.callback(postgres.drop_database, url)
    return url


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path, _fill_sqlite):
    if request.param == "sqlite":
        _fill_sqlite(tmp_path / "perdure.db")
        return f"sqlite:///{tmp_path / 'perdure.db'}"
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def _cleanup():
    """Outlives both servers and databases, so that none is dropped under a running server."""
    with ExitStack() as stack:
        stack.databases = stack.enter_context(ExitStack())
        yield stack


@pytest.fixture
def _servers(request, model, _cleanup):
    if "own_postgres" in request.fixturenames:
        request.getfixturevalue("own_postgres")  # Set up first, so torn down last.
    with ExitStack() as stack:
        yield stack
        model.release_all()


@pytest.fixture
def _fill_default_database(_fill_sqlite):
    from perdure.store.database import DATABASE_FILE, data_folder

    def fill(folder, options):
        if folder and "database_url" not in options:
            _fill_sqlite(data_folder(Path(folder)) / DATABASE_FILE)

    return fill


@pytest.fixture
def host(_servers, _fill_default_database):
    def start(folder, **options):
        _fill_default_database(folder, options)
        server = support.Host(folder, **options)
        _servers.callback(server.close)
        return server.start()

    return start


@pytest.fixture
def serve(_servers, _fill_default_database):
    def start(folder, *, wait=True, **options):
        _fill_default_database(folder, options)
        server = support.Server(folder, **options)
        _servers.callback(server.close)
        _servers.callback(lambda: print(f"--- log of {server.url} ---\n{server.log}"))
        return server.start(wait=wait)

    return start


@pytest.fixture
def agui_check():
    support.need("node")
    with ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(support.OfficialClient(*args, **options))


def pytest_configure(config):
    config.addinivalue_line("markers", "uses(feature): it goes if that feature's folder is deleted")
    config.addinivalue_line("markers", "empty_database: its databases begin with no tables")
    config.addinivalue_line("markers", "fresh_interpreter: `perdure` is executed, and not forked")
    gc.set_threshold(20_000)  # Each full collection scans every library that a test has imported.


def pytest_collection_finish():
    gc.freeze()


def pytest_ignore_collect(collection_path):
    folder = collection_path
    is_features = folder.is_dir() and folder.parent == support.ROOT / "tests/features"
    return (is_features and not support.has_feature(folder.name)) or None


def pytest_collection_modifyitems(items):
    items[:] = [
        item
        for item in items
        if all(support.has_feature(*mark.args) for mark in item.iter_markers("uses"))
    ]


def _fail_if_skipped(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))
