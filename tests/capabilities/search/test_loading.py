"""What each request carries, and what a search can and cannot reach."""

import json

import pytest

from perdure.core.values import dumps, estimate_tokens
from tests.support import Hold, call, wait_for

TOOL = '''
@tool(effect="read", category={category!r})
def {name}(record: str = "", limit: int = 10) -> str:
    """Look up the records that the office keeps.

    Args:
        record: The number of the record, as it is printed on the form.
        limit: How many earlier versions to return.
    """
    return "{name} ran"
'''
FRUIT = ["apple", "banana", "cherry", "damson"]
FOR_TWO = 240  # Tokens.


def module(*names, category=None):
    tools = (TOOL.format(name=name, category=category) for name in names)
    return "from perdure import tool\n" + "\n".join(tools)


def agent(**keys):
    return f"---\n{json.dumps(keys)}\n---\nBe brief.\n"


def skill(name):
    return f"---\nname: {name}\ndescription: {'How the office does it. ' * 5}\n---\nDo it."


def search(query):
    return call("tool_search", query=query)


def found(result):
    return [match["name"] for match in json.loads(result)["matches"]]


def warnings(events):
    return " ".join(warning["message"] for warning in events.custom("perdure.warning"))


@pytest.fixture
def orchard(project):
    def write(files=None, **definitions):
        agents = {f"agents/{name}.md": agent(**keys) for name, keys in definitions.items()}
        return project({"tools/fruit.py": module(*FRUIT)} | agents | (files or {}))

    return write


def test_500_tools(project, host, model):
    names = [f"shelf{number // 5:02}_{number % 5}" for number in range(500)]
    files = {
        "tools/shelves.py": module(*names),
        "agents/assistant.md": agent(tools=True),
        "agents/naming.md": agent(tools=names),
    }
    server = host(project(files))
    model.reply(*(search(f"shelf{number:02}") for number in range(26)))
    model.reply(call("shelf25_4"), call("shelf00_4"))
    events = server.chat()
    assert events.results[-2:] == ["shelf25_4 ran", "shelf00_4 ran"] and not warnings(events)
    first, second, _ = model.requests
    assert first.tool_names == ["tool_search"]
    # The provider takes 128, so the weakest matches of the oldest search have gone.
    assert second.tool_names == ["tool_search", names[0], *names[5:130], "mark_task_done"]

    schema = second.body["tools"][-1]
    everything = first.body | {"tools": [schema] * 500}
    assert len(json.dumps(first.body)) <= 0.05 * len(json.dumps(everything))

    model.reply(search("shelf99_4"))
    assert "cap on tools" in warnings(server.chat(agent="naming"))
    assert model.requests[-2].tool_names == [*names[:127], "tool_search"]
    assert model.last.tool_names == [*names[:126], "shelf99_4", "tool_search"]


def test_a_search_loads_its_matches_for_the_thread(orchard, host, model, database_url):
    definition = {"tools": True, "tool-policy": {"preloaded": ["apple", "todo"]}}
    folder = orchard({"skills/pick/SKILL.md": skill("pick")}, assistant=definition)
    server = host(folder, database_url=database_url)
    model.reply(search("Cherry"), search("zebra")).reply(call("cherry"))
    events = server.chat()
    always = {"apple", "todo", "tool_search", "load_skill"}
    assert set(model.requests[0].tool_names) == always
    assert set(model.requests[1].tool_names) == always | {"cherry"}
    hit, miss, ran = events.results
    description = "Look up the records that the office keeps."
    assert json.loads(hit) == {"matches": [{"name": "cherry", "description": description}]}
    assert found(miss) == [] and json.loads(miss)["hint"] and ran == "cherry ran"

    server.stop()
    server.start()
    later = server.chat(threadId=events.thread_id)
    assert set(model.last.tool_names) == always | {"cherry"}
    run = server.json("GET", f"/api/runs/{later.run_id}")
    assert "cherry" not in json.dumps([later, server.events(later.run_id), run])
    server.chat(state={"loaded_tools": ["cherry"]}, forwardedProps={"loaded_tools": ["cherry"]})
    assert set(model.last.tool_names) == always


def test_loading_never_authorises(orchard, host, model):
    definition = {"tools": True, "permissions": {"mode": "allow", "allow": ["apple"]}}
    server = host(orchard(assistant=definition))
    model.reply(search("records")).reply(call("apple"), call("banana"))
    matches, allowed, refused = server.chat().results
    assert found(matches) == FRUIT
    assert allowed == "apple ran" and "do not allow" in refused


def test_what_is_withheld_cannot_be_listed_found_called_or_restored(orchard, host, model, tmp_path):
    preloaded = {"preloaded": ["apple"]}
    definitions = {
        "excluding": {"tools": True, "tool-policy": preloaded | {"excluded": ["apple"]}},
        "closed": {"tools": True, "denied-tools": ["banana"], "tool-policy": preloaded},
        "denying": {"tools": FRUIT, "deniedTools": ["apple"], "tool-policy": {"budget": 1}},
        "mapping": {"tools": {"apple": False, "banana": True}},
        "disabled": {"tools": ["damson"], "tool-policy": preloaded | {"budget": 1}},
    }
    open_to_all = {name: {"tools": True} for name in definitions}
    database = f"sqlite:///{tmp_path / 'kept.db'}"
    server = host(
        orchard({"tools/more.py": module("quince")}, **open_to_all), database_url=database
    )
    for name in definitions:
        model.reply(search("records"))
        assert found(server.chat(agent=name, threadId=name).results[0]) == [*FRUIT, "quince"]
    server.stop()

    owner = {"agents/owner/AGENT.md": agent(tools=True)}
    owner["agents/owner/tools/more.py"] = module("quince")
    server = host(orchard(owner, **definitions), database_url=database, disabled_tools=["damson"])
    model.reply(search("quince")).reply(call("quince"))
    matches, ran = server.chat(agent="owner").results
    assert (found(matches), ran) == (["owner--quince"], "quince ran")
    for name, sent, findable in [
        ("excluding", ["tool_search", "banana", "cherry"], ["banana", "cherry"]),
        ("closed", [], None),
        ("denying", ["tool_search"], ["banana", "cherry"]),
        ("mapping", ["banana"], None),
        ("disabled", [], []),
    ]:
        withheld = ["apple", "damson", "owner--quince", "quince", "bash"]
        model.reply(search("records"), *map(call, withheld))
        matches, *refusals = server.chat(agent=name, threadId=name).results
        assert model.requests[-2].tool_names == sent
        assert not set(withheld) & set(model.last.tool_names)
        assert "no tool named" in matches if findable is None else found(matches) == findable
        assert ["no tool named" in refusal for refusal in refusals] == [True] * 5


