"""Authority, sharing and versions, down through delegates."""

import pytest

from tests.support import call

pytestmark = pytest.mark.parametrize("deployment", ["postgres"], indirect=True)

MORE_FILES = {"agents/boss.md": "---\ndelegates: [assistant, banker]\n---\nDelegate."}


def store(client, agent, frontmatter, body="Hi."):
    text = f"---\n{frontmatter}\n---\n{body}"
    client.json("POST", "/api/agents", {"id": agent, "definition": text})


def test_a_delegates_thread_is_owned_and_shared_as_its_callers_is(team):
    team.ann.generate(agent="boss", threadId="t")
    team.ann.json("PUT", "/api/threads/t/access/bob", {"level": "contribute"})
    team.model.reply(call("agent_assistant", input="Pay")).reply(call("pay", amount=5))
    asked = team.bob.chat(agent="boss", threadId="t")

    assert "bob paid 5" in team.root.resume(asked, {"approved": True}, agent="boss").results

    inner = team.ann.json("GET", "/api/runs?agent=assistant")["items"]
    assert [run["user"] for run in inner] == ["bob", "bob"]
    path = f"/api/threads/{inner[0]['threadId']}/messages"
    assert team.bob.get(path).status_code == 200
    team.ann.json("DELETE", "/api/threads/t/access/bob")
    assert team.bob.get(path).status_code == 404


def test_a_shared_agent_does_not_lend_its_delegates(team):
    store(team.ann, "private", "name: Private", "A private prompt.")
    store(team.ann, "front", "delegates: [private]")
    team.ann.json("PUT", "/api/agents/front/access/bob", {"level": "use"})

    for client, reaches in ((team.bob, False), (team.ann, True)):
        team.model.reply(call("agent_private", input="Go"))
        client.chat(agent="front")
        assert any("A private prompt." in sent.system for sent in team.model.requests) == reaches


def test_a_persons_switches_and_project_bind_a_delegate(team):
    team.ann.json("PUT", "/api/me/disabled-tools", {"categories": ["outdoors"]})
    team.model.reply(call("agent_assistant", input="Go"))
    team.ann.generate(agent="boss")
    assert {"weather", "whoami"} & set(team.model.requests[1].tool_names) == {"whoami"}

    team.model.reply(call("agent_banker", input="Go"))
    (refused,) = team.ann.generate(agent="boss", project="west")["toolCalls"]
    assert refused["failed"]
    assert "does not work on 'west'" in refused["result"]


def test_an_approval_for_the_thread_does_not_pass_to_another_agent_of_the_same_version(team):
    store(team.ann, "inner", "tools: [pay]")
    store(team.ann, "outer", "tools: [pay]\ndelegates: [inner]")
    team.model.reply(call("pay", amount=1))
    team.model.reply(call("agent_inner", input="Go")).reply(call("pay", amount=2))
    asked = team.ann.chat(agent="outer")

    events = team.ann.resume(asked, {"approved": True, "scope": "thread"}, agent="outer")

    assert (events.results, events.outcome) == (["ann paid 1"], "interrupt")


def test_a_helper_runs_the_version_to_which_its_caller_is_pinned(team):
    store(team.ann, "poet", "tools: [spawn_agent, weather]")
    team.ann.generate(agent="poet", threadId="t")
    team.ann.json("PUT", "/api/threads/t/pin", {"version": 1})
    team.ann.json("PUT", "/api/agents/poet", {"definition": "Two."})
    team.model.reply(call("spawn_agent", input="Go"))

    team.ann.generate(agent="poet", threadId="t")

    assert [run["version"] for run in team.ann.json("GET", "/api/runs")["items"]] == ["1"] * 3
