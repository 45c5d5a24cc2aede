import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from perdure.access import keys
from perdure.core.identity import User
from tests.support import Hold, HttpError, call, wait_for

EVERY_SECOND = "* * * * * *"
FILES = {
    "agents/assistant.md": "---\ndynamic-automations: true\n---\nWork.",
    "agents/careful.md": "---\ndynamic-automations: {approval: true}\n---\nWork.",
    "agents/static.md": "---\ndynamic-automations: {dynamic: false}\n---\nWork.",
    "agents/plain.md": "Work.",
}


def soon(seconds):
    return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()


def create(client, agent="assistant", input="Tick", **when):
    return client.json("POST", "/api/automations", {"agent": agent, "input": input, **when})


def history(client, automation):
    return client.json("GET", f"/api/automations/{automation['id']}/history")["items"][::-1]


def firing(client, automation, status, after=0):
    def found():
        firings = history(client, automation)[after:]
        return next((each for each in firings if each["status"] == status), None)

    return wait_for(found)


def test_a_schedule_fires_without_overlap_and_can_be_paused(project, host, model, database_url):
    alice = host(project(FILES), users=True, database_url=database_url, automation_min_seconds=1)
    model.reply(hold := Hold(), "Done.")
    ticking = create(alice, cron=EVERY_SECOND)
    path = f"/api/automations/{ticking['id']}"

    hold.wait()
    assert "had not finished" in firing(alice, ticking, "skipped")["reason"]
    assert [request.prompt for request in model.requests] == ["Tick"]
    paused = alice.json("POST", f"{path}/pause")
    assert (paused["status"], paused["nextAt"]) == ("paused", None)
    hold.release()
    first = firing(alice, ticking, "completed")
    assert alice.json("GET", f"/api/runs/{first['runId']}")["user"] == "alice"

    before = history(alice, ticking)
    once = create(alice, input="Once", at=soon(2))
    firing(alice, once, "completed")
    assert history(alice, ticking) == before
    assert len(history(alice, once)) == 1
    assert alice.json("GET", f"/api/automations/{once['id']}")["status"] == "finished"
    assert alice.post(f"/api/automations/{once['id']}/resume").status_code == 409

    alice.json("POST", f"{path}/resume")
    assert firing(alice, ticking, "completed", len(before))["threadId"] != first["threadId"]
    for stranger in (alice.as_user("bob@acme"), alice.as_user("alice@other!")):
        assert stranger.json("GET", "/api/automations")["items"] == []
        answers = stranger.get(f"{path}/history"), stranger.post(f"{path}/pause")
        assert {answer.status_code for answer in (*answers, stranger.delete(path))} == {404}
    alice.json("DELETE", path)
    assert [each["input"] for each in alice.json("GET", "/api/automations")["items"]] == ["Once"]


def test_after_downtime_it_fires_once(project, host, tmp_path):
    server = host(project(FILES), database_url=f"sqlite:///{tmp_path / 'down.db'}")
    daily = create(server, cron=f"0 {(datetime.now(UTC).hour + 12) % 24} * * *")
    server.stop()
    with sqlite3.connect(tmp_path / "down.db") as db:
        db.execute("UPDATE automations SET next_at = next_at - 10 * 86400000")
    server.start()

    firing(server, daily, "completed")
    assert len(history(server, daily)) == 1
    assert server.json("GET", f"/api/automations/{daily['id']}")["nextAt"] == daily["nextAt"]


def test_a_firing_has_its_creators_current_authority(project, host, tmp_path):
    url = f"sqlite:///{tmp_path / 'keys.db'}"
    server = host(project(FILES), database_url=url, auth="keys", automation_min_seconds=1)

    def write(query, *arguments):
        with sa.create_engine(url, poolclass=sa.NullPool).begin() as db:
            return query(db, *arguments)

    as_admin = write(keys.create, User("alice", admin=True))
    bob = server.as_user(write(keys.create, User("bob")))
    root = server.as_user(write(keys.create, User("root", admin=True)))
    bob.json("POST", "/api/agents", {"id": "bobs", "definition": "Work."})
    ticking = create(server.as_user(as_admin), "bobs", cron=EVERY_SECOND)
    firing(root, ticking, "completed")

    as_member = write(keys.create, User("alice"))
    write(keys.revoke, as_admin)
    refused = firing(root, ticking, "refused")
    assert "no agent 'bobs'" in refused["reason"]
    bob.json("PUT", "/api/agents/bobs/access/alice", {"level": "use"})
    firing(root, ticking, "completed", refused["number"])

    write(keys.revoke, as_member)
    wait_for(lambda: "has been revoked" in (history(root, ticking)[-1]["reason"] or ""))


