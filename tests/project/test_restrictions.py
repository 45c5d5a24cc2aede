"""A restriction that cannot be read stops the thing that it was meant to restrict."""

import json

import pytest

from perdure import Agent
from perdure.core.agent import AgentDefinition
from perdure.core.denials import Denials
from perdure.core.errors import ConfigError
from perdure.core.restrictions import UNRESTRICTED
from perdure.core.tools import Tool
from perdure.project.foreign_rules import patterns_for
from perdure.project.settings import SettingsError, load_settings

TOOLS = "from perdure import tool\n@tool\ndef wipe(): 'Wipe.'\n@tool\ndef look(): 'Look.'"
CONFIG, SERVERS = ".agents/config.json", ".agents/mcp.json"


def files(frontmatter="", **others):
    agent = f"---\n{frontmatter}\n---\nHelp."
    return {"agents/a.md": agent, "agents/b.md": "Help.", "tools/t.py": TOOLS, **others}


def faults(project):
    return [(problem.level, problem.line) for problem in project.problems]


@pytest.mark.parametrize(
    "written",
    [
        *("permisions: {deny: [wipe]}", "Permisions:", "permission: {deny: [wipe]}"),
        *("denied-tool: wipe", "deniedTool: wipe", "deny_tools: wipe", "denied tools: wipe"),
        *("authorisation-policy: p", "auth_policy: p", "limit: {tool-calls: 1}", "max-step: 1"),
        *("toolPolicies: {}", "model-polcy: {}", "project: a", "skill: []", "mcpServer: []"),
        *("disalowedTools: wipe", "permisionMode: plan", "raedonly: true", "allowed-model: a"),
        *("permissions: {denny: [wipe]}", "tool-policy: {exclude: wipe}", "limits: {colour: 1}"),
        *("model-policy: {residence: eu}", "self-improvement: {writeAproval: true}"),
        *("dynamic-automations: {aproval: true}", "restrictions: {read_only: true}"),
        *("deny: [wipe]", "mode: ask", "tool-calls: 1", "security: {blocked: [wipe]}"),
        *("blocked-tools: wipe", "requireApproval: true", "disabled: true", "enabled: no"),
        *("permissionMode: plann", "readonly: maybe", "disallowedTools: {a: 1}", "maxTurns: 0"),
        "disallowedTools: Bash(rm",
        "mcp-servers: {s: {command: x, tool-polcy: {deny: [a]}}}",
        "mcp-servers: {s: {command: x, toolPolicy: {denny: [a]}}}",
        "mcp-servers: [{id: s, command: x, disabledTool: [a]}]",
        "mcp-servers: [{id: s, transport: {command: x, deny: [a]}}]",
        "mcp-servers: {kind: default, tool-policy: {except: [a]}}",
    ],
)
def test_a_restriction_that_is_not_understood_stops_its_agent(load, written):
    project = load(files(written))
    assert (list(project.agents), faults(project)) == (["b"], [("error", 2)])


@pytest.mark.parametrize(
    "written",
    [
        *("color: red", "temprature: 1", "title: A", "limitations: few", "mode: subagent"),
        *("disabled: false", "enabled: true", "user-invocable: false", "tags: [a]", "author: me"),
        *("disable-model-invocation: true", "memory: {max-message: 3}", "version: 2", "tool: a"),
        "mcp-servers: {auth: {command: x, timeout: 5}}",
        "mcp-servers: {s: {command: x, alwaysAllow: [a]}}",
    ],
)
def test_a_harmless_key_is_still_a_warning(load, written):
    project = load(files(written))
    assert (list(project.agents), faults(project)) == (["a", "b"], [("warning", 2)])


@pytest.mark.parametrize(
    "text", ["denied-tools: a\n---\nHi.", "# A\n---\npermissionMode: plan\n---"]
)
def test_frontmatter_that_starts_with_a_restriction_is_not_taken_for_a_prompt(load, text):
    assert load({"agents/a.md": text}).agents == {}


@pytest.mark.parametrize("key", ["permisions", "denied_tool", "disallowed_tools", "restrictions"])
def test_python_refuses_them_too(key):
    with pytest.raises(ConfigError, match=key):
        Agent(**{key: {"deny": ["wipe"]}})


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("perdure.toml", 'disabled_tool = ["wipe"]'),
        (".env", "PERDURE_DISABLED_TOOL=wipe"),
        (".env", "PERDURE_SCRIPTS_EXECUTION=false"),
    ],
)
def test_so_do_the_settings(tmp_path, file, text):
    (tmp_path / file).write_text(text)
    with pytest.raises(SettingsError, match=f"{file}:1"):
        load_settings(tmp_path)


def test_what_kubernetes_sets_is_no_misspelt_setting(tmp_path, monkeypatch):
    monkeypatch.setenv("PERDURE_SANDBOX_PORT", "tcp://sandbox:8001")
    assert load_settings(tmp_path).sandbox_url is None


@pytest.mark.parametrize(
    "key", ["tool-polcy", "disabledTool", "blockedTools", "deny", "approval", "disable", "tool"]
)
def test_a_server_with_such_a_key_is_left_out(load, key):
    servers = {"ok": {"command": "x"}, "s": {"command": "x", key: ["a"]}}
    project = load(files(**{SERVERS: json.dumps({"servers": servers})}))
    assert (list(project.mcp_servers), faults(project)) == (["ok"], [("error", 1)])


def test_and_all_servers_are_if_it_stands_beside_them(load):
    text = json.dumps({"servers": {"s": {"command": "x"}}, "mcp": {"excluded": ["s"]}})
    project = load(files(**{SERVERS: text}))
    assert (project.mcp_servers, faults(project)) == ({}, [("error", 1)])


