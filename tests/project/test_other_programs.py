"""Agent files as Claude Code, Copilot and others write them."""

import json
import sys

import pytest

from tests.support import ROOT, call, usage
from tests.support.shop import Shop, remote_tool

SHOP = {"command": sys.executable, "args": [str(ROOT / "tests/support/shop.py")]}
PAPERS = """
from perdure import tool

@tool(effect="read")
def fetch_paper() -> str:
    "Fetch it."
    return "A paper."
"""
FILES = ["read_file", "list_dir", "edit_file", "write_file", "grep", "glob"]


def agents(**frontmatters):
    return {f"agents/{name}.md": f"---\n{text}\n---\nHi." for name, text in frontmatters.items()}


def offered(server, model, agent):
    events = server.chat(agent=agent)
    assert events.outcome == "success"
    return model.last.tool_names, [each["message"] for each in events.custom("perdure.warning")]


def test_each_spelling_gives_the_tools_that_its_author_meant(project, host, model):
    gh = ["gh__price", "gh__reserve", "gh__buy"]
    with Shop() as shop:
        inline = json.dumps({"url": shop.url})
        expected = {
            "tools: mcp__gh__*": gh,
            "tools: [mcp__gh]\ndisallowedTools: mcp__gh__buy": gh[:2],
            "tools: ['gh/*']\ndenied-tools: [gh/reserve]": ["gh__price", "gh__buy"],
            "tools: [gh]": gh,
            "tools: ['gh/price', 'read', 'edit', 'search']": ["gh__price", *FILES],
            "tools: [read, edit, search, execute]": [*FILES, "bash"],
            "tools: [read, edit]\ndenied-tools: [write_file]": FILES[:3],
            "tools: [Read, Edit, Bash]\ndisallowedTools: [edit, execute]": ["read_file"],
            "tools: [search/textSearch, web/fetch]": ["grep", "fetch_url"],
            "tools: Agent(a, b), Read": ["read_file", "agent_a", "agent_b"],
            "tools: [Read, Agent(a, b)]": ["read_file", "agent_a", "agent_b"],
            "tools: [fetch-paper, read-file]": ["fetch_paper", "read_file"],
            "tools: [fetch_paper, Read]\ndenied-tools: [fetch-paper]": ["read_file"],
            "defaultTools: [fetch-paper]\ntools: Read": ["read_file", "fetch_paper"],
            "defaultTools: [fetch_paper]\ntools: true": ["fetch_paper", "tool_search"],
            f"mcpServers:\n  - own: {inline}\n  - gh": [
                "own__price",
                "own__reserve",
                "own__buy",
                *gh,
            ],
            f"tools: [a/b/price]\nmcp-servers: {{a/b: {inline}}}": ["a_b__price"],
        }
        named = {f"n{index}": text for index, text in enumerate(expected)}
        files = {".agents/mcp.json": f'{{"servers": {{"gh": {inline}}}}}', "tools/p.py": PAPERS}
        server = host(project(files | agents(a="", b="", **named)))
        for name, text in named.items():
            assert offered(server, model, name) == (expected[text], []), text
        stored = {"id": "stored", "definition": "---\ntools: [gh/price, read]\n---\nHi."}
        server.json("POST", "/api/agents", stored)
        assert offered(server, model, "stored") == (["gh__price", *FILES[:2]], [])


def test_a_tool_that_has_such_a_name_itself_comes_first(project, host, model):
    with Shop() as shop:
        shop.tools = [remote_tool("search"), remote_tool("execute")]
        files = {".agents/mcp.json": json.dumps({"servers": {"db": {"url": shop.url}}})}
        files["tools/p.py"] = PAPERS.replace("fetch_paper", "edit")
        server = host(
            project(files | agents(a="tools: [search, read, edit]", b="tools: [execute]"))
        )
        assert offered(server, model, "a") == (["read_file", "list_dir", "edit", "db__search"], [])
        assert offered(server, model, "b") == (["db__execute"], [])
    assert offered(server, model, "b")[0] == []  # Not a shell, now that its server is down.


def test_a_broken_file_of_tools_does_not_turn_a_name_into_a_shell(load):
    loaded = load({"tools/db.py": "import missing", **agents(a="tools: [execute]")})
    assert loaded.agents["a"].named_tools == ["execute"]


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"url": "http://127.0.0.1/", "command": "x"}, "is left out: transports are mixed"),
        ({"type": "ws", "url": "ws://127.0.0.1/"}, "is left out: type: "),
        ({"command": "x", "env": {"K": "${command:pick}"}}, "is left out: env: "),
        ({"type": "local", "command": "x", "env": {"K": "${input:key}"}}, "needs INPUT_KEY"),
        ({"type": "sse", "url": "http://127.0.0.1/", "command": "x"}, "its command is ignored"),
    ],
)
def test_a_server_that_cannot_be_used_costs_only_itself(load, entry, words):
    text = f"mcp-servers:\n  good: {json.dumps(SHOP)}\n  odd: {json.dumps(entry)}"
    loaded = load(agents(a=text))
    (problem,) = loaded.problems
    assert (problem.level, problem.line) == ("warning", 4) and words in problem.message
    good, odd = loaded.agents["a"].mcp_servers
    assert good.transport.command and odd.is_off == ("left out" in words)


