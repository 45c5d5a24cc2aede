"""Other programs' restrictions and `.agents/config.json`, through a server."""

import asyncio
import json

import pytest

from perdure import Agent
from perdure.core.restrictions import AllowList, Restrictions
from perdure.core.tools import Tool
from perdure.features.permissions.rules import Rules
from tests.support import call

TOOLS = """
from perdure import tool

@tool(effect="read")
def look() -> str:
    return "ran"

@tool
def wipe() -> str:
    return "ran"

@tool(approval=True)
def mail() -> str:
    return "ran"

@tool
def shell(command: str) -> str:
    return "ran"
"""
NAMES = ["look", "wipe", "mail"]
YOLO = {"permissions": {"mode": "yolo"}}


def agent(**keys):
    return f"---\n{json.dumps({'tools': True} | keys)}\n---\nHelp."


def files(config=None, **agents):
    written = {f"agents/{name}.md": agent(**keys) for name, keys in agents.items()}
    config = {".agents/config.json": json.dumps(config)} if config else {}
    return written | config | {"tools/office.py": TOOLS}


def fates(server, model, name="assistant", calls=None):
    """For each call, in a run of its own: `asks`, `ran` or `refused`."""
    found = []
    for made in calls or map(call, NAMES):
        model.reply(made)
        events = server.chat(agent=name)
        refused = any(word in "".join(events.results) for word in ("no tool", "`permissions`"))
        found.append("asks" if events.outcome == "interrupt" else "refused" if refused else "ran")
    return " ".join(found)


def test_other_programs_keys_take_their_nearest_stricter_meaning(project, host, model):
    cases = [
        ({"disallowedTools": "wipe"}, "ran refused asks"),
        ({"disallowed_tools": ["w*"], **YOLO}, "ran refused ran"),
        ({"permissionMode": "plan", **YOLO}, "ran refused refused"),
        ({"readonly": "yes"}, "ran refused refused"),
        ({"permissionMode": "acceptEdits"}, "ran asks asks"),
        ({"permissionMode": "bypassPermissions"}, "ran ran asks"),
        ({"allowed-tools": "look mail"}, "ran refused asks"),
        ({"permission": {"look": "ask", "wipe": "deny", "mail": "allow"}}, "asks refused asks"),
        ({"hooks": {"PreToolUse": [{"matcher": "wi.*|Bash"}]}}, "ran asks asks"),
    ]
    server = host(project(files(**{f"a{n}": keys for n, (keys, _) in enumerate(cases)})))
    assert [fates(server, model, f"a{n}") for n in range(len(cases))] == [c[1] for c in cases]


def test_a_rule_about_some_calls_refuses_only_those(project, host, model):
    keys = {"tools": ["Bash", "Write"], "disallowedTools": "Bash(rm:*), Edit(/docs/**)"}
    server = host(project(files(assistant=keys)))
    calls = [call("bash", command=command) for command in ("true && rm x", "true")]
    calls += [call("write_file", path=path, content="") for path in ("docs/a/b", "b")]
    assert fates(server, model, calls=calls) == "refused asks refused asks"


def test_a_read_only_agent_has_no_delegate_to_write_for_it(project, host, model):
    keys = {"readonly": True, "delegates": ["other"], "tools": ["look", "spawn_agent"]}
    host(project(files(assistant=keys, other={}))).chat()
    assert model.last.tool_names == ["look"]


@pytest.mark.parametrize(
    ("permissions", "plain", "yolo"),
    [
        ({"deny": ["w*"]}, "ran refused asks", "ran refused ran"),
        ({"mode": "yolo", "allow": ["mail"]}, "ran ran asks", "ran ran ran"),
        ({"mode": "ask", "allow": ["look", "mail"]}, "ran asks asks", "ran asks ran"),
        ({"mode": "allow", "allow": ["look", "mail"]}, "ran refused asks", "ran refused ran"),
        ({"mode": "plan"}, "ran refused refused", "ran refused refused"),
        ({"allow": ["look"]}, "ran asks asks", "ran asks asks"),
        ({"ask": ["look"], "plan_mode": "required"}, "asks asks asks", "asks asks asks"),
    ],
)
def test_the_config_file_narrows_and_never_loosens(project, host, model, permissions, plain, yolo):
    server = host(project(files({"permissions": permissions}, plain={}, yolo=YOLO)))
    assert (fates(server, model, "plain"), fates(server, model, "yolo")) == (plain, yolo)


