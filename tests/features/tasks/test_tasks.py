import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from perdure.features.tasks.store import MOVES
from tests.support import Hold, HttpError, call, wait_for

PAY = '''
from perdure import tool

@tool(approval=True)
def pay() -> str:
    """Pay the bill."""
    return "Paid."
'''
FILES = {
    "agents/assistant.md": "---\ntools: [pay, ask_user]\n---\nWork.",
    "agents/brief.md": "---\nmax-steps: 1\n---\nWork.",
    "agents/hasty.md": "---\nlimits: {seconds: 0.2}\non-step-limit: fail\n---\nWork.",
    "tools/pay.py": PAY,
}
LEAKED = "sk-" + "proj4Xq" * 4


def by_title(request):
    """The title says what the agent does first. Told anything else, it submits."""
    if request.step:
        return (
            "Finished."
            if "submit_task" not in request.tools
            else call("submit_task", result="Late")
        )
    if len(request.texts("user")) > 1:
        return call("submit_task", result="Second try")
    return {
        "Task: chat": "I would rather talk.",
        "Task: pay": call("pay"),
        "Task: ask": call("ask_user", question="Which bill?"),
        "Task: wander": call("look_around"),
        "Task: hang": Hold(),
        "Task: give up": call("report_stuck", reason=f"{LEAKED} was refused.", fix="Renew it."),
        "Task: bad key": HttpError(401, f"Incorrect API key provided: {LEAKED}"),
    }.get(request.prompt, call("submit_task", result=f"Did {request.prompt.splitlines()[0]}"))


@pytest.fixture
def start(project, host, model):
    model.script = by_title
    return lambda **settings: host(project(FILES), users=True, **settings)


def create(client, title, agent="assistant", **body):
    return client.json("POST", "/api/tasks", {"title": title, "agent": agent, **body})


def read(client, task):
    return client.json("GET", f"/api/tasks/{task['id']}")


def reaches(client, task, status):
    return wait_for(lambda: (now := read(client, task))["status"] == status and now)


def move(client, task, name, **body):
    return client.post(f"/api/tasks/{task['id']}/{name}", json=body or None)


def runs_of(client, task):
    return client.json("GET", "/api/runs", params={"threadId": task["threadId"]})["items"]


def asked(model, words):
    return next(request for request in model.requests if words in request.prompt)


def needs(client, count):
    def arrived():
        items = client.json("GET", "/api/needs-you")["items"]
        return [items] if len(items) == count else None

    return wait_for(arrived)[0]


def test_tasks_run_in_order_and_a_checker_has_the_last_word(start, model, database_url):
    alice = start(database_url=database_url)
    bob, eve = alice.as_user("bob@acme"), alice.as_user("eve@acme")
    draft = create(alice, "draft", details="Keep it\0 short.", checker="bob")
    spare = create(alice, "spare", wake=False)
    send = create(alice, "send", after=[draft["id"], spare["id"]])
    assert (draft["status"], send["status"], send["threadId"]) == ("ready", "waiting", None)

    draft = reaches(alice, draft, "needs_check")
    assert draft["result"] == "Did Task: draft"
    assert model.requests[0].prompt == "Task: draft\n\nKeep it\0 short."
    assert [(item["kind"], item["id"]) for item in needs(bob, 1)] == [("check", draft["id"])]
    assert needs(alice, 0) == []
    assert move(alice, draft, "approve").status_code == 403
    assert move(bob, draft, "skip").status_code == 403
    for stranger in (eve, alice.as_user("bob@other!")):
        assert move(stranger, draft, "approve").status_code == 404
        assert stranger.json("GET", "/api/tasks")["items"] == []
        after_it = {"title": "peek", "agent": "assistant", "after": [draft["id"]]}
        assert stranger.post("/api/tasks", json=after_it).status_code == 422

    assert move(bob, draft, "reject", reason=" ").status_code == 422
    assert move(bob, draft, "reject", reason="Too long.").json()["status"] == "ready"
    again = reaches(alice, draft, "needs_check")
    assert (again["result"], again["threadId"]) == ("Second try", draft["threadId"])
    assert "Too long." in model.requests[-1].prompt
    assert move(bob, draft, "approve").json()["status"] == "done"

    assert read(alice, send)["status"] == "waiting"
    assert read(alice, spare)["threadId"] is None
    assert alice.delete(f"/api/tasks/{spare['id']}").json()["code"] == "task_awaited"
    assert move(alice, spare, "skip").json()["status"] == "skipped"
    assert reaches(alice, send, "done")["result"] == "Did Task: send"
    assert "Second try" in asked(model, "Task: send").prompt
    done = alice.json("GET", "/api/tasks", params={"status": "done"})["items"]
    assert [task["title"] for task in done] == ["send", "draft"]
    assert create(alice, "late", after=[send["id"]], wake=False)["status"] == "ready"
    audited = alice.as_user("root@acme!").json("GET", "/api/audit?action=task.approve")["items"]
    assert [(entry["user"], entry["target"]) for entry in audited] == [("bob", draft["id"])]