@pytest.mark.parametrize(
    ("text", "key", "value"),
    [
        ("memory: project", "remember", True),
        ("model: claude-sonnet-4-5-20250929", "model", "anthropic/claude-sonnet-4-5-20250929"),
        ("model: GPT-5-mini", "model", "openai/gpt-5-mini"),
        ("model: gemini-2.5-pro", "model", "google/gemini-2.5-pro"),
        ("model: Claude Sonnet 4.5 (copilot)", "model", "anthropic/claude-sonnet-4-5"),
        ("model: ['GPT-4.1 (copilot)']", "model", "openai/gpt-4.1"),
        ("model: opus[1m]", "model", "smart"),
        ("maxIterations: 40", "max_steps", 40),
        ("modelPolicy: {role: fast}", "model", "fast"),
    ],
)
def test_other_spellings_of_keys(load, text, key, value):
    loaded = load(agents(a=text))
    assert loaded.problems == [] and getattr(loaded.agents["a"], key) == value


def test_required_capabilities_as_a_map(load):
    loaded = load(agents(a="modelPolicy:\n  requiredCapabilities: {vision: true, tools: no}"))
    assert loaded.agents["a"].model_policy.required_capabilities == ["vision"]


def test_a_renamed_file_keeps_its_id_and_what_is_kept_under_it(project, host):
    server = host(folder := project(agents(clerk="")))
    thread_id = server.chat(agent="clerk").thread_id
    server.stop()
    (folder / "agents/clerk.md").unlink()
    (folder / "agents/front-desk.md").write_text("---\nid: clerk\n---\nHi.")
    assert server.start().chat(agent="clerk", threadId=thread_id).outcome == "success"
    assert server.get("/api/agents/front-desk").status_code == 404


@pytest.mark.parametrize("matcher", ["BASH|FETCH_PAPER", "write|Fetch_.*", "multiedit|FETCH_paper"])
def test_a_hook_matcher_in_another_case(project, host, model, matcher):
    text = f"tools: [fetch_paper, Bash, Write, Edit]\nhooks: {{PreToolUse: [matcher: {matcher}]}}"
    server = host(project({"tools/p.py": PAPERS} | agents(assistant=text)))
    guarded = {
        "B": call("bash", command="true"),
        "w": call("write_file", path="a", content="a"),
        "m": call("edit_file", path="a", old_string="a", new_string="b"),
    }
    model.reply(call("fetch_paper"), guarded[matcher[0]])
    assert len(server.chat().interrupts) == 2


def looping(request):
    return call("fetch_paper"), usage(1_000_000, 0)


def test_the_settings_give_the_defaults_and_the_projects_file_the_most(project, host, model):
    schema = "output-schema: {type: object}"
    files = agents(
        silent="tools: [fetch_paper]",
        more="tools: [fetch_paper]\nmax-steps: 25",
        strict=schema,
        patient=f"{schema}\noutput-retries: 2",
    )
    files |= {"tools/p.py": PAPERS, ".agents/config.json": '{"agent": {"max_steps": 4}}'}
    server = host(project(files), max_steps=3, output_retries=0)

    def steps(agent):
        before = len(model.requests)
        server.chat(agent=agent)
        return len(model.requests) - before

    assert (steps("strict"), steps("patient")) == (1, 3)
    model.script = looping
    assert (steps("silent"), steps("more")) == (3, 4)


def test_the_projects_cost_limits_bind_runs_and_threads(project, host, model):
    limits = {"max_turn_cost_usd": 2, "max_session_cost_usd": 3, "display_name": "Bo"}
    files = {"tools/p.py": PAPERS, ".agents/config.json": json.dumps({"agent": limits})}
    folder = project(files | agents(assistant="tools: [fetch_paper]\nmodel: priced"))
    priced = {"model": "scripted/test", "prices": {"input": 1, "output": 1}}
    server, model.script = host(folder, models={"priced": priced}), looping
    for requests, words in [(2, "limit on cost-usd (2)"), (3, "its cost (3)"), (3, "its cost (3)")]:
        (warning,) = server.chat(threadId="t").custom("perdure.warning")
        assert words in warning["message"] and len(model.requests) == requests
    server.chat()
    assert len(model.requests) == 5


@pytest.mark.parametrize("given", [{"max_stepz": 3}, {"max_steps": "many"}, {"max_steps": 2.5}])
def test_a_limit_of_the_projects_that_cannot_be_read_stops_every_agent(load, given):
    assert not load({".agents/config.json": json.dumps({"agent": given}), **agents(a="")}).agents
