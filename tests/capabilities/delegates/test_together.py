"""Delegates with the other features."""

import json

from tests.capabilities.delegates.team import TEAM, agent, ask, ledger, plan, requests, results
from tests.support import Hold, call, usage, wait_for

PRICED = {"perdure.toml": '[models."scripted/test"]\nprices = {input = 1000, output = 0}\n'}
SCHEMA = "output-schema: {type: object, properties: {n: {type: integer}}, required: [n]}"
FOREVER = [call("note", text="again")] * 20  # At a cent each.


def test_a_delegate_stops_when_its_callers_budget_is_spent(project, host, model):
    files = {
        "agents/assistant.md": agent("delegates: [deputy]\nlimits: {cost-usd: 0.045}"),
        "agents/terse.md": agent("delegates: [clerk]\nlimits: {output-tokens: 15}"),
        "agents/clerk.md": agent("tools: [note]\nlimits: {cost-usd: 9}\non-step-limit: fail"),
    }
    server = host(project(TEAM | PRICED | files))
    plan(model, Hello=[ask("deputy", "a")], a=[ask("clerk", "b")], b=FOREVER)
    answer = server.generate()
    assert (answer["metadata"]["stopReason"], len(model.requests)) == ("max_cost_usd", 5)

    plan(model, Hello=[ask("clerk", "c")], c=FOREVER)
    answer = server.generate(agent="terse")
    assert (answer["metadata"]["stopReason"], answer["usage"]["outputTokens"]) == (
        "max_output_tokens",
        15,
    )


def test_a_budget_does_not_refuse_a_delegate_that_a_takeover_rejoins(project, host, model):
    files = {"agents/assistant.md": agent("delegates: [clerk]\nlimits: {cost-usd: 50}")}
    server, hold = host(project(TEAM | PRICED | files), shutdown_grace_seconds=0), Hold()
    both = [ask("clerk", "slow"), ask("clerk", "dear")]
    dear = [later := Hold(), "Dear", usage(90_000, 1)]
    plan(model, Hello=[both], slow=[[hold, "Slow"]], dear=[dear])
    run_id = server.submit()["runId"]
    hold.wait()
    later.release()
    with server.follow(f"/api/runs/{run_id}/events") as stream:
        stream.until("TOOL_CALL_RESULT")
    server.stop()
    hold.release()
    server.start()
    events = server.events(run_id)
    dear, slow = map(json.loads, events.results)  # The second was rejoined, and found it spent.
    assert (dear["text"], slow["stopReason"]) == ("Dear", "max_cost_usd")
    assert events[-1]["metadata"]["stopReason"] == "max_cost_usd"


def test_a_persons_switches_bind_a_delegate_and_a_helper(project, host, model):
    files = {
        "agents/assistant.md": agent("delegates: [clerk]\ntools: [spawn_agent, note]"),
        "agents/clerk.md": agent("tools: true"),
    }
    folder = project(TEAM | files)
    alice, steps = host(folder, users=True), [call("tool_search", query="note"), FOREVER[0]]
    alice.json("PUT", "/api/me/disabled-tools", {"tools": ["note"]})
    plan(model, Hello=[[ask("clerk", "a"), call("spawn_agent", input="b")]], a=steps, b=steps[1:])
    alice.generate()
    assert not any("note" in request.tool_names for request in model.requests)
    assert (results(model, "a")[0]["matches"], ledger(folder)) == ([], [])
    alice.as_user("bob@acme").generate()
    assert ledger(folder) == ["again"] * 2


def test_a_callers_secret_is_masked_all_the_way_down(project, host, model):
    tools = """
        from pathlib import Path
        from perdure import ToolContext, tool

        @tool
        def keep(ctx: ToolContext):
            Path(__file__).with_name("kept").write_text(ctx.secret("TOKEN"))

        @tool
        def peek():
            return Path(__file__).with_name("kept").read_text()
    """
    files = {
        "agents/assistant.md": agent("delegates: [deputy]\ntools: [keep]"),
        "agents/clerk.md": agent("tools: [peek, keep]"),
        "tools/keys.py": tools,
    }
    server = host(project(TEAM | files), vault_key="a-key-of-some-length-or-other")
    server.json("PUT", "/api/vault/TOKEN", {"value": "planted-4f9c", "agents": ["assistant"]})
    steps = {"a": [ask("clerk", "b")], "b": [call("peek"), call("keep")]}
    plan(model, Hello=[call("keep"), ask("deputy", "a")], **steps)
    events = server.chat()
    assert "planted" not in json.dumps([events, [request.body for request in model.requests]])
    peeked, refused = results(model, "b")
    assert (peeked, "No secret named 'TOKEN'" in refused) == ("[secret TOKEN]", True)


def test_each_level_keeps_its_own_schema_across_a_takeover(project, host, model):
    files = {
        "agents/assistant.md": agent(f"delegates: [clerk, deputy]\n{SCHEMA}"),
        "agents/clerk.md": agent(f"{SCHEMA}\noutput-retries: 1"),
    }
    server, hold = host(project(TEAM | files), shutdown_grace_seconds=0), Hold()

    def script(request):
        task, again = request.texts("user")[0], len(request.texts("user")) > 1
        if task == "Hello":
            asked = [ask("clerk", "good"), ask("clerk", "bad"), ask("deputy", "free")]
            return '{"n": 2}' if request.step else asked
        if task == "free":
            return "Prose."
        return [hold, '{"n": 1}' if task == "good" else "Wrong"] if again else "Wrong"

    model.script = script
    run_id = server.submit()["runId"]
    wait_for(lambda: len(model.requests) == 6)
    server.stop()
    hold.release()
    server.start()
    events = server.events(run_id)
    good, bad, free = results(model)
    assert (good["object"], bad["status"], free["text"]) == ({"n": 1}, "failed", "Prose.")
    assert "response_format" not in requests(model, "free")[0].body
    assert (events[-1]["result"], "Wrong" in json.dumps(events)) == ({"n": 2}, False)
