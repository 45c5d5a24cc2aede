"""A feature is one folder and one line."""

import shutil

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.parametrize("name", ["memories", "tasks"])


def test_the_service_works_without_its_folder_and_its_line(
    name, project, serve, tmp_path, monkeypatch
):
    package = tmp_path / "without/perdure"
    shutil.copytree(ROOT / "app/perdure", package, ignore=shutil.ignore_patterns(name))
    shutil.copytree(ROOT / "migrations", package / "migrations")
    app = package / "app.py"
    app.write_text(app.read_text().replace(f'    "{name}",\n', ""))
    monkeypatch.setenv("PYTHONPATH", str(package.parent))

    server = serve(project())

    assert f"/{name}" not in server.get("/openapi.json").text + server.get("/ui/").text
    server.json("POST", "/api/agents", {"id": "poet", "definition": "Rhyme."})
    server.json("PUT", "/api/vault/TOKEN", {"value": "a-long-value", "agents": ["poet"]})
    assert server.chat(agent="poet").text == "OK"
    assert server.json("GET", "/api/needs-you")["items"] == []
    server.json("DELETE", "/api/agents/poet")


def test_no_other_module_or_test_imports_it(name):
    files = [*ROOT.glob("app/**/*.py"), *ROOT.glob("tests/**/*.py")]
    others = [file for file in files if file.parent.name != name]
    assert [file for file in others if f"features.{name}" in file.read_text()] == []
