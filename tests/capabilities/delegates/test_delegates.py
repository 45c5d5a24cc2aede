import asyncio

import pytest

from perdure import Agent
from tests.capabilities.delegates.team import (
    TEAM,
    agent,
    ask,
    input_tokens,
    ledger,
    plan,
    requests,
    results,
    said,
    statuses,
)
from tests.support import Hold, HttpError, call, perdure, think, usage, wait_for

YES = {"approved": True}


def test_a_delegate_sees_only_its_input_and_its_usage_comes_up(project, host, model):
    prices = '[models."scripted/test"]\nprices = {input = 1000, output = 0}\n'
    server = host(project(TEAM | {"perdure.toml": prices}))
    plan(model, Hello=[ask("deputy", "a")], a=[ask("clerk", "b")], b=[[usage(100, 1), "Four"]])
    made = server.generate()
    assert model.requests[0].tool_names == ["agent_clerk", "agent_deputy"]
    assert "Keeps the books." in model.requests[0].tools["agent_clerk"]["description"]
    (inner,) = requests(model, "b")
    assert (inner.roles, inner.system[:6], inner.tool_names) == (
        ["user"],
        "Count.",
        ["pay", "note"],
    )
    assert results(model, "a") == [{"text": "Four", "status": "completed"}]
    assert (made["text"], made["usage"]["inputTokens"]) == ("Hello done", 140)
    assert made["usage"]["costUsd"] == pytest.approx(0.14)
    clerk, deputy, top = server.json("GET", "/api/runs")["items"]
    assert (clerk["parentRunId"], deputy["parentRunId"]) == (deputy["id"], top["id"])
    assert len(server.json("GET", "/api/threads")["items"]) == 1
    body = {"input": "x", "threadId": clerk["threadId"]}
    assert server.post("/api/agents/clerk/generate", json=body).json()["code"] == "delegate_thread"
    server.json("DELETE", f"/api/threads/{made['threadId']}")
    assert statuses(server) == []


def test_two_delegates_stream_live_each_with_its_own_tag(project, host, model, agui_check):
    chat, hold = agui_check(host(project(TEAM))), Hold()
    same_id = call("note", {"text": "x"}, "call_0")
    plan(
        model,
        Hello=[[call("agent_clerk", {"input": "a"}, "call_0"), ask("deputy", "b")]],
        a=[[think("Hm"), "A1", hold, "A2", same_id]],
        b=[ask("clerk", "c")],
        c=[["C1", hold, "C2", same_id]],
    )
    chat.start("Hello")
    live = {e["delta"]: e["subagentRunId"] for e in map(chat.until, ["TEXT_MESSAGE_CONTENT"] * 2)}
    hold.release()
    events = chat.finish()
    started = {event["subagentRunId"]: event for event in events.of("SUBAGENT_STARTED")}
    assert started[live["A1"]]["parentToolCallId"] == "call_0"
    assert started[started[live["C1"]]["parentSubagentRunId"]]["name"] == "deputy"
    ids = [event["toolCallId"] for event in events.of("TOOL_CALL_START")]
    assert len(set(ids)) == 5 and {event["parentToolCallId"] for event in started.values()} < {*ids}
    assert {e["content"]["toolCallId"] for e in events.of("ACTIVITY_SNAPSHOT")} < {*ids}
    assert {"A1A2", "C1C2", "Hm", "b done"} < {*said(chat)}
    assert (events.text, chat.pending, chat.state) == ("Hello done", [], {})
    assert chat.server.events(chat.run_id) == events
    chat.say("Again")
    assert model.last.roles == ["user", "assistant", "tool", "tool", "assistant", "user"]


def test_another_tool_between_two_delegates_keeps_their_order(project, host, model):
    folder = project(TEAM | {"agents/assistant.md": agent("delegates: clerk\ntools: note")})
    calls = [ask("clerk", "a"), call("note", text="2"), ask("clerk", "b")]
    plan(model, Hello=[calls], a=[call("note", text="1")], b=[call("note", text="3")])
    host(folder).chat()
    assert ledger(folder) == ["1", "2", "3"]


