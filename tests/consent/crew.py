"""A bank whose agent has delegates, a delegate's delegate and helpers."""

import pytest

from tests.support import call
from tests.support.bank import FILES, Bank, agent

AGENTS = {
    "agents/assistant.md": agent("delegates: [clerk, boss]").replace("lend]", "lend, spawn_agent]"),
    "agents/boss.md": agent("delegates: [clerk]"),
    "agents/clerk.md": agent(),
}
HANDING_OVER = {"clerk:": "agent_clerk", "boss:": "agent_boss", "helper:": "spawn_agent"}


def as_call(words):
    name, rest = words.split(" ", 1)
    if name in HANDING_OVER:
        return call(HANDING_OVER[name], input=rest.replace(", ", "; "))
    return call(name, to=rest)


@pytest.fixture
def crew(project, model):
    """As `bank`, with `boss:` and `helper:` too. `pay ann & pay bob` is one step."""

    def script(request):
        steps = request.prompt.split("; ")
        if request.step >= len(steps) or " " not in steps[request.step]:
            return "Done."
        return [as_call(words) for words in steps[request.step].split(" & ")]

    model.script = script
    return Bank(project(FILES | AGENTS))