def test_each_way_of_stopping_is_explained_and_can_be_unblocked(start, model, database_url):
    alice = start(database_url=database_url)
    expected = {
        ("chat", "assistant"): ("without submitting", "with a note"),
        ("give up", "assistant"): ("[secret] was refused.", "Renew it."),
        ("bad key", "assistant"): ("refused the credentials", "Replace the provider's API key"),
        ("wander", "brief"): ("limit on steps", "Raise that limit"),
        ("hang", "hasty"): ("limit on seconds", "Raise that limit"),
    }
    made = [create(alice, title, agent) for title, agent in expected]
    cancelled, deleted = create(alice, "hang"), create(alice, "hang")
    [run] = runs_of(alice, reaches(alice, cancelled, "working"))
    alice.json("POST", f"/api/runs/{run['id']}/cancel")
    alice.json("DELETE", f"/api/threads/{reaches(alice, deleted, 'working')['threadId']}")

    for task, (reason, fix) in zip(made, expected.values(), strict=True):
        stuck = reaches(alice, task, "stuck")
        assert reason in stuck["reason"] and fix in stuck["fix"]
    assert "cancelled" in reaches(alice, cancelled, "stuck")["reason"]
    assert "deleted" in reaches(alice, deleted, "stuck")["reason"]
    listed = needs(alice, 7)
    assert {item["kind"] for item in listed} == {"stuck"}
    assert LEAKED not in json.dumps(listed)

    chat = read(alice, made[0])
    move(alice, chat, "unblock", note="Use the tool.")
    done = reaches(alice, chat, "done")
    assert (done["threadId"], done["reason"], done["fix"]) == (chat["threadId"], None, None)
    assert "submit_task" in asked(model, "Use the tool.").tools

    first_thread = read(alice, made[3])["threadId"]
    move(alice, made[3], "unblock", agent="assistant")
    assert reaches(alice, made[3], "done")["threadId"] != first_thread


def test_one_list_has_all_that_needs_a_person_and_answers_let_tasks_go_on(start, database_url):
    alice = start(database_url=database_url)
    titles = ("pay", "ask", "give up", "write")
    pay, ask, _, _ = (create(alice, title, checker="alice") for title in titles)

    items = needs(alice, 4)
    by_kind = {item["kind"]: item for item in items}
    assert set(by_kind) == {"approval", "question", "stuck", "check"}
    assert by_kind["question"]["message"] == "Which bill?"
    assert needs(alice.as_user("root@acme!"), 0) == []
    first = alice.json("GET", "/api/needs-you?limit=3")
    rest = alice.json("GET", f"/api/needs-you?limit=3&cursor={first['nextCursor']}")
    assert (first["items"] + rest["items"], rest["nextCursor"]) == (items, None)

    # Once this one is stuck, the others have been looked at too.
    reaches(alice, create(alice, "chat"), "stuck")
    assert read(alice, pay)["status"] == "working"
    alice.json("POST", f"/api/approvals/{by_kind['approval']['id']}", {"approved": True})
    assert reaches(alice, pay, "needs_check")["result"] == "Late"
    move(alice, ask, "skip")
    assert sorted(item["kind"] for item in needs(alice, 4)) == ["check", "check", "stuck", "stuck"]


def test_illegal_moves_are_refused(start):
    alice = start()
    ready = create(alice, "later", wake=False)
    skipped = move(alice, create(alice, "never", wake=False), "skip").json()
    tasks = [
        ready,
        skipped,
        create(alice, "then", after=[ready["id"]]),
        reaches(alice, create(alice, "hang"), "working"),
        reaches(alice, create(alice, "write", checker="alice"), "needs_check"),
        reaches(alice, create(alice, "give up"), "stuck"),
        reaches(alice, create(alice, "write"), "done"),
    ]
    legal = {
        "waiting": {"skip"},
        "ready": {"skip", "wake"},
        "working": {"skip"},
        "needs_check": {"skip", "approve", "reject"},
        "stuck": {"skip", "unblock"},
        "done": set(),
        "skipped": set(),
    }
    assert {task["status"] for task in tasks} == set(legal)
    for task in tasks:
        for name in set(MOVES) - {"submit", "block"} - legal[task["status"]]:
            refusal = move(alice, task, name, **{"reason": "No."} if name == "reject" else {})
            assert (refusal.status_code, refusal.json()["code"]) == (409, "illegal_move")
        assert read(alice, task) == task
    assert alice.post("/api/tasks", json={"title": "x", "agent": "nobody"}).status_code == 404
    assert alice.post("/api/tasks", json={"title": " ", "agent": "assistant"}).status_code == 422