def test_a_failure_or_a_limit_is_a_result(project, host, model, agui_check):
    files = {
        "agents/assistant.md": agent("delegates: [clerk, hasty.v2, gone]"),
        "agents/hasty.v2.md": agent("max-steps: 1\ntools: [note]"),
    }
    calls = [ask("clerk", "a"), ask("hasty_v2", "b"), ask("deputy", "c"), ask("clerk", "")]
    plan(model, Hello=[calls], a=[HttpError(400, "No such luck")], b=[call("note", text="x")])
    events = agui_check(host(project(TEAM | files))).say("Hello")
    failed, hasty, unlisted, empty = results(model)
    assert (failed["status"], "No such luck" in failed["error"]) == ("failed", True)
    assert (hasty["stopReason"], "no tool" in unlisted, "invalid" in empty) == ("max_steps", 1, 1)
    assert "No such luck" in events.of("SUBAGENT_ERROR")[0]["message"]
    assert (events.outcome, "'gone'" in events.custom("perdure.warning")[0]["message"]) == (
        "success",
        1,
    )


def test_depth_is_limited_to_eight(project, host, model):
    server = host(project({"agents/assistant.md": agent("delegates: [assistant]")}))
    plan(model, Hello=[ask("assistant", "Hello")])
    assert server.generate()["usage"]["inputTokens"] == 9 * 20
    assert statuses(server) == ["completed"] * 9
    assert "depth of 8" in model.requests[9].results[0]


def test_cancellation_goes_down(project, host, model, agui_check, database_url):
    server, hold = host(project(TEAM), database_url=database_url), Hold()
    chat = agui_check(server)
    plan(model, Hello=[ask("deputy", "a")], a=[ask("clerk", "b")], b=[["Half", hold]])
    chat.start("Hello").until("TEXT_MESSAGE_CONTENT")
    server.json("POST", f"/api/runs/{chat.run_id}/cancel")
    events = chat.finish()
    assert (events.outcome, statuses(server)) == ("cancelled", ["cancelled"] * 3)
    assert [event["code"] for event in events.of("SUBAGENT_ERROR")] == ["cancelled"] * 2
    counted, estimated = input_tokens(server)
    assert (counted, events[-1]["usage"][0]["inputTokens"]) == (20, 20 + estimated)
    wait_for(lambda: model.aborted)
    assert chat.say("Again").outcome == "success"


def test_a_caller_goes_on_when_only_its_delegate_is_cancelled(project, host, model):
    server = host(project(TEAM))
    plan(model, Hello=[ask("clerk", "a")], a=[["Half", Hold()]])
    stream = server.open()
    server.json("POST", f"/api/runs/{stream.until('TEXT_MESSAGE_CONTENT')['subagentRunId']}/cancel")
    assert stream.finish().outcome == "success"
    assert results(model) == [{"text": "Half", "status": "cancelled"}]


def test_an_approval_comes_up_and_outlives_a_restart(
    project, host, model, agui_check, database_url
):
    folder = project(TEAM)
    server = host(folder, database_url=database_url)
    chat = agui_check(server)
    plan(
        model,
        Hello=[[ask("deputy", "a"), ask("clerk", "free")]],
        a=[ask("clerk", "b")],
        b=[[call("note", text="first"), call("pay", to="Bob")]],
    )
    events = chat.say("Hello")
    (asked,) = events.interrupts
    shown = {c["id"]: c["function"] for m in chat.messages for c in m.get("toolCalls", ())}
    assert shown[asked["toolCallId"]] == {"name": "pay", "arguments": '{"to": "Bob"}'}
    assert asked["metadata"]["delegates"] == ["deputy", "clerk"]
    outcomes = [event["outcome"] for event in events.of("SUBAGENT_FINISHED")]
    assert outcomes.count({"type": "suspended", "interruptIds": [asked["id"]]}) == 2
    assert [item["id"] for item in server.json("GET", "/api/approvals")["items"]] == [asked["id"]]
    server.stop()
    server.start()
    resumed = chat.resume({"approved": True, "editedArgs": {"to": "Eve"}})
    assert (resumed.text, chat.pending) == ("Hello done", [])
    assert (
        server.resume(events, {"approved": True, "editedArgs": {"to": "Eve"}}).text == "Hello done"
    )
    assert ledger(folder) == ["first", "Eve"]
    assert [len(requests(model, task)) for task in ("Hello", "a", "b", "free")] == [2, 2, 2, 1]
    assert [e[-1]["usage"][0]["inputTokens"] for e in (events, resumed)] == [40, 30]


def test_where_nobody_can_answer_a_delegate_fails_closed(project, model):
    folder = project(TEAM)
    plan(model, Hello=[ask("clerk", "a")], a=[call("pay", to="A")])
    assert perdure("run", "assistant", "Hello", cwd=folder).stdout == "Hello done\n"
    assert ("nobody can give one" in results(model, "a")[0], ledger(folder)) == (True, [])