def test_there_are_limits_on_how_often_and_how_many(project, host, database_url):
    alice = host(project(FILES), users=True, database_url=database_url, max_automations=2)

    def post(**body):
        return alice.post("/api/automations", json={"agent": "plain", "input": "Tick", **body})

    assert post(cron="*/30 * * * * *").json()["code"] == "too_frequent"
    for wrong, said in (
        ({}, "either"),
        ({"cron": "@daily", "at": soon(60)}, "either"),
        ({"at": soon(-1)}, "must be later"),
        ({"at": "tomorrow"}, "not a time"),
        ({"cron": "@daily", "input": " "}, "empty"),
        *(({"cron": "@daily", "timezone": z}, "timezone") for z in ("Oslo", "Europe", "/x", "\0")),
    ):
        assert said in post(**wrong).json()["detail"]
    assert post(agent="nobody", cron="@daily").status_code == 404
    with ThreadPoolExecutor(6) as pool:
        statuses = pool.map(lambda _: post(cron="@yearly").status_code, range(6))
    assert sorted(statuses) == [201, 201, 409, 409, 409, 409]
    made = create(alice.as_user("bob@acme"), at="2099-07-01T09:00", timezone="Europe/Oslo")
    assert made["nextAt"] == "2099-07-01T07:00:00.000Z"


def test_a_delegate_cannot_schedule(project, host, model):
    server = host(project(FILES | {"agents/boss.md": "---\ndelegates: [assistant]\n---\nLead."}))
    model.reply(call("agent_assistant", input="Schedule it."))
    server.generate(agent="boss")
    assert (model.requests[1].prompt, model.requests[1].tool_names) == ("Schedule it.", [])


def test_an_agent_with_the_key_keeps_schedules_for_its_person(project, host, model):
    alice = host(project(FILES), users=True)
    for agent in ("plain", "static", "assistant"):
        alice.generate(agent=agent)
    assert [request.tool_names for request in model.requests] == [[], [], ["create_automation"]]

    others = [
        create(alice, "plain", cron="@yearly"),
        create(alice.as_user("bob@acme"), cron="@yearly"),
    ]
    model.reply(call("create_automation", input="Water", cron="0 9 1 1 *", at=None))
    model.reply(call("list_automations"))
    events = alice.chat()
    made, listed = map(json.loads, events.results)
    assert listed == {"automations": [made]}
    shown = alice.json("GET", f"/api/automations/{made['id']}")
    assert (shown["user"], shown["madeInThreadId"]) == ("alice", events.thread_id)

    model.reply(*(call("delete_automation", id=each["id"]) for each in (*others, made)))
    assert [each["failed"] for each in alice.generate()["toolCalls"]] == [True, True, False]
    assert alice.json("GET", "/api/automations")["items"] == others[:1]

    model.reply(call("create_automation", input="Water", cron="@yearly"))
    asked = alice.chat(agent="careful")
    assert alice.json("GET", "/api/automations?agent=careful")["items"] == []
    alice.resume(asked, {"approved": True}, "careful")
    assert len(alice.json("GET", "/api/automations?agent=careful")["items"]) == 1

    model.reply(call("create_automation", input="Again", at=soon(30)))
    firing(alice, create(alice, at=soon(2)), "completed")
    assert "must be later" in model.requests[-1].results[0]


def test_a_failing_one_says_so_until_it_is_edited_and_only_its_creator_edits_it(
    project, host, model, database_url
):
    server = host(project(), users=True, automation_min_seconds=1, database_url=database_url)
    model.script = lambda request: HttpError(404, "No such model.")
    plan = {"agent": "assistant", "input": "Count", "cron": "* * * * * *"}
    route = f"/api/automations/{server.json('POST', '/api/automations', plan)['id']}"

    (need,) = wait_for(lambda: server.json("GET", "/api/needs-you")["items"])
    assert (need["kind"], need["trouble"]["kind"]) == ("automation", "failed")
    assert "No such model" in server.json("GET", route)["trouble"]["message"]
    assert server.as_user("root@acme!").patch(route, json={"input": "Pay me"}).status_code == 403
    assert server.patch(route, json={"cron": "never"}).status_code == 422

    yearly = {"cron": "0 9 1 1 *", "timezone": "Europe/Oslo"}
    edited = server.json("PATCH", route, yearly)
    assert (edited["input"], edited["trouble"]) == ("Count", None)
    assert [at[5:16] for at in edited["upcoming"]] == ["01-01T08:00"] * 3
    assert server.json("GET", "/api/schedule", params=yearly)["upcoming"] == edited["upcoming"]
    assert server.json("GET", "/api/needs-you")["items"] == []

    server.json("POST", f"{route}/pause")
    once = server.json("PATCH", route, {"at": "2999-01-01T09:00"})
    assert (once["status"], once["cron"], once["nextAt"]) == ("paused", None, None)
    assert server.json("POST", f"{route}/resume")["upcoming"] == ["2999-01-01T08:00:00.000Z"]