@pytest.mark.parametrize(
    "line", ["disable-model-invokation: true", "disableModelInvocation: 2", "disalowed-tools: a"]
)
def test_nor_does_such_a_skill_load(load, line):
    project = load(files(**{"skills/s/SKILL.md": f"---\ndescription: S\n{line}\n---\nDo."}))
    assert (project.skills, faults(project)) == ({}, [("error", 3)])


@pytest.mark.parametrize(
    "text",
    [
        *('{"permissions": ', "[]", '{"version": 2}', '{"permisions": {}}', '{"tool": {}}'),
        *('{"permissions": {"denny": []}}', '{"tools": {"disabled": []}}', '{"deny": ["wipe"]}'),
        *('{"permissions": {"mode": "aks"}}', '{"permissions": ["wipe"]}', '{"tools": ["a"]}'),
        *('{"permissions": {"deny": [1]}}', '{"tools": {"disable": {"wipe": true}}}'),
        *('{"permissions": {"deny": ["wipe"], "Deny": []}}', '{"tools": {}, "tools": {}}'),
        *("{}".encode("utf-16"), "\n"),
    ],
)
def test_a_config_file_with_an_error_stops_every_agent(load, text):
    project = load(files(**{CONFIG: text}))
    assert (project.agents, faults(project)) == ({}, [("error", 1)])


@pytest.mark.parametrize("name", ["confg.json", "config.json.txt", "config.jsonc"])
def test_so_does_one_with_a_slip_in_its_name(load, name):
    assert load(files(**{f".agents/{name}": "{}"})).agents == {}
    assert load(files(**{".agents/config.example.json": "{}"})).agents


def test_a_config_files_other_keys_are_named(load):
    text = """\ufeff{ // As an editor saves it.
        "version": 1, "model": {"name": "m"},
        "path_scope": {"allow": ["/srv/..."]},
        "permissions": {"mode": "yolo", "use_builtin_allow": true},
        "Tools": {"disable": ["wipe", "wipee"],},
    }""".replace("\n", "\r\n")
    project = load(files("tools: true", **{CONFIG: text.encode()}))
    assert project.tool_names(project.agents["a"]) == ["look"]
    assert {problem.level for problem in project.problems} == {"warning"}
    named = [problem.message.split("'")[1] for problem in project.problems]
    assert named == ["wipee", "model", "path_scope", "permissions.use_builtin_allow"]


@pytest.mark.parametrize(
    "written",
    [
        *("denied-tools: [wipee]", "tool-policy: {excluded: ['wipee*']}", "tools: {wipee: no}"),
        *("permissions: {deny: ['wipee:*']}", "disallowedTools: wipee, mcp__s, s__x, wi*"),
    ],
)
def test_a_denial_of_nothing_is_a_warning_even_beside_servers(load, written):
    [problem] = load(files(written, **{SERVERS: '{"servers": {"s": {"command": "x"}}}'})).problems
    assert (problem.level, problem.line, "'wipee" in problem.message) == ("warning", 2, True)


def test_so_is_one_in_the_settings(load):
    [problem] = load(files(), disabled_tools=["wi*", "Bash", "wipee"]).problems
    assert (problem.file, "did you mean 'wipe'" in problem.message) == ("perdure.toml", True)


def test_other_programs_keys_leave_the_version_as_it_was(load):
    written = "disallowedTools: wipe\nmaxTurns: 3\nreadonly: true\npermissionMode: plan\n"
    written += "mcp-servers: {s: {command: x, tools: [a], disabledTools: [b]}}"
    agent = load(files(written)).agents["a"]
    plain = AgentDefinition(id="a", system="Help.", mcp_servers={"s": {"command": "x"}})
    assert (agent.version, agent.max_steps) == (plain.version, 3)
    assert load(files("max-steps: 2\nmaxTurns: 3")).agents["a"].max_steps == 2


@pytest.mark.parametrize("written", ["readonly: false", "permissionMode: bypassPermissions"])
def test_they_grant_nothing(load, written):
    agent = load(files(written)).agents["a"]
    assert (agent.restrictions, agent.permissions) == (UNRESTRICTED, None)


@pytest.mark.parametrize(
    ("rule", "patterns"),
    [
        ("Bash(rm:*)", ["bash:rm*"]),
        ("Bash(git push *)", ["bash:git push *", "bash:git push"]),
        ("Bash(*)", ["Bash"]),
        ("Read(./secrets/**)", ["read_file:secrets/**"]),
        ("Edit(*.pem)", ["write_file:**/*.pem", "edit_file:**/*.pem"]),
        ("WebFetch(domain:a.test)", ["fetch_url:*://a.test/*", "fetch_url:*://a.test:*"]),
        ("Task(billing)", ["agent_billing"]),
        ("mcp:shop_buy*", ["mcp__shop_buy*"]),
    ],
)
def test_another_programs_rule(rule, patterns):
    assert patterns_for(rule) == patterns


def test_the_names_that_deny_a_servers_tool():
    tool = Tool("shop__buy", "", {}, category="shop", source="mcp")
    whole = ["shop__*", "mcp__shop", "mcp__shop__*", "mcp__*", "shop/*", "@shop", "*"]
    one = ["buy", "b?y", "shop_buy", "shop/buy", "mcp__shop__buy", "mcp__shop_buy*", "buy(tea)"]
    assert [name for name in whole + one if tool not in Denials([name])] == []
    assert tool not in Denials(["shop", "mcp__sho", "shops__*", "depot/buy", "shop__buy_*"])
