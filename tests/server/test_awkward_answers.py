"""Values that are valid to store also pass through the response models."""

import json

from tests.support import call

AGENT = """---
metadata: {since: 2024-05-06, big: 18446744073709551616}
tools: [echo]
---
"""
TOOL = '''
from perdure import tool

@tool(effect="read")
def echo(value: object = None) -> str:
    """Give it back."""
    return "\\ud800"
'''


def test_lone_surrogates_huge_numbers_and_deep_nesting_are_answered(project, host, model):
    server = host(project({"agents/assistant.md": AGENT, "tools/echo.py": TOOL}))
    value = json.loads("[" * 60 + str(2**64) + "]" * 60)
    model.reply(call("echo", value=value))

    [listed] = server.json("GET", "/api/agents")["items"]
    generated = server.json("POST", "/api/agents/assistant/generate", {"input": "Hi"})

    assert listed["metadata"] == {"since": "2024-05-06", "big": 2**64}
    [made] = generated["toolCalls"]
    assert (made["arguments"], made["result"]) == ({"value": value}, "\ufffd")
    assert server.json("GET", f"/api/runs/{generated['runId']}")["toolCalls"] == [made]