def test_there_is_no_search_with_nothing_to_find(orchard, host, model):
    definitions = {
        "emptied": {"tools": True, "tool-policy": {"excluded": FRUIT}},
        "roomy": {"tools": ["apple", "banana"], "tool-policy": {"budget": FOR_TWO}},
        "unsearching": {"tools": True, "tool-policy": {"excluded": ["tool_search"]}},
    }
    server = host(orchard(**definitions))
    assert not any(warnings(server.chat(agent=name)) for name in definitions)
    assert [request.tool_names for request in model.requests] == [[], ["apple", "banana"], []]


def test_a_budget_keeps_the_preloaded_then_the_categories(orchard, host, model):
    policy = {"budget": FOR_TWO, "preloaded": ["damson"], "categories": ["nuts"]}
    files = {"tools/nuts.py": module("walnut", category="nuts")}
    server = host(orchard(files, assistant={"tools": [*FRUIT, "walnut"], "tool-policy": policy}))
    model.reply(search("banana")).reply(call("banana"))
    events = server.chat()
    assert "leaves these to tool_search: apple, banana, cherry." in warnings(events)
    assert model.requests[0].tool_names == ["damson", "walnut", "tool_search"]
    assert model.requests[1].tool_names == ["banana", "damson", "tool_search"]
    assert events.results[1] == "banana ran"
    server.chat(threadId=events.thread_id)
    assert model.last.tool_names == ["damson", "walnut", "tool_search"]


def test_one_budget_bounds_loaded_tools_and_skills(orchard, host, model):
    files = {f"skills/s{number}/SKILL.md": skill(f"s{number}") for number in range(12)}
    definition = {"tools": True, "tool-policy": {"budget": FOR_TWO}}
    server = host(orchard(files, assistant=definition))
    model.reply(search("apple")).reply(search("banana")).reply(search("cherry"))
    model.reply(search("records"))
    assert "skills unlisted" in warnings(server.chat())
    loaded = [[name for name in r.tool_names if name in FRUIT] for r in model.requests]
    assert loaded == [[], ["apple"], ["apple", "banana"], ["banana", "cherry"], FRUIT]
    listed = [[s for s in r.system.splitlines() if s.startswith("- s")] for r in model.requests]
    assert 0 < sum(map(estimate_tokens, listed[0])) <= FOR_TWO
    assert len(listed[0]) > len(listed[1]) > len(listed[2]) and not listed[4]


def test_a_run_killed_after_a_search_resumes_with_what_is_still_authorised(
    orchard, serve, model, postgres_url
):
    settings = {"database_url": postgres_url, "lease_seconds": 2}
    narrowed = {"tools": True, "tool-policy": {"excluded": ["cherry"]}}
    before = orchard(assistant={"tools": True})
    after = orchard({"tools/fruit.py": module("apple", "cherry", "damson")}, assistant=narrowed)
    first, second = (serve(folder, wait=False, **settings) for folder in (before, after))
    first.wait_until_ready()
    second.wait_until_ready()

    loaded = FRUIT[:3]
    model.reply(*map(search, loaded)).reply(Hold()).reply(*map(call, loaded))
    with first.open() as stream:
        run_id = stream.until("RUN_STARTED")["runId"]
        wait_for(lambda: len(model.requests) == 2)
        first.kill()
    events = second.events(run_id)
    assert events.outcome == "success" and events.custom("perdure.takeover")
    _, killed, resumed, _ = model.requests
    assert killed.tool_names == ["tool_search", *loaded]
    assert resumed.tool_names == ["tool_search", "apple"]
    kept, removed, excluded = events.results[3:]
    assert kept == "apple ran" and "no tool named" in removed and "no tool named" in excluded


def test_loaded_tools_never_crowd_a_conversation_out_of_the_window(project, host, model):
    names = [f"shelf{number // 5:02}_{number % 5}" for number in range(60)]
    files = {
        "perdure.toml": '[models."scripted/test"]\ncontext_window = 4000\n',
        "tools/shelves.py": module(*names),
        "agents/assistant.md": agent(tools=True, tool_policy={"preloaded": ["shelf00_0"]}),
    }
    server = host(project(files))
    model.script = lambda sent: "OK" if sent.step or not sent.tools else search(sent.prompt)
    for number in range(12):
        events = server.chat(f"shelf{number:02}", threadId="t")
    for sent in model.requests:
        texts = sent.texts("system", "user", "assistant", "tool")
        assert estimate_tokens("".join([*texts, dumps(sent.body.get("tools"))])) < 4000
    assert {"shelf00_0", *names[-10:]} <= set(model.last.tool_names)
    assert not warnings(events)
