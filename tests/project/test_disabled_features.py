"""An agent that needs a feature which is off is an error, and is not served."""

import json

import pytest

from perdure import Agent, RunFailed
from perdure.app import FEATURES
from tests.support import ROOT, perdure

OPTIONAL = [feature.name for feature in FEATURES if not feature.always_on]
SERVER = {"id": "shop", "url": "https://shop.test/mcp"}
VAULTED = SERVER | {"headers": {"x-key": "${vault:KEY}"}}
NEEDS = [
    ("builtins", {"tools": ["Read"]}),
    ("builtins", {"tools": True, "tool-policy": {"preloaded": ["bash"]}}),
    ("connections", {"dynamic-connections": {"dynamic": True, "allowed-hosts": ["a.test"]}}),
    ("delegates", {"tools": ["spawn_agent"]}),
    ("mcp", {"mcp-servers": [SERVER]}),
    ("mcp", {"tools": ["depot__buy"]}),
    ("automations", {"dynamic-automations": True}),
    ("delegates", {"delegates": ["plain"]}),
    ("provider_tools", {"provider-tools": ["web_search"]}),
    ("skills", {"skills": ["tea"]}),
    ("skills", {"self-improvement": True}),
    ("stored_agents", {"tools": ["create_agent"]}),
    ("vault", {"mcp-servers": [VAULTED]}),
]


def agent(keys):
    return f"---\n{json.dumps(keys)}\n---\nHelp."


@pytest.mark.parametrize(("feature", "keys"), [need for need in NEEDS if need[0] in OPTIONAL])
def test_an_agent_is_left_out_only_when_its_feature_is_off(load, feature, keys):
    files = {"agents/needs.md": agent(keys), "agents/plain.md": "Help."}
    files["skills/tea/SKILL.md"] = "---\nname: tea\ndescription: Tea.\n---\nBrew."
    files[".agents/mcp.json"] = json.dumps({"mcpServers": {"depot": {"url": SERVER["url"]}}})
    project = load(files, disabled_features=[feature])
    (error,) = (problem for problem in project.problems if problem.level == "error")
    assert (list(project.agents), error.file, error.line) == (["plain"], "agents/needs.md", 2)
    assert f"needs the feature {feature!r}, which is off" in error.message

    needed = {feature, "mcp"} if feature == "vault" else {feature}
    others = [name for name in OPTIONAL if name not in needed]
    assert list(load(files, disabled_features=others).agents) == ["needs", "plain"]


def test_a_denied_tool_and_a_project_tool_of_the_same_name_need_nothing(load):
    files = {
        "agents/a.md": agent({"tools": {"grep": True, "bash": False}}),
        "tools/own.py": "from perdure import tool\n@tool\ndef grep() -> str: ...",
    }
    project = load(files, disabled_features=["builtins"])
    assert (list(project.agents), project.problems) == (["a"], [])


@pytest.mark.parametrize(
    ("off", "told"),
    [
        ("builtins", "agents/assistant.md:2: error: The tool 'stat' needs the feature"),
        ("limits", "perdure.toml:2: error: disabled_features: 'limits' is not a feature that can"),
    ],
)
def test_check_reports_it(project, off, told):
    files = {"agents/assistant.md": agent({"tools": ["stat"]})}
    files["perdure.toml"] = f'# Settings\ndisabled_features = ["{off}"]'
    checked = perdure("check", cwd=project(files), check=False)
    assert (checked.returncode, told in checked.stdout) == (1, True)


def test_a_stored_agent_cannot_be_saved_or_run_without_its_feature(project, host, serve, model):
    body = {"id": "notes", "definition": agent({"tools": ["stat"]})}
    folder = project({"agents/assistant.md": agent({"tools": ["stat"]})})
    with_it = serve(folder)
    with_it.json("POST", "/api/agents", body)
    with_it.terminate()

    server = host(folder, disabled_features=["builtins"])
    assert server.request("GET", "/api/agents/assistant").status_code == 404
    refusal = server.request("POST", "/api/agents", json=body | {"id": "more"})
    assert "needs the feature 'builtins'" in refusal.json()["detail"]
    assert server.chat(agent="notes")[-1]["code"] == "feature_disabled"
    assert model.requests == []


async def test_an_agent_built_in_python_fails_as_it_starts(project, model, monkeypatch):
    monkeypatch.chdir(project())
    monkeypatch.setenv("PERDURE_DISABLED_FEATURES", "builtins")
    with pytest.raises(RunFailed, match="The tool 'bash' needs the feature 'builtins'"):
        await Agent(tools=["bash"]).generate("Go")


def test_the_manual_lists_every_feature_under_the_right_heading():
    optional, _, fixed = (ROOT / "docs/features.md").read_text().partition("## Always on")
    for feature in FEATURES:
        assert f"| `{feature.name}` |" in (fixed if feature.always_on else optional)
