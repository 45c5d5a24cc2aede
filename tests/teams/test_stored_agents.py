from concurrent.futures import ThreadPoolExecutor

from perdure.features.stored_agents import store as agents
from tests.support import Hold, call

POET = "/api/agents/poet"


def create(client, definition="One.", agent="poet"):
    return client.json("POST", "/api/agents", {"id": agent, "definition": definition})


def edit(client, definition, **more):
    return client.put(POET, json={"definition": definition, **more})


def grant(client, user, level):
    return client.put(f"{POET}/access/{user}", json={"level": level})


def instructions_of_a_run(team, client, **body):
    client.generate(agent="poet", **body)
    return team.model.last.system.split("\n")[0]


def ids(client):
    return [agent["id"] for agent in client.json("GET", "/api/agents")["items"]]


def test_a_stored_agent_runs_from_the_text_of_an_agent_file(team):
    text = "\ufeff---\r\nname: Poet\r\ntools: weather\r\ncolour: red\r\n---\r\nRhyme\0."
    created = create(team.ann, text)
    team.model.reply(call("weather", city="Oslo")).reply("Snow, oh.")

    result = team.ann.generate(agent="poet")

    assert (created["id"], created["version"]) == ("poet", "1")
    assert [(w["line"], "colour" in w["message"]) for w in created["warnings"]] == [(4, True)]
    assert result["toolCalls"][0]["result"] == "Snow in Oslo"
    expected = {"name": "Poet", "stored": True, "level": "own", "creator": "ann", "version": "1"}
    expected |= {"tools": ["weather"], "skills": ["notes"], "definition": text}
    assert expected.items() <= team.ann.json("GET", POET).items()


def test_an_edit_applies_from_the_next_run_and_each_run_records_its_version(team):
    create(team.ann, "---\ntools: [weather]\n---\nOne.")
    team.model.reply(hold := Hold(), call("weather", city="Oslo"))
    live = team.ann.submit(agent="poet", threadId="t")
    hold.wait()
    queued = team.ann.submit(agent="poet", threadId="t")

    assert edit(team.ann, "Two.").json()["version"] == "2"
    hold.release()
    earlier = [team.ann.wait_for_run(run["runId"])["version"] for run in (live, queued)]
    later = team.ann.generate(agent="poet", threadId="t")

    assert [request.system[:4] for request in team.model.requests] == ["One."] * 3 + ["Two."]
    assert earlier == ["1", "1"]
    assert team.ann.json("GET", f"/api/runs/{later['runId']}")["version"] == "2"


def test_racing_edits_never_overwrite_each_other(team):
    create(team.ann)
    texts = [f"Edit {number}." for number in range(6)]

    with ThreadPoolExecutor(6) as pool:
        based = list(pool.map(lambda text: edit(team.ann, text + "!", baseVersion=1), texts))
        blind = list(pool.map(lambda text: edit(team.ann, text).json()["version"], texts))

    assert sorted(answer.status_code for answer in based) == [200] + [409] * 5
    assert sorted(blind) == list("345678")
    assert [team.ann.json("GET", f"{POET}/versions/{v}")["definition"] for v in blind] == texts


def test_old_versions_are_listed_read_and_restored(team):
    create(team.ann)
    grant(team.ann, "bob", "edit")
    edit(team.bob, "Two.")

    assert edit(team.bob, "Two.", baseVersion="1").json()["version"] == "2"  # Sent again.
    assert team.ann.json("POST", f"{POET}/versions/1/restore")["version"] == "3"

    assert instructions_of_a_run(team, team.ann) == "One."
    first = team.ann.json("GET", f"{POET}/versions?limit=2")
    rest = team.ann.json("GET", f"{POET}/versions?cursor={first['nextCursor']}")
    listed = [(v["version"], v["author"]) for v in first["items"] + rest["items"]]
    assert listed == [("3", "ann"), ("2", "bob"), ("1", "ann")]
    for missing in ("4", "0", "x", "9" * 30):
        assert team.ann.get(f"{POET}/versions/{missing}").json()["code"] == "version_not_found"


def test_a_thread_follows_the_latest_unless_it_is_pinned(team):
    ann = team.ann
    create(ann)
    ann.generate(agent="poet", threadId="t")
    ann.json("PUT", "/api/threads/t/pin", {"version": "1"})
    ann.json("POST", "/api/threads/t/fork", {"threadId": "fork"})
    edit(ann, "Two.")

    used = [instructions_of_a_run(team, ann, threadId=name) for name in ("t", "fork", "new")]
    assert used == ["One.", "One.", "Two."]
    assert ann.json("GET", "/api/threads/t")["pinnedVersion"] == "1"
    assert ann.put("/api/threads/t/pin", json={"version": 3}).status_code == 404
    ann.json("DELETE", "/api/threads/t/pin")
    assert instructions_of_a_run(team, ann, threadId="t") == "Two."


