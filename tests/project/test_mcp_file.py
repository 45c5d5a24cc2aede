import json

import pytest

from perdure.core.agent import AgentDefinition
from perdure.core.settings import Settings
from tests.support import write_files
from tests.support.discovery import discover

URL = "https://docs.invalid/mcp"
CLEAN = {
    "version": 1,
    "servers": {
        "docs": {"transport": "http", "url": URL},
        "files": {"transport": "stdio", "command": "npx", "args": ["a//b", "x,]", "8080"]},
    },
}
AS_AN_EDITOR_SAVES_IT = """\ufeff// Servers for "everyone"
{
  "$schema": "https://schemas.invalid/mcp.json",
  "inputs": [{"id": "a"}, {"id": "b"}],
  "mcpServers": {
    "docs": {"type": "streamable-http", "serverUrl": " https://docs.invalid/mcp",}, /* the
    handbook */
    "files": {"type": "stdio", "command": "npx", "args": ["a//b", "x,]", 8080,], "env": {}},
    "old": {"type": "sse", "disabled": true}, // gone
  },
}
""".replace("\n", "\r\n")


def load(folder, text=None, agent=None, settings=None):
    files = {".agents/mcp.json": text} if text is not None else {}
    if agent:
        files["agents/a.md"] = f"---\n{agent}\n---\nHi."
    return discover(write_files(folder, files), settings or Settings())


def test_a_file_as_an_editor_saves_it_equals_a_clean_one(tmp_path):
    clean = load(tmp_path / "a", json.dumps(CLEAN))
    saved = load(tmp_path / "b", AS_AN_EDITOR_SAVES_IT)
    assert saved.problems == clean.problems == []
    assert saved.mcp_servers == clean.mcp_servers
    assert clean.mcp_servers["files"].transport.args == ["a//b", "x,]", "8080"]


@pytest.mark.parametrize("text", ["", "// nothing yet\n", "{}", '{"mcpServers": {}}'])
def test_an_empty_file_has_no_servers(tmp_path, text):
    project = load(tmp_path, text)
    assert (project.mcp_servers, project.problems) == ({}, [])


@pytest.mark.parametrize(
    ("entry", "line", "level", "words"),
    [
        ('"url": "http://h",\n"command": "x"', 3, "error", "mixed: url does not go with command"),
        ('"type": "stdio",\n"url": "http://h"', 3, "error", "mixed"),
        ('"command": "x",\n"auth": {"token": "t"}', 3, "error", "auth goes with a url"),
        ('"url": "http://h",\n"type": "ws"', 5, "error", "'sse'"),
        ('"url": "localhost:80"', 4, "error", "http://"),
        ('"url": "http://h/${vault:KEY}"', 4, "error", "cannot be filled"),
        ("", 3, "error", "needs a url or a command"),
        ('"url": "http://h",\n"headers": {"K": "${input:k}"}', 3, "warning", "needs INPUT_K"),
        ('"url": "http://h",\n"headers": {"K": "${command:k}"}', 5, "error", "${env:NAME}"),
        ('"command": "x",\n"env": {"K": "${vault:k}"}', 5, "error", "cannot be filled"),
        ('"command": "x",\n"toolPolicy": {\n"denny": []}', 6, "error", "denny: unknown key"),
        ('"command": "x",\n"arg": []', 5, "warning", "did you mean 'args'"),
        ('"command": "x",\n"env": {"K": "${env:UNSET_KEY}"}', 3, "warning", "needs UNSET_KEY"),
        ('"command": "x",\n"args": ["${UNSET_KEY}"]', 3, "warning", "needs UNSET_KEY"),
    ],
)
def test_a_fault_in_one_server_names_its_line(tmp_path, entry, line, level, words):
    project = load(tmp_path, f'{{"servers": {{\n"ok": {{"command": "x"}},\n"s": {{\n{entry}}}}}}}')
    [problem] = project.problems
    assert (problem.file, problem.line, problem.level) == (".agents/mcp.json", line, level)
    assert words in problem.message
    assert list(project.mcp_servers) == (["ok"] if level == "error" else ["ok", "s"])


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('{\n"servers": {}\n"version": 1}', 3, "not JSON"),
        ('{"servers": {"s": {\n"command": "C:\\Users"}}}', 2, "backslash twice"),
        ('{"servers": {"s": {},\n"s": {}}}', 2, "given twice"),
        ('{\n"version": 2}', 2, "version 1"),
        ('{\n"servers": []}', 2, "map names"),
        ('{"servers": {"a.b": {"command": "x"},\n"a_b": {"command": "x"}}}', 2, "same names"),
        ("[]", 1, "an object"),
        pytest.param("[" * 200_000, 1, "deeply", id="deep"),
        pytest.param('"\\' * 200_000, 1, "not JSON", id="unclosed"),
        ("{}".encode("utf-16"), 1, "UTF-8"),
    ],
)
def test_a_broken_file_names_its_line(tmp_path, text, line, words):
    [problem] = load(tmp_path, text).problems
    assert (problem.line, problem.level) == (line, "error")
    assert words in problem.message


def test_an_agent_declares_servers_as_a_list_or_as_a_map():
    listed = [
        {"id": "docs", "transport": {"type": "http", "url": URL}, "toolPolicy": {"deny": "a"}}
    ]
    mapped = {"docs": {"type": "http", "url": URL, "tool-policy": {"deny": ["a"]}}}
    assert AgentDefinition(mcp_servers=listed) == AgentDefinition(mcp_servers=mapped)


@pytest.mark.parametrize(
    ("servers", "line", "level", "words"),
    [
        ("  s:\n    url: http://h\n    command: x", 3, "warning", "mixed"),
        ("  - id: s\n    transport:\n      url: h", 5, "warning", "http://"),
        ("  - {id: s, command: x}\n  - {id: s, command: y}", 2, "error", "same names"),
        ("  - kind: default\n    auth: {token: t}", 3, "error", "from the settings"),
        ("  s:\n    url: http://h\n    auth: {type: google}", 5, "warning", "scopes"),
        ("  s:\n    command: x\n    timeout: 5", 5, "warning", "unknown"),
        ("  - docs\n  - dosc", 4, "warning", "no MCP server 'dosc'"),
        ("  - kind: default", 3, "warning", "mcp_url"),
    ],
)
def test_a_fault_on_an_agent_names_its_line(tmp_path, servers, line, level, words):
    [problem] = load(tmp_path, json.dumps(CLEAN), f"mcp-servers:\n{servers}").problems
    assert (problem.file, problem.line, problem.level) == ("agents/a.md", line, level)
    assert words in problem.message


def test_a_name_is_not_called_unknown_while_a_server_may_have_it(tmp_path):
    servers, default = json.dumps(CLEAN), Settings(mcp_url=URL)
    assert not load(tmp_path / "a", servers, "tools: [lookup]").problems
    assert not load(tmp_path / "b", None, "tools: [lookup]", default).problems
    assert load(tmp_path / "c", servers, "tools: [lookup]\nmcp-servers: []", default).problems
