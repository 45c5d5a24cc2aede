"""A project's file never hides an installed module, and a project is never found by accident."""

import os
import subprocess
import sys

import pytest

from perdure.project.root import find_root
from tests.support import TIMEOUT, call, perdure, write_files

pytestmark = pytest.mark.fresh_interpreter

HIDDEN = "raise SystemExit(f'{__file__} was imported')"
WHERE = '''
import helpers
from lib import deep
from perdure import tool

@tool(effect="read")
def where() -> list[str]:
    """Say which modules these names lead to."""
    import colorsys, json, mcp, os, yaml
    import google.auth
    theirs = [colorsys, json, mcp, yaml, google.auth]
    return [helpers.NAME, deep.NAME, os.environ.get("PYTHONSAFEPATH", "unset"), len(theirs)]
'''
FILES = {
    "agents/assistant.md": "---\ntools: [where]\n---\n",
    "tools/where.py": WHERE,
    "tools/json.py": "",
    "helpers.py": "NAME = 'mine'",
    "lib/deep.py": "NAME = 'mine too'",
    # A package, a namespace package, and standard modules that are imported early and late.
    **dict.fromkeys(["mcp.py", "yaml/__init__.py", "google.py"], HIDDEN),
    **dict.fromkeys(["signal.py", "json.py", "colorsys.py"], HIDDEN),
}
FOUND = '["mine","mine too","unset",5]'
HOST = """
from perdure import create_app, get_agent
import asyncio

create_app()
print(asyncio.run(get_agent("assistant").generate("Where?")).text)
"""


@pytest.fixture
def folder(project, model):
    model.script = lambda request: request.results[0] if request.results else call("where")
    return project(FILES)


def python(*arguments, cwd):
    done = subprocess.run(
        [sys.executable, *arguments], cwd=cwd, capture_output=True, text=True, timeout=2 * TIMEOUT
    )
    assert done.returncode == 0, done.stderr
    return done


def test_under_the_command(folder):
    write_files(folder, {"perdure.py": HIDDEN})  # An editable install is found last of all.
    assert perdure("run", "assistant", "Where?", cwd=folder).stdout == f"{FOUND}\n"


def test_under_python_m_from_a_folder_of_tools(folder):
    done = python("-m", "perdure", "run", "assistant", "Where?", cwd=folder / "tools")
    assert (done.stdout, done.stderr) == (f"{FOUND}\n", f"Project: {folder}\n")


def test_in_the_child_process_of_dev(folder, serve):
    assert serve(folder, command="dev").generate()["text"] == FOUND


def test_in_workers(folder, serve, postgres_url):
    server = serve(folder, arguments=["--workers", "2"], database_url=postgres_url)
    assert server.generate()["text"] == FOUND


def test_in_a_host_app(folder):
    write_files(folder, {"main.py": HOST})
    assert python("main.py", cwd=folder).stdout == f"{FOUND}\n"


def test_a_host_that_has_already_hidden_a_module_is_told(project):
    source = """
import mcp
from fastapi.testclient import TestClient
from perdure import create_app

with TestClient(create_app()):
    pass
"""
    folder = project({"agents/a.md": "Hi.", "mcp.py": "", "main.py": source})
    assert "hides the installed module 'mcp'. Rename it." in python("main.py", cwd=folder).stderr


def test_the_search_stops_at_a_folder_that_anyone_may_write_to(tmp_path, monkeypatch):
    write_files(tmp_path, {"perdure.toml": "", "open/agents/a.md": "Hi.", "open/mine/x/y": ""})
    here = tmp_path / "open/mine/x"
    monkeypatch.chdir(here)
    assert find_root() == tmp_path / "open"

    os.chmod(tmp_path / "open", 0o1777)

    assert find_root() == here
    refused = perdure("keys", "create", "ann", cwd=here, check=False)
    assert f"There is no project in {here}" in refused.stderr
    assert not list(tmp_path.rglob(".perdure"))
    write_files(tmp_path, {"open/mine/perdure.toml": ""})
    assert find_root() == here.parent
