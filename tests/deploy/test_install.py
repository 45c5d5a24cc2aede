"""Installed outside the checkout, the package is whole and `init` then `serve` works."""

import ast
import re
import shutil
import sys
import sysconfig
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import OUTSIDE_ENV, ROOT, call, need, write_project
from tests.support.system import run

pytestmark = pytest.mark.fresh_interpreter

SOURCES = {"perdure": ROOT / "app/perdure", "perdure/migrations": ROOT / "migrations"}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


@pytest.fixture
def checkout(tmp_path):
    """A copy, since building leaves files behind."""
    generated = shutil.ignore_patterns(".*", "build", "__pycache__", "*.egg-info", "node_modules")
    return shutil.copytree(ROOT, tmp_path / "checkout", ignore=generated)


@pytest.fixture
def install_and_serve(checkout, tmp_path, model, serve):
    def check(source):
        venv = tmp_path / "venv"
        python, program = venv / "bin/python", venv / "bin/perdure"
        run(sys.executable, "-m", "venv", "--without-pip", venv)
        pip = [sys.executable, "-m", "pip", "--python", python]
        run(*pip, "install", "--no-deps", source, env=OUTSIDE_ENV)
        shutil.rmtree(checkout)
        # Dependencies are borrowed; the test of the image installs them for real.
        packages = Path(sysconfig.get_path("purelib", vars={"base": venv}))
        borrowed = metadata.distribution("fastapi").locate_file("")
        (packages / "borrowed.pth").write_text(f"{borrowed}\n")
        where = run(python, "-c", "import perdure; print(perdure.__file__)", cwd=tmp_path)
        assert Path(where.strip()).is_relative_to(packages)

        run(program, "init", tmp_path / "new")
        server = serve(write_project(tmp_path / "new", {}, model), program=program)
        model.reply(call("days_between", start="2027-01-15", end="2027-03-01")).reply("45 days.")
        events = server.chat("How many days?")
        assert (events.results, events.text) == (["45"], "45 days.")

    return check


def test_from_a_wheel(checkout, tmp_path, install_and_serve):
    # This builds the wheel from the source archive, so a file missing from either shows.
    run(sys.executable, "-m", "build", "--outdir", tmp_path, checkout, env=OUTSIDE_ENV)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    assert {name for name in names if ".dist-info/" not in name} == {
        f"{package}/{path.relative_to(folder)}"
        for package, folder in SOURCES.items()
        for path in folder.rglob("[!.]*")
        if path.is_file() and path.suffix != ".pyc"
    }
    assert {"perdure/py.typed", f"perdure-{PROJECT['version']}.dist-info/licenses/LICENSE"} <= names
    install_and_serve(wheel)


def test_from_a_git_url(checkout, install_and_serve):
    git = [need("git"), "-C", checkout, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    shutil.copy(ROOT / ".gitignore", checkout)
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "-c", "commit.gpgsign=false", "commit", "--message=Release")
    install_and_serve(f"git+{checkout.as_uri()}")


def imported_modules():
    for path in (path for folder in SOURCES.values() for path in folder.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def names(requirements):
    return {canonicalize_name(Requirement(text).name) for text in requirements}


def test_the_dependencies_are_exactly_what_is_imported():
    extras = PROJECT["optional-dependencies"]
    offered = [text for extra, texts in extras.items() if extra != "dev" for text in texts]
    declared = names([*PROJECT["dependencies"], *offered])
    providers = metadata.packages_distributions()
    modules = set(imported_modules()) - sys.stdlib_module_names - {"perdure"}
    # These come with a declared package, whose interface is written in their types.
    modules -= {
        "mcp_types",
        "pydantic_core",
        "referencing",
        "starlette",
    }
    modules.remove("pytest")  # Only the plugin imports it, and only pytest loads that.
    modules |= {"jq", "tzdata"}  # Imported by a child process, and by zoneinfo.
    modules.add("fastapi_offline")  # Its files are served at /docs.
    sources = {module: names(providers.get(module, [module])) for module in modules}
    assert [module for module, found in sources.items() if not found & declared] == []
    assert declared - set().union(*sources.values()) == set()


def test_every_dependency_is_pinned_to_a_version_it_allows():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    assert [line for line in lines if not re.fullmatch(r"[\w.-]+==[\w.]+", line)] == []
    pins = {canonicalize_name(line.split("==")[0]): line.split("==")[1] for line in lines}
    for group in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()):
        for requirement in map(Requirement, group):
            assert pins[canonicalize_name(requirement.name)] in requirement.specifier
