import json

import pytest

from tests.consent.crew import crew  # noqa: F401
from tests.support import call
from tests.support.bank import FILES, Bank, agent

AGENTS = {
    "agents/assistant.md": agent("delegates: [clerk]"),
    "agents/clerk.md": agent(),
    "agents/reckless.md": agent("permissions: {mode: yolo, allow: [wire, pay]}"),
}


@pytest.fixture
def bank(project, model):
    """A message such as `pay ann; clerk: wire bob` makes those calls, a step each."""

    def script(request):
        steps = request.prompt.split("; ")
        if request.step >= len(steps) or " " not in steps[request.step]:
            return "Done."
        name, rest = steps[request.step].split(" ", 1)
        if name == "clerk:":
            return call("agent_clerk", input=rest.replace(", ", "; "))
        return call(name, json.loads(rest) if rest[0] == "{" else {"to": rest})

    model.script = script
    return Bank(project(FILES | AGENTS))
