import json

import pytest

from tests.support import call
from tests.support.shop import Shop


@pytest.fixture
def shop():
    with Shop() as shop:
        yield shop


@pytest.fixture
def depot():
    with Shop("depot", legacy=True) as depot:
        yield depot


@pytest.fixture
def agents(project):
    """A project from each agent's frontmatter."""

    def write(files=None, **definitions):
        texts = {
            f"agents/{name}.md": f"---\n{json.dumps(keys)}\n---\nBe brief.\n"
            for name, keys in definitions.items()
        }
        return project(texts | (files or {}))

    return write


@pytest.fixture
def use(model):
    """A run in which the model calls one tool. Returns the result that the model then sees."""

    def run(server, tool, agent="assistant", /, **arguments):
        model.reply(call(tool, arguments))
        assert server.chat(agent=agent).outcome == "success"
        return model.last.results[-1]

    return run
