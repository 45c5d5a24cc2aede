import json
import sqlite3
from contextlib import closing

import pytest

from tests.durable.desk import answer, send, the_question, told, waiting_for
from tests.support import Hold, HttpError, call, usage, wait_for

TOOLS = """
from perdure import OutcomeUnknown, tool

@tool(approval=True)
def pay(note: str):
    return "Paid."

@tool
def mail(note: str):
    raise OutcomeUnknown("No answer.")
"""
FILES = {"agents/assistant.md": "---\ntools: [pay, mail]\n---", "tools/office.py": TOOLS}


def all_sent(server):
    admin = server.as_user("root@acme!")
    wait_for(lambda: not admin.json("GET", "/api/webhooks/deliveries")["items"])


def test_each_ending_and_question_is_told_once_with_ids_and_no_words(
    project, host, model, app, database_url
):
    server = host(project(FILES), users=True, database_url=database_url, webhooks=[app.setting()])
    model.reply("private answer", usage(7, 3))
    server.generate("private question", threadId="t", runId="plain", metadata={"ticket": 42})
    server.json("PATCH", "/api/threads/t", {"metadata": {"plan": "gold"}})
    model.reply(HttpError(400, "private complaint"))
    server.post("/api/agents/assistant/generate", json={"input": "Hi", "runId": "bad"})
    model.reply(call("pay", note="private note")).reply(call("mail", note="private note"))
    asking = server.chat("Pay", threadId="t")
    resumed = server.resume(asking, {"approved": True})
    server.post("/api/threads/t/fork", json={}).raise_for_status()
    model.reply(hold := Hold())
    server.submit("One", threadId="busy", runId="live")
    hold.wait()
    server.submit("Two", threadId="busy", runId="queued")
    for name in ("queued", "live"):
        server.post(f"/api/runs/{name}/cancel").raise_for_status()
        app.got("run.cancelled", runId=name)

    done = app.got("run.completed", runId="plain")
    assert done.pop("usage")["inputTokens"] == 7
    whose = {"tenant": "acme", "user": "alice", "agent": "assistant", "threadId": "t"}
    given = {"metadata": {"ticket": 42}, "threadMetadata": {"ticket": 42}}
    assert done == whose | given | {"runId": "plain"}
    assert app.got("run.failed", runId="bad")["errorCode"] == "model_error"
    assert app.got("run.interrupted")["threadMetadata"] == {"plan": "gold"}
    about = {"approvalId": asking.interrupts[0]["id"], "runId": asking.run_id, "tool": "pay"}
    assert app.got("approval.requested", **about)["expiresAt"] == asking.interrupts[0]["expiresAt"]
    assert app.got("approval.resolved", **about, answeredBy="alice")["decision"] == "approve"
    (doubt,) = server.json("GET", "/api/unknown-outcomes")["items"]
    assert app.got("outcome.unknown", tool="mail", runId=resumed.run_id)["outcomeId"] == doubt["id"]
    all_sent(server)
    assert len(app.requests) == 9 and "private" not in json.dumps(app.requests)


@pytest.mark.uses("delegates")
def test_a_delegates_refund_is_told_as_the_person_sees_it(desk, host, app, database_url):
    server = host(desk.folder, users=True, database_url=database_url, webhooks=[app.setting()])
    manager, admin = server.as_user("meg@acme+manager"), server.as_user("root@acme!")
    server.generate("clerk: refund 1 250", threadId="t", runId="first", metadata={"order": 1})
    asked = the_question(manager)
    answer(manager, asked, approved=True).raise_for_status()
    waiting_for(server, "signal")
    send(admin)
    told(server, "approved by meg")
    all_sent(server)

    app.got("run.waiting", runId="first")
    assert app.got("approval.requested", threadId="t", user="alice")["approvalId"] == asked["id"]
    assert app.got("approval.resolved", answeredBy="meg")["metadata"] == {"order": 1}
    second = app.got("run.waiting", continues="first")["runId"]
    assert app.got("run.completed", continues=second)["metadata"] == {"order": 1}
    assert len(app.requests) == 5


def test_cancelling_a_wait_tells_of_its_run_and_its_question(desk, host, app):
    server = host(desk.folder, users=True, webhooks=[app.setting("*.cancelled", "*.resolved")])
    server.generate("refund 1 250", runId="r")

    server.post("/api/runs/r/cancel").raise_for_status()

    all_sent(server)
    assert app.types == ["approval.resolved", "run.cancelled"]
    assert app.got("approval.resolved", runId="r")["decision"] == "withdraw"