def test_use_runs_and_edit_changes_but_only_the_creator_or_an_admin_shares(team):
    create(team.ann)
    assert "poet" not in ids(team.bob) + ids(team.outsider)
    assert "poet" not in team.bob.get("/api/agents/other").text

    grant(team.ann, "bob", "use")
    seen = team.bob.json("GET", POET)
    assert (seen["level"], seen["instructions"], seen["definition"]) == ("use", None, None)
    assert "poet" in ids(team.bob)
    assert instructions_of_a_run(team, team.bob) == "One."
    assert edit(team.bob, "Two.").status_code == 403

    grant(team.root, "bob", "edit")
    assert edit(team.bob, "Two.").status_code == 200
    assert team.bob.json("GET", POET)["instructions"] == "Two."
    assert grant(team.bob, "cy", "use").status_code == team.bob.delete(POET).status_code == 403
    assert team.ann.json("GET", f"{POET}/access")["items"] == [{"user": "bob", "level": "edit"}]


def test_revoking_applies_at_once_even_to_a_live_run(team):
    create(team.ann)
    grant(team.ann, "bob", "use")
    team.model.reply(hold := Hold())
    live = team.bob.submit(agent="poet", threadId="t")
    hold.wait()

    team.ann.json("DELETE", f"{POET}/access/bob")

    assert team.bob.wait_for_run(live["runId"])["status"] == "cancelled"
    assert team.bob.post("/api/threads/t/inbox", json={"input": "More"}).status_code == 404
    assert team.bob.post(f"{POET}/generate", json={"input": "More"}).status_code == 404
    assert len(team.model.requests) == 1


def test_a_file_agent_is_usable_by_all_and_editable_by_none(team):
    path = "/api/agents/assistant"
    seen = team.bob.json("GET", path)
    run = team.bob.generate(threadId="t")

    assert (seen["stored"], seen["level"], seen["instructions"]) == (False, "use", None)
    assert team.root.json("GET", path)["instructions"] == "Be brief."
    assert team.bob.json("GET", f"/api/runs/{run['runId']}")["version"] == seen["version"]
    assert team.bob.json("GET", f"{path}/versions")["items"][0]["version"] == seen["version"]
    refused = [
        team.root.put(path, json={"definition": "Mine."}),
        team.root.delete(path),
        team.root.put(f"{path}/access/bob", json={"level": "edit"}),
    ]
    assert {answer.json()["code"] for answer in refused} == {"file_agent"}
    assert team.root.put("/api/threads/t/pin", json={"version": seen["version"]}).is_success


def test_an_id_never_passes_to_someone_else(team):
    def status(client, agent):
        return client.post("/api/agents", json={"id": agent, "definition": "Mine."}).status_code

    create(team.ann)
    grant(team.ann, "bob", "use")
    team.ann.generate(agent="poet", threadId="t")
    team.ann.json("PUT", "/api/threads/t/pin", {"version": 1})
    assert [status(team.bob, agent) for agent in ("poet", "assistant")] == [409] * 2
    assert [status(team.bob, agent) for agent in ("", "a/b", "..", "x" * 65)] == [422] * 4
    assert status(team.outsider, "poet") == 201

    team.ann.json("DELETE", POET)
    assert team.ann.get(POET).status_code == 404
    assert team.ann.json("GET", "/api/threads/t/messages")["items"]
    assert status(team.bob, "poet") == 409
    assert create(team.ann, "Again.")["version"] == "2"
    assert instructions_of_a_run(team, team.ann, threadId="t") == "Again."
    assert "poet" not in ids(team.bob)


def test_a_delegate_must_be_one_that_the_editor_may_use(team):
    create(team.ann)
    body = {"id": "boss", "definition": "---\ndelegates: [assistant, poet]\n---\nDelegate."}

    refused = team.bob.post("/api/agents", json=body).json()
    assert refused["code"] == "invalid_definition"
    assert refused["detail"] == "Line 2: There is no agent 'poet' that you may use."
    grant(team.ann, "bob", "use")
    assert team.bob.json("POST", "/api/agents", body)["warnings"] == []


def test_a_refused_edit_leaves_the_agent_as_it_was(team):
    create(team.ann)

    for text in ("---\npermissions: {mode: yolo}\n---\n", "---\nmax-steps: [\n---\n"):
        assert edit(team.root, text).json()["problems"][0]["level"] == "error"
    assert edit(team.ann, "Two.", id="other").status_code == 422
    assert team.ann.json("GET", POET)["version"] == "1"


def test_one_person_stores_only_so_many(team, monkeypatch):
    monkeypatch.setattr(agents, "MAX_AGENTS", 1)
    create(team.ann)

    refused = team.ann.post("/api/agents", json={"id": "second", "definition": "Two."})

    assert refused.json()["code"] == "too_many_agents"
