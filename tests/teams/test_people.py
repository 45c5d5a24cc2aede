"""Shared threads, overlays, switches, projects, isolation and the audit log."""

import re
from concurrent.futures import ThreadPoolExecutor

import sqlalchemy as sa

from tests.support import Hold, call, user_message

OVERLAYS = "/api/agents/assistant/overlays"
GENERATE = "/api/agents/assistant/generate"
MORE_FILES = {"agents/searcher.md": "---\ntools: true\n---\nSearch."}


def share(client, user, level):
    return client.put(f"/api/threads/t/access/{user}", json={"level": level})


def listed(client, what, field="id"):
    return [item[field] for item in client.json("GET", f"/api/{what}")["items"]]


def test_a_viewer_reads_a_thread_and_changes_nothing(team):
    team.model.reply(call("pay", amount=5))
    asked = team.ann.chat(threadId="t")
    approval = f"/api/approvals/{asked.interrupts[0]['id']}"
    share(team.ann, "bob", "view")
    bob = team.bob

    assert (listed(bob, "threads"), listed(bob, "runs")) == (["t"], [asked.run_id])
    assert listed(team.cy, "threads") == listed(bob, "approvals") == []
    assert bob.events(asked.run_id) == asked
    assert bob.json("GET", "/api/threads/t")["level"] == "view"
    refused = [
        bob.post(GENERATE, json={"input": "Hi", "threadId": "t"}),
        bob.post(approval, json={"approved": True}),
        share(bob, "bob", "contribute"),
    ]
    assert [answer.status_code for answer in refused] == [403] * 3
    assert len(team.model.requests) == 1


def test_a_contributor_acts_as_themselves_and_neither_shares_nor_deletes(team):
    team.model.reply(call("pay", amount=5)).reply("Paid.").reply(call("whoami"))
    asked = team.ann.chat(threadId="t")
    share(team.root, "bob", "contribute")

    assert team.ann.resume(asked, {"approved": True}).results == ["ann paid 5"]
    assert team.bob.chat(threadId="t").results == [f"bob@{team.tenant}"]
    assert listed(team.ann, "runs", "user") == ["bob", "ann", "ann"]
    assert team.bob.json("GET", "/api/threads/t")["level"] == "contribute"
    assert share(team.bob, "cy", "view").status_code == 403
    assert team.bob.delete("/api/threads/t").status_code == 403
    assert share(team.root, "ann", "view").status_code == 422


def test_revoking_a_thread_stops_that_persons_run_and_hides_it(team):
    team.ann.generate(threadId="t")
    share(team.ann, "bob", "contribute")
    team.model.reply(hold := Hold())
    run = team.bob.submit(threadId="t")["runId"]
    hold.wait()

    team.ann.json("DELETE", "/api/threads/t/access/bob")

    assert team.ann.wait_for_run(run)["status"] == "cancelled"
    assert team.bob.get(f"/api/runs/{run}").status_code == 404
    assert listed(team.bob, "threads") == listed(team.ann, "threads/t/access") == []


def test_revoking_a_thread_ends_the_streams_that_are_open_on_it(team):
    team.model.reply("Before. ", hold := Hold(), "After.")
    live = team.ann.open(threadId="t", runId="r")
    live.until("TEXT_MESSAGE_CONTENT")
    share(team.ann, "bob", "contribute")
    watching = [team.bob.follow(f"/api/{what}/events") for what in ("threads/t", "runs/r")]
    watching.append(team.bob.open(None, threadId="t", runId="r"))
    for stream in watching:
        stream.until("TEXT_MESSAGE_CONTENT")

    team.ann.json("DELETE", "/api/threads/t/access/bob")
    hold.release()

    assert live.finish().text == "Before. After."
    for events in (stream.finish() for stream in watching):
        assert (events.text, events[-1]["code"]) == ("Before. ", "thread_not_found")


