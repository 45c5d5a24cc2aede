"""What a task's first agent did, or may have done, binds the next."""

import pytest

from tests.consent.crew import crew  # noqa: F401
from tests.features.tasks.test_tasks import create, move, reaches
from tests.support import call


@pytest.mark.parametrize(("tool", "warned"), [("wire", "may or may not"), ("pay", "already run")])
def test_another_agent_asks_before_it_repeats_a_write(crew, host, model, tool, warned):  # noqa: F811
    model.script = lambda request: "I give up." if request.step else call(tool, to="ann")
    server = host(crew.folder)
    if tool == "wire":
        crew.hold("ann")
    stuck = reaches(server, create(server, "Pay Ann"), "stuck")

    assert move(server, stuck, "unblock", agent="clerk").is_success

    (asked,) = server.wait_for(lambda: server.json("GET", "/api/approvals")["items"])
    assert warned in asked["message"]
    assert crew.counts == {f"{tool} ann": 1}
