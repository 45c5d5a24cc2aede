"""Tasks and automations of a stored agent that is taken away."""

import pytest

from tests.support import call, wait_for

POET = "/api/agents/poet"


def give_bob_the_poet(team, definition):
    team.ann.post("/api/agents", json={"id": "poet", "definition": definition})
    team.ann.json("PUT", POET, {"definition": definition})
    team.ann.json("PUT", f"{POET}/access/bob", {"level": "use"})


def needs(client):
    return [item["kind"] for item in client.json("GET", "/api/needs-you")["items"]]


@pytest.mark.uses("tasks")
@pytest.mark.parametrize("removed", [f"{POET}/access/bob", POET])
def test_a_task_does_not_wait_for_an_approval_that_can_no_longer_be_given(team, removed):
    give_bob_the_poet(team, "---\ntools: [pay]\n---\nOne.")
    team.model.reply(call("pay", amount=1)).reply(call("pay", amount=2))
    team.ann.chat(agent="poet")
    task = team.bob.json("POST", "/api/tasks", {"title": "Pay", "agent": "poet"})["id"]
    wait_for(lambda: needs(team.bob) == ["approval"])

    team.ann.json("DELETE", removed)

    wait_for(lambda: needs(team.bob) == ["stuck"])
    assert needs(team.ann) == ([] if removed == POET else ["approval"])
    give_bob_the_poet(team, "Two.")
    team.model.reply(call("submit_task", result="Done."))
    team.bob.json("POST", f"/api/tasks/{task}/unblock")
    wait_for(lambda: team.bob.json("GET", f"/api/tasks/{task}")["status"] == "done")
    assert team.model.last.system.startswith("Two.")
