"""A slip at the command line gets a message that names it."""

from importlib.metadata import version

import pytest
from typer.testing import CliRunner

from perdure.cli.main import app


def command(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_the_version():
    assert command("--version").stdout == f"perdure {version('perdure')}\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["serve", "--port", "80000"], "--port"),
        (["keys", "create", "ann"], "There is no project in"),
        (["migrate"], "There is no project in"),
        (["chat", "--url", "127.0.0.1:port"], "--url is not an address"),
        (["chat", "--url", "ftp://127.0.0.1"], "--url is not an address"),
        (["chat", "--url", "127.0.0.1:0", "--key", "pdk_\u2026"], "--key holds a character"),
    ],
)
def test_a_slip_is_named_and_leaves_nothing(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    result = command(*arguments)
    assert result.exit_code != 0
    assert cause in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_chat_says_how_to_join_the_server_that_has_the_database(project, host, monkeypatch):
    monkeypatch.chdir(folder := project())
    server = host(folder)
    assert "perdure chat --url" in command("chat").stderr
    assert "Known agents: assistant" in command("chat", "x", "--url", f"{server.url}/ui/#/").stderr


def test_replay_goes_on_after_a_file_that_it_cannot_read(project, host, monkeypatch):
    monkeypatch.chdir(folder := project())
    run_id = host(folder).generate()["runId"]
    (folder / "good.yaml").write_text(command("export", run_id).stdout)

    result = command("replay", "absent.yaml", "good.yaml")

    lines = result.stdout.splitlines()
    assert (result.exit_code, lines[0], lines[-1]) == (1, "FAILED absent.yaml", "ok good.yaml")