def test_questions_are_answered_one_by_one(project, host, model):
    folder = project(TEAM)
    server = host(folder)
    pay = [call("pay", to=name) for name in ("A", "B", "C")]
    plan(model, Hello=[[ask("clerk", "a"), ask("clerk", "b")]], a=[pay[:2]], b=[pay[2]])
    a, b, c = (f"/api/approvals/{asked['id']}" for asked in server.chat().interrupts)
    for method, path, body, status in [
        ("POST", a, YES, "interrupted"),
        ("POST", c, {"approved": False, "reason": "Too much"}, "interrupted"),
        ("DELETE", b, None, "completed"),
    ]:
        assert server.wait_for_run(server.json(method, path, body)["runId"])["status"] == status
        assert ledger(folder) == ["A"]
    assert "nobody approved" in results(model, "a")[1] and "Too much" in results(model, "b")[0]


def test_only_the_requester_approves_and_for_the_rest_of_the_thread(project, host, model):
    folder = project(TEAM)
    alice = host(folder, users=True)
    calls = {"a": [call("pay", to="A")], "b": [call("pay", to="B")]}
    plan(model, Hello=[ask("clerk", "a"), ask("clerk", "b")], **calls)
    asked, bob = alice.chat(threadId="t"), alice.as_user("bob@acme")
    path = f"/api/approvals/{asked.interrupts[0]['id']}"
    assert bob.post(path, json=YES).status_code == 404
    alice.json("PUT", "/api/threads/t/access/bob", {"level": "contribute"})
    assert bob.post(path, json=YES).status_code == 403
    assert alice.resume(asked, YES | {"scope": "thread"}).outcome == "success"
    assert (ledger(folder), alice.chat().outcome) == (["A", "B"], "interrupt")


def test_the_callers_restrictions_hold_all_the_way_down(project, host, model):
    rules = {
        "denied-tools: [note]": "no tool",
        "tools: {note: false}": "no tool",
        "permissions: {mode: yolo, deny: ['note:x*']}": "deny",
        "authorization-policy: strict": "refuses",
        "tool-policy: {excluded: [note]}": "alice",
    }
    files = {f"agents/{n}.md": agent(f"delegates: [deputy]\n{r}") for n, r in enumerate(rules)}
    folder, policies = project(TEAM | files), {"strict": lambda request: request.tool != "note"}
    server = host(folder, users=True, authorization_policies=policies)
    plan(model, Hello=[ask("deputy", "a")], a=[ask("clerk", "b")], b=[call("note", text="x")])
    for number, expected in enumerate(rules.values()):
        server.chat(agent=number)
        assert expected in results(model, "b")[0]
        assert ledger(folder) == ["x"] * (expected == "alice")


def test_the_callers_limits_count_and_stop_its_delegates(project, host, model, agui_check):
    price = "prices = {input = 1000, output = 0}"
    files = {
        "perdure.toml": f'[models."scripted/test"]\n{price}\n[models."scripted/b"]\n{price}\n',
        "agents/assistant.md": agent("delegates: [deputy]\nlimits: {cost-usd: 0.04}"),
        "agents/clerk.md": agent("model: scripted/b"),
        "agents/timed.md": agent("delegates: [clerk]\nlimits: {seconds: 1}"),
    }
    server = host(project(TEAM | files))
    steps = {"a": [ask("clerk", "b")], "Wait": [ask("clerk", "slow")], "slow": [["Half", Hold()]]}
    plan(model, Hello=[ask("deputy", "a")], **steps)
    assert server.generate()["metadata"]["stopReason"] == "max_cost_usd"
    chat = agui_check(server, "timed")
    assert (chat.say("Wait")[-1]["metadata"]["stopReason"], chat.pending) == ("max_seconds", [])
    wait_for(lambda: "running" not in statuses(server))


def test_a_delegate_asks_a_question_and_gives_an_object(project, host, model):
    schema = "{type: object, properties: {n: {type: integer}}, required: [n]}"
    files = {"agents/clerk.md": agent(f"tools: [ask_user]\noutput-schema: {schema}")}
    server = host(project(TEAM | files))
    plan(model, Hello=[ask("clerk", "a")], a=[call("ask_user", question="How many?"), '{"n": 7}'])
    events = server.resume(server.chat(), {"answer": "Seven"})
    assert "Seven" in requests(model, "a")[-1].results[0]
    assert results(model)[0]["object"] == events.of("SUBAGENT_FINISHED")[0]["result"] == {"n": 7}


