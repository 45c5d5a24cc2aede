import asyncio

import pytest

from perdure import Agent, RunFailed
from tests.support import CUT, Hold, HttpError, call, usage, wait_for

SETTINGS = '[models."scripted/paid"]\nprices = { input = 1000, output = 2000 }\n'


@pytest.fixture(autouse=True)
def _here(project, monkeypatch):
    helpers = {"agents/free.md": "Help.", "agents/paid.md": "---\nmodel: scripted/paid\n---\nHelp."}
    monkeypatch.chdir(project({"perdure.toml": SETTINGS, **helpers}))


def ping() -> str:
    """Ping."""
    return "pong"


async def test_calls_over_the_limit_do_not_run_and_the_thread_goes_on(model):
    agent = Agent(tools=[ping], limits={"tool-calls": 2})
    model.reply(call("ping")).reply(call("ping"), call("ping"))

    result = await agent.generate("Go")

    assert [made.failed for made in result.tool_calls] == [False, False, True]
    assert (result.metadata["stopReason"], len(model.requests)) == ("max_tool_calls", 2)
    assert result.metadata["warnings"] == ["The run reached its limit on tool-calls (2)."]

    model.reply(call("ping"), call("ping")).reply("Done.")
    again = await agent.generate("Go on", thread_id=result.thread_id)
    assert (again.text, "stopReason" in again.metadata) == ("Done.", False)


async def test_cost_is_reported_and_ends_the_run_at_its_limit(model):
    model.script = lambda request: [call("ping"), usage(100, 50)]

    result = await Agent(tools=[ping], model="scripted/paid", limits={"cost-usd": 0.5}).generate(
        "Go"
    )

    assert (result.metadata["stopReason"], len(model.requests)) == ("max_cost_usd", 3)
    assert (result.usage.total_tokens, result.usage.cost_usd) == (450, pytest.approx(0.6))


async def test_an_answer_that_breaks_off_is_not_redone_past_the_limit(model):
    model.reply("word " * 300, CUT)
    result = await Agent(model="scripted/paid", limits={"cost-usd": 0.5}).generate("Go")
    assert (result.metadata["stopReason"], len(model.requests)) == ("max_cost_usd", 1)


async def test_a_cost_limit_needs_a_price(model):
    with pytest.raises(RunFailed, match="price of scripted/test is not known"):
        await Agent(limits={"cost-usd": 1}).generate("Go")
    assert not model.requests


async def test_each_request_may_write_only_what_is_left(model):
    model.reply(call("ping"), usage(1, 70)).reply("It was cut", usage(1, 30))

    result = await Agent(tools=[ping], limits={"output-tokens": 100}).generate("Go")

    assert [request.body["max_tokens"] for request in model.requests] == [100, 30]
    assert (result.text, result.metadata["stopReason"]) == ("It was cut", "max_output_tokens")


async def test_a_budget_may_be_more_than_the_model_writes_at_once(model):
    model.reply(
        HttpError(400, "max_tokens is too large: 900000. This model supports at most 16384")
    )

    assert (await Agent(limits={"output-tokens": 900_000}).generate("Go")).text == "OK"
    assert (await Agent(limits={"output-tokens": 50}).generate("Go")).text == "OK"
    assert [request.body.get("max_tokens") for request in model.requests] == [900_000, None, 50]


async def test_a_model_that_reports_no_usage_is_held_to_an_estimate(model):
    model.script = lambda request: ["Word " * 20, call("ping"), usage(0, 0)]
    result = await Agent(tools=[ping], limits={"output-tokens": 50}).generate("Go")
    assert (result.metadata["stopReason"], len(model.requests)) == ("max_output_tokens", 2)


async def test_time_runs_out_in_the_middle_of_an_answer(model):
    await Agent().generate("Warm up")
    model.reply("So far", Hold())

    result = await Agent(limits={"seconds": 1}).generate("Go")

    assert (result.text, result.metadata["stopReason"]) == ("So far", "max_seconds")
    wait_for(lambda: model.aborted)


async def test_a_limit_can_fail_the_run(model):
    model.reply(call("ping"))
    with pytest.raises(RunFailed) as failed:
        await Agent(tools=[ping], limits={"tool-calls": 0}, on_step_limit="fail").generate("Go")
    assert failed.value.code == "tool_calls_limit"


async def test_what_delegates_spend_counts(model):
    agent = Agent(delegates=["paid", "free"], model="scripted/paid", limits={"cost-usd": 0.5})
    model.reply(call("agent_paid", input="Help"), usage(100, 0)).reply("Done", usage(500, 0))

    result = await agent.generate("Go")

    assert result.metadata["stopReason"] == "max_cost_usd"
    assert (result.usage.total_tokens, result.usage.cost_usd) == (600, pytest.approx(0.6))
    model.reply(call("agent_free", input="Help"))
    with pytest.raises(RunFailed, match="price of scripted/test is not known"):
        await agent.generate("Go")


async def test_a_delegate_stops_when_its_callers_time_runs_out(model):
    model.reply(call("agent_free", input="Help"))
    await Agent(delegates=["free"]).generate("Warm up")
    model.reply(call("agent_free", input="Help")).reply("So far", Hold())

    agent = Agent(delegates=["free"], limits={"seconds": 2})
    events = [event async for event in agent.stream("Go")]

    assert events[-1].metadata["stopReason"] == "max_seconds"
    await asyncio.to_thread(wait_for, lambda: model.aborted)


def test_a_summary_counts_against_the_limit_on_output(project, host, model):
    keys = "limits: {output-tokens: 1000}\nmemory: {type: summary, max-messages: 2}"
    server = host(project({"agents/assistant.md": f"---\n{keys}\n---\nHelp."}))
    server.chat(threadId="t")
    model.reply("A summary.", usage(10, 70))

    server.chat("More", threadId="t")

    assert [asked.body["max_tokens"] for asked in model.requests] == [1000, 1000, 930]
