"""The examples in README.md and docs/ work. A block's opening fence says what is done with it.

```LANG title="tools/weather.py"   A file. A page's files together are one project, which must load
                                   with no error or warning. Blocks with one title are joined. If
                                   none is in agents/, the project has an agent `assistant`.
```toml                            Settings by themselves, which must be valid.
```json                            Must parse.
```python                          Runs in the page's project. A page's blocks share their names,
                                   and may use `await`.
```sh run                          Runs in bash in the page's project and must succeed. `perdure`
                                   is on the PATH, `curl` fails on an HTTP error, and
                                   localhost:8000 is `perdure dev`. A page's blocks share a shell.
```LANG fragment                   Not run; Python must still compile. Nor is any other block run.

The model is scripted, and answers "OK" or a least value that fits the schema it is given.
Links between pages must lead to a file, and to a heading if they name one.
"""

import ast
import asyncio
import inspect
import json
import os
import re
import subprocess
import sys
import tomllib
import types
from collections import defaultdict
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from perdure.core.settings import Settings
from perdure.project.settings import load_settings
from tests.support import ROOT, TIMEOUT, need
from tests.support.discovery import discover
from tests.support.projects import DEFAULT_FILES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
LEAST = {"string": "OK", "integer": 1, "number": 1, "boolean": True, "array": [], "null": None}


@dataclass
class Block:
    language: str
    title: str | None
    flags: list[str]
    text: str
    line: int


def parse(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    for token in parse(page):
        if token.type == "fence" and token.info.strip():
            language, *flags = token.info.split()
            title = re.search(r'title="(.+?)"', token.info)
            yield Block(language, title and title[1], flags, token.content, token.map[0] + 1)


def examples(page, language):
    untitled = (block for block in blocks(page) if not block.title)
    return [b for b in untitled if b.language == language and "fragment" not in b.flags]


def commands(page):
    return [block for block in examples(page, "sh") if "run" in block.flags]


def files(page):
    found = defaultdict(str)
    for block in blocks(page):
        if block.title and "fragment" not in block.flags:
            found[block.title] += block.text
    return found


def pages_with(wanted):
    chosen = [page for page in PAGES if wanted(page)]
    if not chosen:
        return lambda test: None
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


def compiled(page, block):
    source = "\n" * block.line + block.text
    return compile(source, str(page), "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)


def least_value(schema, root):
    if "$ref" in schema:
        return least_value(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "anyOf" in schema:
        return least_value(schema["anyOf"][0], root)
    if "enum" in schema:
        return schema["enum"][0]
    if "properties" in schema:
        return {name: least_value(part, root) for name, part in schema["properties"].items()}
    return LEAST.get(str(schema.get("type")), {})


def answer(request):
    schema = request.body.get("response_format", {}).get("json_schema", {}).get("schema")
    return json.dumps(least_value(schema, schema)) if schema else "OK"


@pytest.fixture
def folder(page, project, model):
    model.script = answer
    os.environ["PERDURE_MODEL"] = "scripted/test"
    os.environ["PERDURE_PROVIDERS__SCRIPTED__BASE_URL"] = model.url  # For a project of its own.
    return project(DEFAULT_FILES | files(page))


@pages_with(files)
def test_the_files_are_a_sound_project(page, folder):
    loaded = discover(folder, load_settings(folder))
    assert [str(problem) for problem in loaded.problems] == []
    assert loaded.agents


@pages_with(lambda page: examples(page, "python"))
def test_the_python_runs(page, folder, monkeypatch):
    monkeypatch.chdir(folder)
    module = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    with asyncio.Runner() as runner:
        for block in examples(page, "python"):
            if inspect.iscoroutine(pending := eval(compiled(page, block), vars(module))):
                runner.run(pending)


@pages_with(commands)
def test_the_commands_succeed(page, folder, serve):
    script = "".join(block.text for block in commands(page))
    address = re.compile(r"(localhost|127\.0\.0\.1):8000")
    if address.search(script):
        need("curl")
        server = serve(folder, command="dev" if "/debug/" in script else "serve")
        script = address.sub(f"127.0.0.1:{server.port}", script)
    strict_curl = 'curl() { command curl --silent --show-error --fail-with-body "$@"; }\n'
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", strict_curl + script],
        cwd=folder,
        env={**os.environ, "PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=2 * TIMEOUT,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert '"RUN_ERROR"' not in done.stdout


@pages_with(lambda page: any(blocks(page)))
def test_every_block_is_well_formed(page):
    for block in examples(page, "toml"):
        Settings.model_validate(tomllib.loads(block.text))
    for block in examples(page, "json"):
        json.loads(block.text)
    for block in blocks(page):
        if block.language == "python":
            compiled(page, block)


def anchors(page):
    tokens = parse(page)
    headings = (tokens[at + 1].content for at, t in enumerate(tokens) if t.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for token in (child for block in parse(page) for child in block.children or []):
            link = urlsplit(token.attrs.get("href") or token.attrs.get("src") or "")
            target = page.parent / unquote(link.path) if link.path else page
            if link.scheme:
                continue
            if not target.exists() or (link.fragment and link.fragment not in anchors(target)):
                broken.append(f"{page.name}: {link.geturl()}")
    assert broken == []