def test_a_helper_keeps_to_its_callers_version(project, host, model):
    server, hold = host(project(TEAM)), Hold()
    server.json("POST", "/api/agents", {"id": "mine", "definition": agent("tools: [spawn_agent]")})
    plan(model, Hello=[[hold, call("spawn_agent", input="a")]])
    stream = server.open(agent="mine")
    hold.wait()
    server.json("PUT", "/api/agents/mine", {"definition": agent("tools: [spawn_agent, note]")})
    hold.release()
    stream.finish()
    assert requests(model, "a")[0].tool_names == []
    assert [run["version"] for run in server.json("GET", "/api/runs")["items"]] == ["1", "1"]


def test_an_agent_built_in_python_delegates_with_no_server(project, model, monkeypatch):
    def double(n: int):
        return 2 * n

    monkeypatch.chdir(project(TEAM))
    spawn = call("spawn_agent", input="b", tools=["double"])
    plan(model, Hello=[[ask("clerk", "a"), spawn]], b=[call("double", n=21)])
    lead = Agent(id="lead", delegates=["clerk"], tools=["spawn_agent", double])
    assert asyncio.run(lead.generate("Hello")).usage.input_tokens == 50
    assert sorted(result["text"] for result in results(model)) == ["a done", "b done"]
    assert results(model, "b") == ["42"]


def test_a_delegate_is_one_that_the_person_may_use_on_this_project(project, host, model):
    files = {
        "agents/assistant.md": agent("delegates: [private, clerk]"),
        "agents/clerk.md": agent("projects: [a]"),
    }
    alice = host(project(TEAM | files), users=True)
    alice.json("POST", "/api/agents", {"id": "private", "definition": "Mine."})
    plan(model, Hello=[[ask("private", "a"), ask("clerk", "b")]])
    alice.generate(project="a")
    assert sorted(result["text"] for result in results(model)) == ["a done", "b done"]
    alice.as_user("bob@acme").generate(project="b")
    assert "no tool" in results(model)[0] and "does not work on 'b'" in results(model)[1]


def test_a_delegate_shares_the_workspace_and_the_callers_streaming(project, host, model):
    files = {
        "agents/assistant.md": agent("delegates: clerk\ntools: [read_file]\nstreaming: false"),
        "agents/clerk.md": agent("tools: [write_file]\npermissions: {mode: yolo}"),
    }
    plan(
        model,
        Hello=[ask("clerk", "a"), call("read_file", path="f")],
        a=[call("write_file", path="f", content="Shared"), ["One, ", "two"]],
    )
    events = host(project(TEAM | files)).chat()
    assert "Shared" in results(model)[1]
    assert events.of("TEXT_MESSAGE_CONTENT")[0]["delta"] == "One, two"


def test_a_helper_has_its_callers_tools_or_fewer(project, host, model):
    files = {
        "agents/assistant.md": agent(
            "model: scripted/big\ntools: [spawn_agent, note, pay]\nself-improvement: true", "Lead."
        ),
        "agents/plain.md": agent("tools: true"),
    }
    folder = project(TEAM | files)
    server = host(folder)
    given = {"all": None, "one": ["note"], "none": [], "more": ["bash"], "own": ["spawn_agent"]}
    calls = [
        call("spawn_agent", {"input": task} | ({} if tools is None else {"tools": tools}))
        for task, tools in given.items()
    ]
    plan(model, Hello=[calls], one=[call("pay", to="A")], all=[call("pay", to="B")])
    assert server.resume(server.chat(), YES).outcome == "success"
    first = {task: requests(model, task)[0] for task in ("all", "one", "none")}
    assert first["all"].tool_names[:2] == ["note", "pay"]
    assert {"spawn_agent", "write_skill"}.isdisjoint(first["all"].tool_names)
    assert (first["one"].tool_names, first["none"].tool_names) == (["note"], [])
    assert (model.requests[0].body["model"], first["one"].body["model"]) == ("big", "test")
    assert (first["one"].roles, "Lead." in first["one"].system) == (["user"], False)
    assert ("no tool" in results(model, "one")[0], ledger(folder)) == (True, ["B"])
    assert all("give to a helper" in refusal for refusal in results(model)[3:])
    server.chat("Other", agent="plain")
    assert "spawn_agent" not in model.last.tool_names
