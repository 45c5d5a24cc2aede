"""A restriction means what its author meant, or is an error."""

import json

import pytest

from perdure.core.errors import ConfigError
from perdure.project.settings import load_settings
from tests.support import bank, call, perdure, write_files

CONFIG = ".agents/config.json"


def test_a_map_that_switches_all_off_and_one_on_gives_that_one(project, host, model):
    definition = '---\ntools: {"*": false, look: true}\n---\nLook.'

    host(project(bank.FILES | {"agents/assistant.md": definition})).chat()

    assert model.last.tool_names == ["look"]


@pytest.mark.parametrize(
    "line", ["max-tool-calls: 3", "max-cost-usd: 1", "max-cost: 1", "max-seconds: 5", "ask: [pay]"]
)
def test_a_limit_under_another_name_is_an_error(project, line):
    folder = project({"agents/assistant.md": f"---\n{line}\n---\nHelp."})

    assert "may restrict" in perdure("check", cwd=folder, check=False).stdout


def test_what_a_map_switches_off_binds_delegates_and_its_exceptions_do_too(project, host, model):
    files = {
        "agents/assistant.md": '---\ntools: {"*": false, look: on, agent_clerk: on}\n'
        "delegates: [clerk]\n---\nAsk.",
        "agents/clerk.md": "---\ntools: [look, pay]\n---\nWork.",
    }
    model.reply(call("agent_clerk", input="Go"))

    host(project(bank.FILES | files)).chat()

    assert model.requests[1].tool_names == ["look"]


def test_a_denial_elsewhere_still_beats_the_map(load):
    definition = '---\ntools: {"*": false, look: true}\ndenied-tools: ["l*"]\n---\nLook.'
    project = load(bank.FILES | {"agents/assistant.md": definition})
    assert project.tool_names(project.agents["assistant"]) == []


@pytest.mark.parametrize(
    "lines",
    [
        "options:\n  max-steps: 3",
        "config:\n  agent:\n    denied-tools: [pay]",
        "extras:\n  - skills: []",
        "memory:\n  type: buffer\n  max-steps: 3",
        "metadata:\n  team: a\n  denied-tools: [pay]",
        "metadata:\n  permissions:\n    deny: [pay]",
        "description: |\n  Pays.\n  permissions:\n    deny: [pay]",
        "description: >\n  Pays.\n  deniedTools: [pay]",
        "description: Pays.\n  denied-tools: [pay]",
        "output-schema:\n  type: object\n  limits: {tool-calls: 1}",
        "tools:\n  pay: true\n  readonly: true",
    ],
)
def test_a_restriction_inside_another_key_is_an_error(load, lines):
    project = load({"agents/a.md": f"---\n{lines}\n---\nHelp."})
    assert project.agents == {}
    assert "error" in [problem.level for problem in project.problems]


@pytest.mark.parametrize(
    "lines",
    [
        "metadata: {permissions: [billing], limits: none, skills: [sql]}",
        "description: 'Knows its limits: it never pays.'",
        "output-schema: {type: object, readOnly: true}",
        "max-tokens: 100",
        "ui: {colours: {dark: blue}}",
    ],
)
def test_what_only_looks_like_one_still_loads(load, lines):
    assert list(load({"agents/a.md": f"---\n{lines}\n---\nHelp."}).agents) == ["a"]


@pytest.mark.parametrize(
    "config",
    [
        {"path_scope": {"deny": ["secrets/..."]}},
        {"agent": {"permissions": {"deny": ["pay"]}}},
        {"hoks": {"PreToolUse": [{"command": "check"}]}},
        {"url_scope": {"allow": {"host": True}}},
    ],
)
def test_a_scope_that_cannot_be_honoured_stops_every_agent(load, config):
    assert load({"agents/a.md": "Help.", CONFIG: json.dumps(config)}).agents == {}


@pytest.mark.parametrize(
    ("event", "outcome"), [("PreToolUse", "interrupt"), ("tool-start", "success")]
)
def test_a_person_stands_in_for_a_hook_that_could_block(project, host, model, event, outcome):
    files = {
        "agents/assistant.md": "---\ntools: [stat]\npermissions: {mode: yolo}\n---\nHelp.",
        CONFIG: json.dumps({"hooks": {event: [{"command": "check"}]}}),
    }
    model.reply(call("stat", path="."))
    assert host(project(files)).chat().outcome == outcome


