"""Delegates that run at the same time share their caller's limits."""

import pytest

from tests.features.usage.priced import FILES
from tests.support import call, usage


@pytest.fixture
def run_with(project, host, model, database_url):
    """Four delegates that would ping for ever."""

    def script(request):
        if request.prompt != "Hello":
            return [call("ping"), usage(10, min(5, request.body.get("max_tokens", 5)))]
        return "Done." if request.step else [call("agent_clerk", input=n) for n in "abcd"]

    def run(limits):
        boss = f"---\ndelegates: [clerk]\nlimits: {limits}\n---\nShare it out."
        model.script = script
        folder = project(FILES | {"agents/assistant.md": boss})
        server = host(folder, database_url=database_url)
        return server.chat()

    return run


def test_cost(run_with, model):
    ending = run_with("{cost-usd: 0.13}")[-1]["metadata"]
    assert (ending["stopReason"], len(model.requests)) == ("max_cost_usd", 7)
    assert ending["costUsd"] == pytest.approx(0.14)


def test_output(run_with):
    ending = run_with("{output-tokens: 33}")[-1]
    assert ending["metadata"]["stopReason"] == "max_output_tokens"
    assert ending["usage"][0]["outputTokens"] == 33


def test_tool_calls(run_with):
    events = run_with("{tool-calls: 10}")
    assert events.results.count("pong") == 10 - 4
    assert sum("max_tool_calls" in result for result in events.results) == 4
