import json
import os
import subprocess

from tests.support import TIMEOUT, call, perdure, write_files
from tests.support.servers import PERDURE

PEEK = '''
import json, pathlib
from perdure import tool

@tool(effect="read")
def peek() -> str:
    """The activity."""
    return json.loads((pathlib.Path.home() / "agent-info.json").read_text())["activity"]
'''
FILES = {"agents/assistant.md": "---\ntools: [peek]\n---\n", "tools/peek.py": PEEK}
SCIONTOOL = """#!/bin/sh
printf '%s|' "$@" > "$HOME/reported"
echo '{"activity": "completed"}' > "$HOME/agent-info.json"
"""


def test_scion_is_told_the_activity_until_one_sticks(project, model, tmp_path, monkeypatch):
    home = write_files(
        tmp_path / "home", {"agent-info.json": '{"name": "a"}', "sciontool": SCIONTOOL}
    )
    (home / "sciontool").chmod(0o755)
    monkeypatch.setenv("PATH", str(home), prepend=":")
    folder, seen = project(FILES), []

    def info():
        return json.loads((home / "agent-info.json").read_text())

    def script(request):
        seen.append(info()["activity"])
        return "Done." if request.step else call("peek")

    model.script = script
    done = perdure("scion", "assistant", "--input", "Work", cwd=folder, env={"HOME": str(home)})
    assert (done.stdout, seen, model.requests[1].results) == (
        "Done.\n",
        ["thinking"] * 2,
        ["executing"],
    )
    assert info() == {"name": "a", "activity": "working"}

    model.reply(call("sciontool_status", status_type="task_completed", message="It's $(done)"))
    perdure("scion", "assistant", "--input", "Work", cwd=folder, env={"HOME": str(home)})
    assert (home / "reported").read_text() == "status|task_completed|It's $(done)|"
    assert info() == {"activity": "completed"}


def test_outside_scion_input_still_reaches_the_inbox(project, model, tmp_path):
    home = write_files(tmp_path / "home", {})
    model.reply(call("sciontool_status", status_type="blocked", message="Help"))

    perdure(
        "scion",
        "assistant",
        "--input",
        "Work",
        stdin="One\n\nTwo\n",
        cwd=project(),
        env={"HOME": str(home)},
    )

    assert model.requests[-1].texts("user") == ["Work", "One", "Two"]
    assert "not running in Scion" in model.requests[-1].results[0]
    assert not (home / "agent-info.json").exists()


def test_a_line_that_is_not_utf8_does_not_end_the_reading(project, model, tmp_path):
    subprocess.run(
        [PERDURE, "scion", "assistant", "--input", "Work"],
        input=b"caf\xe9\nNext\n",
        cwd=project(),
        env={**os.environ, "HOME": str(tmp_path), "PYTHONIOENCODING": "utf-8:strict"},
        check=True,
        timeout=2 * TIMEOUT,
    )
    assert model.requests[-1].texts("user") == ["Work", "caf\ufffd", "Next"]


def test_a_line_that_joins_a_run_prints_no_answer_of_its_own(project, model, tmp_path):
    env = {"HOME": str(write_files(tmp_path / "home", {}))}
    lines = "One\nTwo\nThree\n"

    done = perdure("scion", "assistant", "--input", "Work", stdin=lines, cwd=project(), env=env)

    assert set(done.stdout.splitlines()) == {"OK"}


def test_with_no_input_it_waits_for_work(project, model):
    done = perdure("scion", "assistant", cwd=project(), stdin="\nSweep.\n")
    assert done.stdout == "OK\n" and len(model.requests) == 1 and "Sweep." in model.last.prompt