@pytest.mark.parametrize(
    ("allow", "refused"),
    [([], True), (["docs.test"], True), (["127.0.0.1"], True), (["http://127.0.0.1:*"], False)],
)
def test_a_fetch_stays_in_the_url_scope(project, host, model, allow, refused):
    files = {
        "agents/assistant.md": "---\ntools: [fetch_url]\npermissions: {mode: yolo}\n---\nHelp.",
        CONFIG: json.dumps({"url_scope": {"allow": allow}}),
    }
    server = host(project(files), fetch_allowed_hosts=["127.0.0.1"])
    model.reply(call("fetch_url", url=f"{server.url}/healthz"))
    (result,) = server.chat().results
    assert ("url_scope.allow" in result, '"status"' in result) == (refused, not refused)


JWT = '[jwt]\njwks_url = "https://id.test/keys"\nissuer = "i"\naudience = "a"\n'


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({".env": "PERDURE_AUTH_MODE=keys"}, "PERDURE_AUTH'"),
        ({".env": "PERDURE_AUTHENTICATION=keys"}, "PERDURE_AUTH'"),
        ({".env": "PEDURE_AUTH=keys"}, "PERDURE_AUTH'"),
        ({".env": "PERDURE-AUTH=keys"}, "PERDURE_AUTH'"),
        ({".env": "PERDURE__AUTH=keys"}, "PERDURE_AUTH'"),
        ({".env": "PERDURE_JWT_TENANT_CLAIM=org"}, "PERDURE_JWT'"),
        ({".env": "PERDURE_DATABSE_URL=postgresql:///app"}, "PERDURE_DATABASE_URL"),
        ({".env": "PERDURE_DB_URL=postgresql:///app"}, "PERDURE_DATABASE_URL"),
        ({".env": "PERDURE_VAULTKEY=0123456789abcdef"}, "PERDURE_VAULT_KEY"),
        ({".env": "PERDURE_DISABLE_FEATURES=tasks"}, "PERDURE_DISABLED_FEATURES"),
        ({"perdure.toml": JWT}, 'set auth = "jwt"'),
        ({"perdure.toml.txt": 'auth = "keys"'}, "must be in a file perdure.toml"),
        ({"perdure.tml": 'auth = "keys"'}, "must be in a file perdure.toml"),
    ],
)
def test_a_slip_in_a_critical_setting_stops_the_server(tmp_path, files, advice):
    with pytest.raises(ConfigError, match=advice):
        load_settings(write_files(tmp_path, files))


def test_other_variables_and_files_are_left_alone(tmp_path):
    files = {".env": "PROCEDURE_AUTH=x\nAUTH=x", "perdure.toml.example": "", "perdure.log": ""}
    assert load_settings(write_files(tmp_path, files)).auth == "none"


@pytest.mark.parametrize(
    ("lines", "level", "words"),
    [
        ("aprovers: {pay: manager}", "error", "Did you mean 'approvers'?"),
        ("approver: {pay: manager}", "error", "Did you mean 'approvers'?"),
        ("metadata:\n  approvers: {pay: manager}", "error", "restricts nothing inside"),
        ("approvers:\npay: manager", "error", "names no tool"),
        ("approvers: {pya: manager}", "warning", "There is no tool 'pya'"),
    ],
)
def test_a_slip_in_approvers_is_named(load, lines, level, words):
    files = bank.FILES | {"agents/assistant.md": f"---\ntools: [pay]\n{lines}\n---\nHelp."}

    assert [each.level for each in load(files).problems if words in each.message] == [level]


@pytest.mark.parametrize(
    "lines", ["tools: {write: false, edit: true}", "tools: [edit]\ndisallowedTools: write"]
)
def test_write_in_lower_case_is_denied(project, host, model, lines):
    host(project({"agents/assistant.md": f"---\n{lines}\n---\nEdit."})).chat()

    assert model.last.tool_names == ["edit_file"]