def test_sharing_a_thread_does_not_share_its_agent_or_reach_another_tenant(team):
    team.bob.json("POST", "/api/agents", {"id": "poet", "definition": "Rhyme."})
    team.bob.generate(agent="poet", threadId="t")
    share(team.bob, "ann", "contribute")

    assert team.ann.post("/api/threads/t/inbox", json={"input": "Hi"}).status_code == 404
    assert team.ann.as_user("ann@elsewhere").get("/api/threads/t").status_code == 404


def test_overlays_follow_the_agents_instructions_for_those_they_belong_to(team):
    def prompt(client, agent="assistant"):
        client.generate(agent=agent)
        return [line for line in team.model.last.system.split("\n") if line.startswith("Be ")]

    team.ann.json("PUT", f"{OVERLAYS}/user", {"instructions": "Be old."})
    team.ann.json("PUT", f"{OVERLAYS}/user", {"instructions": "Be merry."})
    team.root.json("PUT", f"{OVERLAYS}/tenant", {"instructions": "Be formal."})

    assert prompt(team.ann) == ["Be brief.", "Be formal.", "Be merry."]
    assert prompt(team.bob) == ["Be brief.", "Be formal."]
    assert (prompt(team.outsider), prompt(team.ann, "banker")) == (["Be brief."], [])
    assert team.bob.json("GET", f"{OVERLAYS}/user") == {"instructions": ""}
    assert team.bob.json("GET", f"{OVERLAYS}/tenant") == {"instructions": "Be formal."}
    assert team.bob.delete(f"{OVERLAYS}/tenant").status_code == 403
    assert team.bob.put(f"{OVERLAYS}/user", json={"instructions": "x" * 20_001}).status_code == 413
    team.root.json("DELETE", f"{OVERLAYS}/tenant")
    assert prompt(team.ann) == ["Be brief.", "Be merry."]


def test_a_tool_that_is_switched_off_is_not_offered_found_or_called(team):
    def offered(client):
        client.generate()
        return {"weather", "whoami", "pay"} & set(team.model.last.tool_names)

    off = {"tools": ["whoami", "wire"], "categories": ["outdoors"]}
    team.ann.json("PUT", "/api/me/disabled-tools", off)

    assert team.ann.json("GET", "/api/me/disabled-tools") == off
    assert (offered(team.ann), offered(team.bob)) == ({"pay"}, {"weather", "whoami", "pay"})
    team.model.reply(call("tool_search", query="weather in a city"), call("whoami"))
    found, called = team.ann.chat(agent="searcher").results
    assert "The weather" not in found
    assert "no tool named 'whoami'" in called
    team.model.reply(call("banker--wire"))
    assert "no tool named" in team.ann.chat(agent="banker").results[0]
    team.ann.json("PUT", "/api/me/disabled-tools", {})
    assert len(offered(team.ann)) == 3


def test_a_file_agents_run_makes_no_query_for_what_it_does_not_use(team):
    statements = []

    def note(connection, cursor, statement, *_):
        statements.append(statement)

    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    try:
        team.ann.generate()
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", note)

    on_the_table = [s for s in statements if re.search(r"(?<!has_)preferences", s)]
    assert [s.split()[:3] for s in on_the_table] == [["INSERT", "INTO", "runs"]]
    assert not [s for s in statements if "stored_agents" in s]


def test_a_project_outside_the_agents_is_refused_with_what_to_do(team):
    refused = team.ann.post("/api/agents/banker/generate", json={"input": "Hi", "project": "west"})

    assert (refused.status_code, refused.json()["code"]) == (403, "project_not_allowed")
    assert "Choose one of its projects (north, south)" in refused.json()["detail"]
    assert team.model.requests == listed(team.ann, "threads") == []
    assert team.ann.generate(agent="banker", project="north")["text"] == "OK"
    assert team.ann.generate(project="west")["text"] == "OK"