def test_the_agent_acts_on_its_task_only_while_it_is_open(start, model):
    alice = start()
    alice.generate("Hello")
    assert "submit_task" not in model.requests[0].tools

    model.reply(call("submit_task", result="One"), call("report_stuck", reason="No", fix="No"))
    task = reaches(alice, create(alice, "twice"), "done")
    alice.wait_for_run(runs_of(alice, task)[0]["id"])
    assert read(alice, task)["result"] == "One"
    assert "no tool named 'report_stuck'" in model.requests[-1].results[1]

    for ending in ("skip", "delete"):
        model.reply(hold := Hold(), call("submit_task", result="Too late"))
        task = reaches(alice, create(alice, "dropped"), "working")
        hold.wait()
        if ending == "skip":
            move(alice, task, "skip")
        else:
            alice.json("DELETE", f"/api/tasks/{task['id']}")
        alice.wait_for_run(runs_of(alice, task)[0]["id"], "cancelled")
    assert alice.get(f"/api/tasks/{task['id']}").status_code == 404

    # A person who steps in displaces the task's run, and the task can still be finished.
    model.reply(hold := Hold())
    task = reaches(alice, create(alice, "steered"), "working")
    hold.wait()
    alice.chat("Wrap it up.", threadId=task["threadId"])
    assert read(alice, task)["result"] == "Second try"


def test_a_deadline_or_an_unanswered_approval_makes_a_task_stuck(start, tmp_path):
    alice = start(approval_expiry_seconds=0.2, database_url=f"sqlite:///{tmp_path / 'tasks.db'}")
    due = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
    gate = create(alice, "gate", wake=False)
    follower = create(alice, "follow", after=[gate["id"]], deadline=due)
    late = reaches(alice, create(alice, "hang", deadline=due), "working")
    unanswered = create(alice, "pay")
    with sqlite3.connect(tmp_path / "tasks.db") as db:
        db.execute("UPDATE tasks SET deadline = deadline - 3600000")

    late = reaches(alice, late, "stuck")
    assert "deadline" in late["reason"]
    alice.wait_for_run(runs_of(alice, late)[0]["id"], "cancelled")
    assert "nobody gave one in time" in reaches(alice, unanswered, "stuck")["reason"]
    reaches(alice, follower, "stuck")
    unblocked = move(alice, follower, "unblock").json()
    assert (unblocked["status"], unblocked["deadline"]) == ("waiting", None)
    for deadline in ("2020-01-01T00:00Z", "9999-12-31T23:00:00-12:00"):
        body = {"title": "x", "agent": "assistant", "deadline": deadline}
        assert alice.post("/api/tasks", json=body).status_code == 422


def test_tasks_that_finish_together_free_the_one_behind_them(start, postgres_url):
    alice = start(database_url=postgres_url)
    with ThreadPoolExecutor(4) as pool:
        for _ in range(5):
            ahead = [create(alice, "ahead", wake=False) for _ in range(3)]
            behind = {"after": [task["id"] for task in ahead], "wake": False}
            early = create(alice, "behind", **behind)
            late = pool.submit(create, alice, "behind", **behind)
            list(pool.map(lambda task: move(alice, task, "skip"), ahead))
            assert {read(alice, task)["status"] for task in (early, late.result())} == {"ready"}


def test_a_stale_task_stays_asleep_and_a_failed_wake_is_tried_twice(start, tmp_path, monkeypatch):
    from perdure.cluster.runtime import Runtime

    alice = start(database_url=f"sqlite:///{tmp_path / 'tasks.db'}")
    stale, fresh = create(alice, "stale", wake=False), create(alice, "fresh", wake=False)
    orphan = create(alice, "orphan", "brief", wake=False)
    alice.stop()
    (alice.folder / "agents/brief.md").unlink()
    with sqlite3.connect(tmp_path / "tasks.db") as db:
        for task, hours in ((stale, 24.1), (fresh, 23.9), (orphan, 0)):
            older = "UPDATE tasks SET wake = 1, ready_at = ready_at - ? WHERE id = ?"
            db.execute(older, (int(hours * 3_600_000), task["id"]))
    tried, submit = [], Runtime.submit
    monkeypatch.setattr(Runtime, "submit", lambda self, s: tried.append(s.agent) or submit(self, s))
    alice.start()

    reaches(alice, fresh, "done")
    stuck = reaches(alice, orphan, "stuck")
    assert "no agent 'brief'" in stuck["reason"] and "Restore the agent" in stuck["fix"]
    assert sorted(tried) == ["assistant", "brief", "brief"]
    assert read(alice, stale)["status"] == "ready"
    move(alice, stale, "wake")
    reaches(alice, stale, "done")
