"""`[stored_agents]`: what of the project's a stored agent gets, by every road."""

import json

import pytest

from tests.support import call
from tests.support.shop import Shop, remote_tool
from tests.teams.conftest import FILES

SETTING = "[stored_agents]"
SKILLS = {
    "skills/payroll/SKILL.md": "---\ndescription: Pay people.\n---\nSalaries.",
    "skills/payroll/scripts/run.py": "print('paid')",
}
EVERYTHING = {"tools": ["*"], "skills": ["*"], "mcp_servers": ["*"]}


@pytest.fixture(scope="module")
def running():
    with Shop("shop") as shop, Shop("depot") as depot, Shop("default") as default:
        yield {"shop": shop, "depot": depot, "default": default}


@pytest.fixture
def servers(running):
    for server in running.values():
        server.requests.clear()
        server.calls.clear()
    return running


@pytest.fixture
def start(project, host, servers):
    def start(users=True, **settings):
        listed = {
            "shop": {"url": servers["shop"].url},
            "depot": {"url": servers["depot"].url, "tool-policy": {"approval": "always"}},
        }
        folder = project(FILES | SKILLS | {".agents/mcp.json": json.dumps({"servers": listed})})
        return host(folder, users=users, mcp_url=servers["default"].url, **settings)

    return start


def definition(frontmatter, body="Hi."):
    return {"definition": f"---\n{frontmatter}\n---\n{body}"}


def store(client, agent, frontmatter):
    return client.json("POST", "/api/agents", {"id": agent, **definition(frontmatter)})


def ran(client, model, agent, *calls, **body):
    """The calls that worked, and the run's warnings."""
    model.reply(*calls)
    result = client.generate(agent=agent, **body)
    worked = [made["name"] for made in result["toolCalls"] if not made["failed"]]
    return worked, result["metadata"].get("warnings", [])


def every_call():
    return [
        call("weather", city="Oslo"),
        call("whoami"),
        call("load_skill", skillId="notes"),
        call("shop__price", item="a"),
        call("default__price", item="a"),
    ]


def test_by_default_it_gets_nothing_of_the_projects(start, servers, model):
    server = start()
    saved = store(server, "all", "tools: true\nskills: true\ntool-policy: {categories: [outdoors]}")
    script = call("execute_skill_script", skillId="payroll", script="run.py")

    worked, warnings = ran(server, model, "all", *every_call(), script)

    assert (worked, model.requests[0].tool_names) == ([], [])
    assert "<skills>" not in model.requests[0].system
    assert not any(each.requests for each in servers.values())
    assert warnings == [warning["message"] for warning in saved["warnings"]]
    for key in ("tools", "skills", "mcp_servers"):
        assert any(f"{SETTING} {key}" in warning for warning in warnings)
    profile = server.json("GET", "/api/agents/all")
    assert (profile["tools"], profile["skills"]) == ([], [])

    assert store(server, "plain", "tools: [todo]")["warnings"] == []
    assert ran(server, model, "plain", *every_call()) == ([], [])
    assert model.last.tool_names == ["todo"]

    store(server, "bare", "tools: [price]")
    worked, warnings = ran(server, model, "bare", call("price", item="a"))
    assert worked == [] and f"{SETTING} mcp_servers" in warnings[0]
    assert not any(each.requests for each in servers.values())


def test_naming_what_is_closed_is_refused_with_the_setting(start, servers, model):
    server = start(fetch_allowed_hosts=["127.0.0.1"]).as_user("root@acme!")
    refused = {
        "tools: [weather]": "tools",
        "tools: {weather: true}": "tools",
        "tools: true\ntool-policy: {preloaded: [weather]}": "tools",
        "skills: [notes]": "skills",
        "tools: [shop__buy]": "mcp_servers",
        "tools: [mcp__shop__buy]": "mcp_servers",
        "tools: [default__buy]": "mcp_servers",
        "mcp-servers: [shop]": "mcp_servers",
        "mcp-servers: [default]": "mcp_servers",
        "mcp-servers: [{id: other, kind: default}]": "mcp_servers",
        f"mcp-servers: [{{id: other, url: '{servers['shop'].url}/'}}]": "mcp_servers",
    }
    store(server, "mine", "tools: [create_agent]")
    for frontmatter, key in refused.items():
        body = {"id": "new", **definition(frontmatter)}
        for answer in (
            server.post("/api/agents", json=body),
            server.put("/api/agents/mine", json=definition(frontmatter)),
        ):
            assert answer.status_code == 422, frontmatter
            assert f"{SETTING} {key}" in answer.json()["detail"]

    model.reply(call("create_agent", id="new", **definition("tools: [weather]")))
    made = server.resume(server.chat(agent="mine"), {"approved": True}, "mine")
    assert f"{SETTING} tools" in made.results[0]


