"""A thread that is pinned to a version of a Markdown agent."""

import json

import pytest

from tests.support import call

TOOLS = "from perdure import tool\n" + "".join(
    f'@tool\ndef {name}() -> str:\n    "Do it."\n    return "{name} done"\n'
    for name in ("look", "pay", "wipe")
)
OLD = "---\ntools: [look, pay, wipe, spawn_agent]\npermissions: {mode: yolo}\n---\nBe terse."
NEW = "---\ndenied-tools: [wipe]\npermissions: {allow: [look, spawn_agent]}\n---\nBe chatty."


def test_it_keeps_its_version_under_todays_restrictions(project, host, model, database_url):
    folder = project({"agents/assistant.md": OLD, "tools/all.py": TOOLS})
    alice = host(folder, users=True, database_url=database_url)
    old = alice.json("GET", "/api/agents/assistant")["version"]
    alice.chat(threadId="kept")
    alice.stop()
    (folder / "agents/assistant.md").write_text(NEW)
    alice.start().chat(threadId="fresh")
    versions = alice.json("GET", "/api/agents/assistant/versions")["items"]
    assert [each["version"] == old for each in versions] == [False, True]
    assert alice.put("/api/threads/fresh/pin", json={"version": old}).status_code == 403
    assert alice.put("/api/threads/kept/pin", json={"version": "1"}).status_code == 404
    alice.json("PUT", "/api/threads/kept/pin", {"version": old})
    assert alice.json("GET", "/api/threads/kept")["pinnedVersion"] == old

    model.reply(call("pay"))
    asked = alice.chat(threadId="kept")
    assert "Be terse." in model.last.system
    assert model.last.tool_names == ["look", "pay", "spawn_agent"]
    assert alice.json("GET", f"/api/runs/{asked.run_id}")["version"] == old
    approval = f"/api/approvals/{asked.interrupts[0]['id']}"
    resumed = alice.json("POST", approval, {"approved": True})
    assert alice.events(resumed["runId"]).results == ["pay done"]
    model.reply(call("spawn_agent", input="Look."))
    alice.chat(threadId="kept")
    assert model.requests[-2].tool_names == ["look", "pay"]

    fork = alice.json("POST", "/api/threads/kept/fork", {})["id"]
    alice.json("DELETE", "/api/threads/kept/pin")
    for thread_id, words in ((fork, "Be terse."), ("kept", "Be chatty.")):
        alice.chat(threadId=thread_id)
        assert words in model.last.system


@pytest.mark.uses("context_files")
def test_it_searches_no_folder_that_the_agent_has_lost(project, host, model):
    files = {f"{name}/a.txt": "Tea." for name in ("kb", "kb/public", "hr", "faq", "new")}
    folder = project(files | {"agents/assistant.md": "---\nknowledge: [kb, hr, faq]\n---\nHelp."})
    server = host(folder)
    old = server.json("GET", "/api/agents/assistant")["version"]
    server.chat(threadId="kept")
    server.json("PUT", "/api/threads/kept/pin", {"version": old})
    server.stop()
    (folder / "agents/assistant.md").write_text("---\nknowledge: [kb/public, faq, new]\n---\nHi.")
    model.reply(call("search_knowledge", query="tea"))
    [result] = server.start().chat(threadId="kept").results
    found = {each["source"] for each in json.loads(result)["passages"]}
    assert found == {"kb/public/a.txt", "faq/a.txt"}