def test_an_action_that_a_crash_cut_short_is_told(desk, serve, app):
    server = serve(desk.folder, webhooks=[app.setting("outcome.*")])
    desk.die_in("bank1")
    server.submit("refund 1 50", runId="r")
    server.process.wait()

    server.start()

    doubt = app.got("outcome.unknown", runId="r", tool="refund", action="bank")
    assert doubt["approvalId"] == the_question(server)["id"]


@pytest.mark.uses("tasks")
def test_a_task_that_needs_someone_is_told(project, host, model, app):
    server = host(project(), users=True, webhooks=[app.setting("task.*")])
    model.script = lambda request: "OK" if request.step else steps[request.prompt.split()[1]]
    steps = {
        "good": call("submit_task", result="private"),
        "bad": call("report_stuck", reason="private", fix="private"),
    }
    task = {"agent": "assistant", "checker": "bob"}
    good, bad = (server.json("POST", "/api/tasks", task | {"title": name})["id"] for name in steps)

    assert app.got("task.needs_check", taskId=good, user="alice")["checker"] == "bob"
    assert app.got("task.stuck", taskId=bad)["threadId"]
    assert "private" not in json.dumps(app.requests)


def test_a_budget_is_told_once_at_four_fifths_and_once_when_spent(project, host, model, app):
    prices = {"scripted/test": {"prices": {"input": 1000, "output": 0}}}
    budgets = {"*": {"monthly_usd": 10, "user_daily_usd": 100}}
    server = host(
        project(), users=True, models=prices, budgets=budgets, webhooks=[app.setting("budget.*")]
    )
    seen = []
    for dollars in (7, 1, 1, 2, 1):
        model.reply("OK", usage(dollars * 1000, 1))
        server.post("/api/agents/assistant/generate", json={"input": "Hi"})
        all_sent(server)
        seen.append(len(app.requests))

    assert seen == [0, 1, 1, 2, 2]
    app.got("budget.warning", tenant="acme", user=None, percent=80, spentUsd=8, limitUsd=10)
    assert app.got("budget.exceeded", percent=100, spentUsd=11)["resetsAt"].endswith("Z")


def test_an_expiry_is_told_once(desk, host, app, database_url):
    (desk.folder / "tools/office.py").write_text(TOOLS.replace("note: str", ""))
    hooks = [app.setting("approval.resolved")]
    server = host(
        desk.folder,
        users=True,
        database_url=database_url,
        webhooks=hooks,
        approval_expiry_seconds=0.1,
    )
    (asked,) = server.chat("pay", threadId="t").interrupts
    server.chat("clerk: refund 1 250", threadId="other")

    app.got("approval.resolved", approvalId=asked["id"], decision="expire", answeredBy=None)
    app.got("approval.resolved", threadId="other", decision="expire")

    assert server.json("GET", f"/api/approvals/{asked['id']}")["status"] == "expired"
    assert server.chat("Hi", threadId="t").text == "Hello."
    server.json("DELETE", "/api/threads/other")
    all_sent(server)
    assert len(app.requests) == 2


def test_a_question_that_another_replica_found_expired_takes_no_answer(desk, host):
    server = host(desk.folder)
    server.chat("refund 1 250")
    asked = the_question(server)
    with closing(sqlite3.connect(desk.folder / ".perdure/perdure.db")) as db, db:
        db.execute("UPDATE interrupts SET expired = true")

    assert answer(server, asked, approved=True).json()["code"] == "interrupt_expired"


def test_deleting_a_thread_tells_of_its_runs_and_its_questions(
    desk, host, model, app, database_url
):
    hooks = [app.setting("*.cancelled", "*.resolved")]
    server = host(desk.folder, users=True, database_url=database_url, webhooks=hooks)
    server.generate("Hi", threadId="t")
    server.generate("clerk: refund 1 250", threadId="t", runId="waiting")
    model.reply(hold := Hold())
    server.submit("One", threadId="t", runId="live")
    hold.wait()
    server.submit("Two", threadId="t", runId="queued")

    server.json("DELETE", "/api/threads/t")

    app.got("approval.resolved", threadId="t", decision="withdraw", answeredBy="alice")
    for name in ("waiting", "live", "queued"):
        app.got("run.cancelled", runId=name)
    all_sent(server)
    assert len(app.requests) == 4