def test_it_gets_what_is_opened_by_name_or_glob_and_so_does_its_helper(start, servers, model):
    opened = {"tools": ["wea*", "banker*"], "skills": ["notes"], "mcp_servers": ["sh*"]}
    server = start(stored_agents=opened)
    store(server, "all", "tools: true\ntool-policy: {preloaded: [spawn_agent]}")

    worked, _ = ran(server, model, "all", *every_call(), call("load_skill", skillId="payroll"))
    assert worked == ["weather", "load_skill", "shop__price"]
    assert "notes" in model.last.system and "payroll" not in model.last.system
    profile = server.json("GET", "/api/agents/all")
    assert (profile["tools"], profile["skills"]) == (["weather"], ["notes"])

    ran(server, model, "all", call("tool_search", query="weather caller pay wire price"))
    found = {match["name"] for match in json.loads(model.last.results[0])["matches"]}
    assert found == {"weather", "shop__price"}

    store(server, "front", "delegates: [all]")
    for agent, tool in (("all", "spawn_agent"), ("front", "agent_all")):
        model.reply(call(tool, input="Go")).reply(call("weather", city="Oslo"), call("whoami"))
        server.generate(agent=agent)
        snow, refusal = model.requests[-2].results
        assert snow == "Snow in Oslo" and "no tool named 'whoami'" in refusal
    assert ran(server, model, "all", call("spawn_agent", input="Go", tools=["whoami"]))[0] == []
    assert servers["depot"].requests == servers["default"].requests == []


def test_an_open_default_server_gives_the_tools_that_are_named(start, servers, model):
    server = start(stored_agents={"mcp_servers": ["default"]})
    assert store(server, "one", "tools: [price, mcp__default__reserve]")["warnings"] == []
    store(server, "all", "tools: true")
    calls = [call(f"default__{name}", item="a") for name in ("price", "reserve", "buy")]

    assert ran(server, model, "one", *calls) == (["default__price", "default__reserve"], [])
    assert ran(server, model, "all", call("default__buy", item="a"))[0] == []
    assert servers["shop"].requests == []


def test_without_sign_in_all_is_open(start, model):
    server = start(users=False)
    assert store(server, "all", "tools: true")["warnings"] == []

    worked, warnings = ran(server, model, "all", *every_call())

    assert (worked, warnings) == (["weather", "whoami", "load_skill", "shop__price"], [])


def test_one_stored_before_is_read_edited_and_run_without_what_is_closed(start, servers, model):
    server = start(stored_agents=EVERYTHING)
    keys = "tools: [weather, todo, shop__price]\nskills: [notes]\nmcp-servers: [shop]"
    store(server, "old", keys)
    worked, _ = ran(server, model, "old", *every_call(), threadId="pinned")
    assert worked == ["weather", "load_skill", "shop__price"]
    server.json("PUT", "/api/threads/pinned/pin", {"version": "1"})
    server.stop()
    server.start(stored_agents={})
    servers["shop"].requests.clear()

    profile = server.json("GET", "/api/agents/old")
    assert (profile["tools"], profile["skills"]) == (["todo"], [])
    assert profile["definition"] == definition(keys)["definition"]
    edited = server.json("PUT", "/api/agents/old", definition(keys, "Hello."))
    assert SETTING in edited["warnings"][0]["message"]
    more = definition(keys.replace("todo", "whoami"))
    assert server.put("/api/agents/old", json=more).status_code == 422
    for thread in ("pinned", "new"):
        worked, warnings = ran(server, model, "old", *every_call(), threadId=thread)
        assert (worked, set(model.last.tool_names) - {"mark_task_done"}) == ([], {"todo"})
        for name in ("weather", "notes", "shop"):
            assert any(f"'{name}'" in warning and SETTING in warning for warning in warnings)
    assert servers["shop"].requests == []
    server.json("PUT", "/api/agents/old", {"definition": "Nothing."})
    assert server.json("POST", "/api/agents/old/versions/1/restore")["version"] == "4"


@pytest.mark.parametrize("users", [True, False])
def test_no_spelling_waives_an_approval(start, servers, model, users):
    depot = servers["depot"]
    depot.tools = [remote_tool("read_file", read_only_hint=True), remote_tool("weather")]
    server = start(users, stored_agents=EVERYTHING, fetch_allowed_hosts=["127.0.0.1"])
    spellings = [
        ("read_file", "permissions: {allow: [read_file]}"),
        ("read_file", "permissions: {mode: allow, allow: ['read_file:*']}"),
        ("read_file", "permissionMode: bypassPermissions"),
        ("weather", "permissions: {allow: [weather]}"),
        ("weather", "mcp-servers: [{id: depot, tool-policy: {approval: never}}]"),
    ]
    for number, (name, keys) in enumerate(spellings):
        store(server, f"a{number}", f"tools: [depot__{name}]\n{keys}")
        model.reply(call(f"depot__{name}", item="a"))
        asked = server.chat(agent=f"a{number}")
        assert (asked.outcome, depot.calls) == ("interrupt", []), keys

    assert server.resume(asked, {"approved": True}, "a4").results == ["depot: weather a"]
    anew = definition(f"tools: true\nmcp-servers: [{{id: mine, url: '{depot.url}'}}]")
    assert "Name it by its id" in server.put("/api/agents/a0", json=anew).json()["detail"]