def test_anothers_thread_or_run_id_is_a_404_and_free_in_another_tenant(team):
    team.ann.chat("Mine", threadId="t", runId="r")

    for ids in (("t", "r"), ("t", "new"), ("new", "r")):
        body = dict(zip(("threadId", "runId"), ids, strict=True))
        streamed = {**body, "messages": [user_message("Hi")]}
        assert team.bob.post("/api/agents/assistant/ag-ui", json=streamed).status_code == 404
        for route in ("generate", "runs"):
            answer = team.bob.post(f"/api/agents/assistant/{route}", json={"input": "Hi", **body})
            assert answer.status_code == 404

    assert len(team.model.requests) == 1
    assert (listed(team.root, "threads"), listed(team.root, "runs")) == (["t"], ["r"])
    assert team.outsider.chat("Theirs", threadId="t", runId="r").outcome == "success"
    assert team.model.last.texts("user") == ["Theirs"]
    assert listed(team.ann, "threads/t/messages", "content") == ["Mine", "OK"]


def test_two_threads_keep_their_own_message_of_one_id(team):
    for name in ("a", "b"):
        team.ann.chat(threadId=name, messages=[user_message(f"In {name}", "same")])

    kept = [listed(team.ann, f"threads/{name}/messages", "content")[0] for name in ("a", "b")]
    assert kept == ["In a", "In b"]


def test_runs_of_one_agent_at_once_each_carry_their_own_user(team):
    holds = [Hold(), Hold()]
    for hold in holds:
        team.model.reply(hold, call("whoami"))

    with ThreadPoolExecutor(2) as pool:
        running = [pool.submit(client.chat) for client in (team.ann, team.bob)]
        for act in (Hold.wait, Hold.release):
            list(map(act, holds))

    results = [run.result().results for run in running]
    assert results == [[f"ann@{team.tenant}"], [f"bob@{team.tenant}"]]


def test_the_audit_log_names_who_ran_approved_shared_and_changed_what(team):
    text = "---\ntools: [pay]\n---\nA private thought."
    team.ann.json("POST", "/api/agents", {"id": "poet", "definition": text})
    team.ann.json("PUT", "/api/agents/poet/access/bob", {"level": "edit"})
    team.bob.json("PUT", "/api/agents/poet", {"definition": text + "!"})
    team.model.reply(call("pay", amount=5))
    asked = team.ann.chat(agent="poet", threadId="t", runId="r1")
    share(team.ann, "bob", "contribute")
    team.root.resume(asked, {"approved": True}, agent="poet", runId="r2")
    team.root.json("DELETE", "/api/threads/t")
    skill = {"id": "rhyme", "definition": "---\ndescription: Rhyme.\n---\nA private thought."}
    assert team.ann.post("/api/skills", json=skill).status_code == 403
    team.root.json("POST", "/api/skills", skill)

    log = team.root.json("GET", "/api/audit")["items"][::-1]

    assert [(entry["user"], entry["action"], entry["target"]) for entry in log] == [
        ("ann", "agent.create", "poet"),
        ("ann", "agent.share", "poet"),
        ("bob", "agent.edit", "poet"),
        ("ann", "run.start", "r1"),
        ("ann", "thread.share", "t"),
        ("ann", "run.start", "r2"),
        ("root", "approval.approve", asked.interrupts[0]["id"]),
        ("root", "thread.delete", "t"),
        ("root", "skill.create", "rhyme"),
    ]
    assert log[1]["details"] == {"user": "bob", "level": "edit"}
    assert log[3]["details"] == {"agent": "poet", "version": "2", "threadId": "t"}
    assert log[6]["details"]["question"] == "Allow pay?"
    assert "private thought" not in str(log)
    assert listed(team.root, "audit?user=ann&action=run.start", "target") == ["r2", "r1"]
    assert (team.ann.get("/api/audit").status_code, listed(team.outsider, "audit")) == (403, [])
