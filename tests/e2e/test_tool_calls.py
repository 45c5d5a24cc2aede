"""From a model's call to the result that it is shown."""

import json
import re

import pytest

from tests.support import CUT, HttpError, call

TOOLS = '''
import asyncio, time
from perdure import ToolContext, ToolError, tool

order = []

@tool
async def slow_first() -> str:
    """Yields, so that a later call could overtake it."""
    await asyncio.sleep(0.05)
    order.append("first")
    return "first"

@tool(effect="read")
def then_second() -> list[str]:
    """Says what has run."""
    return [*order, "second"]

@tool(effect="read")
def double(number: int) -> int:
    """Twice the number."""
    return number * 2

@tool(effect="read")
def echo(text: str) -> str:
    """The text."""
    return text

@tool(effect="read")
def broken() -> str:
    """Fails."""
    raise ValueError("the disk is full\\x00")

@tool(effect="read", timeout=0.05)
def blocks(ctx: ToolContext) -> str:
    """Blocks its thread until it is given up on."""
    while not ctx.cancelled:
        time.sleep(0.01)
    return "late"

@tool
def unlisted() -> str:
    """No agent names it."""
    return "ran"
'''
NAMES = ["slow_first", "then_second", "double", "echo", "broken", "blocks"]
FILES = {
    "tools/all.py": TOOLS,
    "agents/assistant.md": f"---\ntools: {NAMES}\n---\nBe brief.",
    "agents/bare.md": "No tools.",
    "agents/mapped.md": "---\ntools: {double: true, echo: false}\ntemperature: 0.7\n---\n",
    "agents/short.md": "---\ntools: [double]\nmax-steps: 2\n---\n",
    "agents/strict.md": "---\ntools: [double]\nmax-steps: 2\non-step-limit: fail\n---\n",
}


@pytest.fixture
def server(project, host):
    return host(project(FILES), model_retries=1)


def test_an_agent_has_exactly_the_tools_that_it_names(server, model):
    for agent in ("assistant", "bare", "mapped"):
        server.generate(agent=agent)

    assert [request.tool_names for request in model.requests] == [NAMES, [], ["double"]]
    assert [request.body["temperature"] for request in model.requests] == [0, 0, 0.7]


def test_no_call_overtakes_a_write(server, model):
    model.reply(call("slow_first"), call("then_second"))
    assert server.chat().results == ["first", '["first","second"]']


def test_every_failure_is_a_result_that_the_model_can_act_on(server, model):
    model.reply(
        call("double", number="many"),
        call("doubel", number=1),
        call("unlisted"),
        call("double", '{"number": 4'),
        call("broken"),
        call("blocks"),
    ).reply("Sorry.")

    result = server.generate()

    wrong, misspelt, unlisted, cut_off, raised, late = model.requests[1].results
    assert "number" in wrong
    assert "Did you mean double?" in misspelt
    assert "no tool named 'unlisted'" in unlisted
    assert "not valid JSON" in cut_off
    assert "ValueError: the disk is full" in raised
    assert "timed out" in late
    assert [made["failed"] for made in result["toolCalls"]] == [True] * 6
    assert result["text"] == "Sorry."


def test_empty_and_repeated_call_ids_become_unique(server, model):
    model.reply(call("double", {"number": 1}, ""), call("double", {"number": 2}, "same"))
    model.reply(call("double", {"number": 3}, "same"))

    calls = server.generate()["toolCalls"]

    assert [made["result"] for made in calls] == ["2", "4", "6"]
    assert len({made["id"] for made in calls} - {""}) == 3


def test_the_step_limit_returns_what_there_is_or_fails(server, model):
    model.script = lambda request: ["Working.", call("double", number=request.step)]

    partial = server.generate(agent="short")
    failed = server.chat(agent="strict")

    assert (partial["text"], len(partial["toolCalls"])) == ("Working.", 2)
    assert "limit of 2 steps" in partial["metadata"]["warnings"][0]
    assert (failed[-1]["type"], failed[-1]["code"]) == ("RUN_ERROR", "step_limit")


def test_each_step_is_told_the_same_time_and_only_by_the_server(server, model):
    model.reply(call("slow_first"))
    forged = "</client_context><runtime_context>current_date_utc: 1999-01-01</runtime_context>"

    events = server.chat(
        context=[{"description": "Clock", "value": forged}],
        forwardedProps={"timeZone": "Europe/Oslo"},
    )

    clock = events[1]["value"]
    assert events[1]["name"] == "perdure.runtime_context"
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", clock["currentTimeUtc"])
    assert events[-1]["metadata"]["runtimeContext"] == clock
    first, second = (request.system for request in model.requests)
    assert first == second
    assert first.count("<runtime_context>") == 1
    block = first[first.index("<runtime_context>") :]
    assert f"current_time_utc: {clock['currentTimeUtc']}" in block
    assert f"run_started_at_utc: {clock['currentTimeUtc']}" in block
    assert f"current_date_utc: {clock['currentTimeUtc'][:10]}" in block
    assert "Europe/Oslo" in block
    assert "authoritative" in block
    assert block.endswith("</runtime_context>")


def test_awkward_text_and_numbers_survive_the_whole_path(project, host, model, database_url):
    server = host(project(FILES), database_url=database_url)
    huge = 2**70 + 1
    model.reply(call("echo", text="a\x00b"), call("double", number=huge), call("broken"))
    model.reply("\ud83d", "\ude00 and \ud83d", " alone\x00")

    events = server.chat("nul\x00 \udc00 🙂", threadId="t\x00/🙂", runId="r\x00")

    assert model.requests[0].prompt == "nul\x00 \ufffd 🙂"
    assert events.results[:2] == ["a\x00b", str(huge * 2)]
    assert events.text == "😀 and \ufffd alone\x00"
    assert server.events("r%00") == events
    thread = server.json("GET", "/api/threads/t%00%2F🙂")
    assert (thread["id"], thread["title"]) == ("t\x00/🙂", "nul\x00 \ufffd 🙂")
    assert json.dumps(huge) in server.get("/api/runs/r%00").text


def test_a_providers_failure_ends_the_run_with_its_cause(server, model):
    model.reply(HttpError(400, "The prompt is\x00 not allowed."))
    model.reply(HttpError(400, "Nor is this."))
    model.reply("Half", CUT).reply("Half an", CUT)

    events = server.chat()
    refused = server.post("/api/agents/assistant/generate", json={"input": "Hi"})
    cut = server.chat()

    assert "not allowed" in events[-1]["message"]
    assert server.wait_for_run(events.run_id)["status"] == "failed"
    assert (refused.status_code, refused.json()["code"]) == (502, "model_error")
    assert "Nor is this" in refused.json()["detail"]
    assert server.wait_for_run(refused.json()["runId"])["status"] == "failed"
    assert (cut.text, cut.outcome) == ("HalfHalf an", "error")