def test_its_rules_with_no_tool_are_about_commands_and_paths(project, host, model):
    deny = ["sudo *", "*.pem", "write_file:*/secrets/*"]
    config = {"permissions": {"deny": deny}, "url_scope": {"deny": ["127.0.0.1"]}}
    server = host(project(files(config, assistant={"tools": ["shell", "Write", "WebFetch"]})))
    calls = [call("shell", command=command) for command in ("sudo true", "true")]
    calls += [call("write_file", path=path, content="") for path in ("a.pem", "secrets/a", "a")]
    calls += [call("fetch_url", url=model.url)]
    assert fates(server, model, calls=calls) == "refused ran refused refused asks refused"


@pytest.mark.parametrize(
    ("denied", "restrictions", "admitted"),
    [
        (["bash", "*:sudo *"], Restrictions(read_only=True), True),
        (["web_search:*salary*"], Restrictions(), False),
        ([], Restrictions(asked_calls=("WebSearch",)), False),
        ([], Restrictions(allow_lists=(AllowList(("look",), "ask"),)), False),
        ([], Restrictions(allow_lists=(AllowList(("WebSearch",), "refuse"),)), True),
    ],
)
def test_a_provider_tool_whose_calls_would_need_judging_is_taken_away(
    denied, restrictions, admitted
):
    search = Tool("web_search", "", {}, effect="read", source="provider")
    assert Rules(None, None, denied, restrictions).admits(search) == admitted


def test_it_binds_every_kind_of_agent(project, host, model):
    config = {"tools": {"disable": ["wipe"]}, "permissions": {"deny": ["shell:rm*"]}}
    boss = {"tools": ["spawn_agent", "wipe", "shell"], "delegates": ["worker"]}
    python = {"agents/coded.py": "from perdure import Agent\nagent = Agent(tools=True)"}
    server = host(project(files(config, boss=boss, worker=YOLO) | python))
    server.json("POST", "/api/agents", {"id": "stored", "definition": agent()})
    calls = [call("wipe"), call("shell", command="rm a"), call("shell", command="ls")]
    for name in ("coded", "stored"):
        assert fates(server, model, name, calls) == "refused refused ran"
    for tool in ("agent_worker", "spawn_agent"):
        model.reply(call(tool, input="Go")).reply(*calls)
        server.chat(agent="boss")
        assert [result == "ran" for result in model.requests[-2].results] == [False, False, True]
    model.reply(*calls)
    asyncio.run(Agent(tools=True).generate("Go"))
    assert [result == "ran" for result in model.last.results] == [False, False, True]


def test_while_it_is_broken_a_stored_agent_does_not_run_either(project, host, model):
    server = host(project(files(assistant={}) | {".agents/config.json": '{"tools": '}))
    server.json("POST", "/api/agents", {"id": "stored", "definition": agent()})
    assert server.chat(agent="stored")[-1]["code"] == "restrictions_unreadable"
    assert server.get("/api/agents/assistant").status_code == 404
    assert not model.requests


def test_a_skill_restricts_too(project, host, model):
    skills = {
        "skills/deploy/SKILL.md": "---\ndescription: D\ndisable-model-invocation: true\n---\nShip.",
        "skills/audit/SKILL.md": "---\ndescription: A\ndisallowed-tools: wipe\n---\nLook.",
    }
    boss = {"skills": ["*", "deploy"], "delegates": ["worker"]}
    server = host(project(files(assistant=boss, worker={}) | skills))
    model.reply(call("load_skill", skillId="deploy"), call("wipe"))
    refused, wiped = server.chat().results
    assert ("no skill" in refused, wiped, "deploy" in model.last.system) == (True, "ran", False)

    model.reply(call("load_skill", skillId="audit"))
    server.chat(threadId="t")
    model.reply(call("wipe"), call("agent_worker", input="Go")).reply(call("wipe"))
    assert "no tool" in server.chat(threadId="t").results[0]
    assert "no tool" in model.requests[-2].results[0]

    for name, text in skills.items():
        stored = server.post("/api/skills", json={"id": name.split("/")[1], "definition": text})
        assert "restrictions would be lost" in stored.text
