"""A task is created once, decided about as it was seen, and kept while its result is needed."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from tests.features.tasks.test_tasks import asked, create, move, reaches, read
from tests.support import call, wait_for


@pytest.fixture
def alice(project, host, model, database_url):
    model.script = lambda request: (
        "Finished." if request.step else call("submit_task", result=f"Of {request.prompt}")
    )
    return host(project(), users=True, database_url=database_url)


def test_a_decision_about_an_earlier_round_is_refused(alice):
    first = reaches(alice, create(alice, "draft", checker="alice"), "needs_check")
    assert move(alice, first, "reject", reason="Shorter.", round=first["round"]).is_success
    second = reaches(alice, first, "needs_check")
    assert (first["round"], second["round"]) == (1, 2)

    for name in ("approve", "reject", "skip", "unblock", "wake"):
        reason = {"reason": "No."} if name == "reject" else {}
        refused = move(alice, first, name, round=1, **reason)
        assert (refused.status_code, refused.json()["code"]) == (409, "task_changed")
    assert read(alice, first) == second
    assert move(alice, second, "approve", round=2).json()["status"] == "done"


@pytest.mark.parametrize("kind", ["tasks", "automations"])
def test_the_same_id_again_creates_nothing(alice, kind):
    route, text = f"/api/{kind}", "title" if kind == "tasks" else "input"
    timing = {"wake": False} if kind == "tasks" else {"cron": "0 9 1 1 *"}
    body = {"id": str(uuid4()), "agent": "assistant", text: "Refund", **timing}

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: alice.json("POST", route, body), range(4)))

    assert [reply["id"] for reply in replies] == [body["id"]] * 4
    assert alice.post(route, json=body | {text: "Other"}).json()["code"] == "id_taken"
    assert alice.as_user("root@acme!").post(route, json=body).json()["code"] == "id_taken"
    assert alice.post(route, json=body | {"id": "mine"}).status_code == 422
    assert alice.as_user("alice@globex").post(route, json=body).status_code == 201
    assert alice.json("GET", route)["items"] == replies[:1]


def test_a_repeat_is_known_after_its_deadline(alice):
    deadline = (datetime.now(UTC) + timedelta(seconds=1)).isoformat()
    body = {"id": str(uuid4()), "deadline": deadline, "wake": False}
    reaches(alice, create(alice, "late", **body), "stuck")

    assert create(alice, "late", **body)["status"] == "stuck"


def test_a_result_is_kept_until_its_follower_has_finished(alice, model):
    long = "figures " * 1000
    first = reaches(alice, create(alice, "count", details=long), "done")
    spare = create(alice, "spare", wake=False)
    follower = create(alice, "report", after=[first["id"], spare["id"]], checker="alice")

    def deletion():
        return alice.delete(f"/api/tasks/{first['id']}")

    assert deletion().json()["code"] == "task_awaited"
    move(alice, spare, "skip")
    alice.json("DELETE", f"/api/tasks/{spare['id']}")
    reaches(alice, follower, "needs_check")
    assert long in asked(model, "Task: report").prompt
    assert deletion().json()["code"] == "task_awaited"

    bob = alice.as_user("bob@acme")
    reaches(bob, create(bob, "unrelated", id=spare["id"]), "done")
    move(alice, follower, "reject", reason="Again.")
    again = wait_for(lambda: (now := read(alice, follower))["round"] == 2 and now)
    result = reaches(alice, again, "needs_check")["result"]
    assert long in result
    assert "unrelated" not in result
    move(alice, follower, "approve")
    assert deletion().status_code == 204


def test_a_reply_unblocks_a_task_only_from_its_creator_and_on_its_own_thread(project, host, model):
    alice = host(project(), users=True)
    model.reply(call("report_stuck", reason="Shut.", fix="Open it.")).reply("Stuck.")
    task = alice.json("POST", "/api/tasks", {"title": "Go", "agent": "assistant"})
    route = f"/api/tasks/{task['id']}"
    wait_for(lambda: alice.json("GET", route)["status"] == "stuck" and len(model.requests) == 2)
    thread = alice.json("GET", route)["threadId"]
    alice.wait_for_run(alice.json("GET", "/api/runs")["items"][0]["id"])
    alice.json("PUT", f"/api/threads/{thread}/access/bob", {"level": "contribute"})
    fork = alice.json("POST", f"/api/threads/{thread}/fork")["id"]

    for client, where in ((alice.as_user("bob@acme"), thread), (alice, fork)):
        client.chat("Go on", threadId=where)
        assert model.last.tool_names == []
        assert alice.json("GET", route)["reason"] == "Shut."

    model.reply(call("submit_task", result="Gone."))
    alice.chat("It is open", threadId=thread)
    assert [alice.json("GET", route)[name] for name in ("status", "reason")] == ["done", None]
