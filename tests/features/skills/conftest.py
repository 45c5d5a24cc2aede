import json

import pytest


@pytest.fixture
def step(model):
    """Make these calls in one step, and return their results."""

    def step(server, *calls, **options):
        model.reply(*calls).reply("Done.")
        events = server.chat(**options)
        assert events.outcome == "success", events[-1]
        return [json.loads(text) if text[0] == "{" else text for text in events.results]

    return step
