"""Memories across a stop, an upgrade and a replay, beside schedules, and switched off."""

import shutil

import pytest

from tests.formats.test_released import RELEASES, restore
from tests.formats.write import SETTINGS
from tests.replay.test_replay import changes, export
from tests.support import ROOT, call, wait_for
from tests.support.stopping import LostResults

REMEMBERING = "---\nremember: true\n---\nWork."


def items(client, path):
    return client.json("GET", path)["items"]


@pytest.mark.uses("tasks")
def test_the_example_secretary_learns_keeps_a_schedule_and_takes_a_task(project, host, model):
    folder = project({})
    for part in ("agents", "skills", "tools", "kb"):
        shutil.copytree(ROOT / part, folder / part)
    server = host(folder)
    model.reply(
        call("remember", kind="lesson", text="Put decisions first."),
        call("create_automation", input="Ask for the minutes.", cron="0 9 1 1 *"),
    )
    assert [c["failed"] for c in server.generate(agent="secretary")["toolCalls"]] == [False, False]
    assert [each["agent"] for each in items(server, "/api/automations")] == ["secretary"]

    model.reply(call("submit_task", result="The minutes."))
    server.json("POST", "/api/tasks", {"title": "Write up Monday", "agent": "secretary"})
    wait_for(lambda: items(server, "/api/tasks?status=done"))
    assert "Put decisions first." in model.requests[2].system


def test_a_call_that_took_effect_just_before_a_stop_is_answered_truly_and_not_doubled(
    project, host, model
):
    lost = LostResults(project({f"agents/{name}.md": REMEMBERING for name in ("adder", "remover")}))
    server = host(lost.folder, wrap=lost.wrap, shutdown_grace_seconds=0)
    memory = server.json("POST", "/api/agents/remover/memories", {"kind": "fact", "text": "Old."})
    asked = {"remember": {"kind": "fact", "text": "New."}, "forget": {"id": memory["id"]}}
    model.script = lambda r: "OK" if r.step else call(r.prompt, asked[r.prompt])
    server.submit("remember", "adder")
    server.submit("forget", "remover")

    assert lost.results_after_a_restart(server, 2) == lost.results
    assert len(items(server, "/api/agents/adder/memories")) == 1
    assert items(server, "/api/agents/remover/memories") == []


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
@pytest.mark.empty_database
def test_a_released_databases_memories_are_found(release, database_url, project, host, request):
    key = restore(release, database_url, request)
    folder = project({"agents/assistant.md": REMEMBERING})
    ann = host(folder, database_url=database_url, **SETTINGS).as_user(key)

    found = items(ann, "/api/agents/assistant/memories?query=tea")

    assert [memory["text"] for memory in found] == ["Ann likes tea."]


def test_a_run_with_memories_replays_as_it_was(project, host, model):
    server = host(folder := project({"agents/assistant.md": REMEMBERING}))
    fact = {"kind": "fact", "text": "Say hello in Welsh."}
    server.json("POST", "/api/agents/assistant/memories", fact)
    model.reply(call("recall", query="hello"))

    export(folder, server.chat().run_id)

    assert "Welsh" in model.last.system
    assert changes(folder) == []


def test_switched_off_its_data_stays_and_is_not_used(project, host, model, database_url):
    folder = project({"agents/assistant.md": "---\nremember: true\n---\nHi."})
    server = host(folder, database_url=database_url)
    model.reply(call("remember", kind="fact", text="Likes tea."))
    server.chat()
    server.json("POST", "/api/agents", {"id": "poet", "definition": "Rhyme."})
    server.json(
        "POST", "/api/agents", {"id": "keen", "definition": "---\nremember: true\n---\nHi."}
    )
    memories = server.json("GET", "/api/agents/assistant/memories")["items"]
    assert [memory["text"] for memory in memories] == ["Likes tea."]
    server.stop()

    server = host(folder, database_url=database_url, disabled_features=["memories"])
    assert server.post("/api/agents/assistant/generate", json={"input": "Hi"}).status_code == 404
    refusal = server.post("/api/agents/keen/generate", json={"input": "Hi"}).json()
    assert refusal["code"] == "feature_disabled"
    assert "disabled_features" in refusal["detail"]
    assert server.post("/api/agents/poet/generate", json={"input": "Hi"}).is_success
    server.stop()

    server = host(folder, database_url=database_url, disabled_features=["stored_agents"])
    assert [agent["id"] for agent in server.json("GET", "/api/agents")["items"]] == ["assistant"]
    assert server.post("/api/agents/poet/generate", json={"input": "Hi"}).status_code == 404
    server.stop()

    server = host(folder, database_url=database_url)
    assert server.json("GET", "/api/agents/assistant/memories")["items"] == memories
    assert server.json("GET", "/api/agents/poet")["definition"] == "Rhyme."
