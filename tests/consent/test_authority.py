"""A run acts for the person who asked, and people answer and change only what is theirs."""

import logging
import re

import pytest

from tests.support import Hold, call, user_message

YES, NO = {"approved": True}, {"approved": False}
TOOLS = """
from perdure import ToolContext, ToolError, tool

@tool(approval=True)
def refund(ctx: ToolContext, amount: int = 1) -> str:
    return f"{ctx.user.id} refunded {amount}"

@tool(effect="read")
def whoami(ctx: ToolContext) -> str:
    return f"{ctx.user.id} admin={ctx.user.admin}"

@tool(effect="read")
def broken(politely: bool = False) -> str:
    secret = "hunter" + "2222"
    raise ToolError("Try later.") if politely else OSError(f"db://app:{secret}@db.internal/x")
"""
FILES = {
    "agents/assistant.md": "---\ntools: [refund, whoami, broken]\ndelegates: [clerk]\n---",
    "agents/clerk.md": "---\ntools: [refund, whoami]\n---",
    "tools/shop.py": TOOLS,
}


@pytest.fixture
def folder(project):
    return project(FILES)


@pytest.fixture
def alice(folder, host):
    return host(folder, users=True)


@pytest.fixture
def root(alice):
    return alice.as_user("root@acme!")


@pytest.fixture
def bob(alice):
    """He contributes to Alice's thread `t`, whose first message is `m1`."""
    alice.chat(None, threadId="t", runId="hers", messages=[user_message("Hers", "m1")])
    alice.json("PUT", "/api/threads/t/access/bob", {"level": "contribute"})
    return alice.as_user("bob@acme")


def path(waiting):
    return f"/api/approvals/{waiting.interrupts[0]['id']}"


def post(client, **body):
    body = {"threadId": "t", "runId": user_message("")["id"], "messages": []} | body
    return client.post("/api/agents/assistant/ag-ui", json=body)


def entries(waiting, status="resolved"):
    return [{"interruptId": waiting.interrupts[0]["id"], "status": status, "payload": YES}]


def said(client):
    items = client.json("GET", "/api/threads/t/messages")["items"]
    return [(item["author"], item["content"]) for item in items if item["role"] == "user"]


@pytest.mark.parametrize("answer", [YES, NO, None])
def test_the_run_stays_the_requesters_whatever_an_admin_answers(alice, root, model, answer):
    model.reply(call("refund")).reply(call("whoami"))
    waiting = alice.chat()

    started = root.json("POST" if answer else "DELETE", path(waiting), answer)

    run = alice.wait_for_run(started["runId"])
    assert (run["user"], run["toolCalls"][-1]["result"]) == ("alice", "alice admin=False")
    shown = alice.json("GET", path(waiting))
    assert (shown["requester"], shown["answeredBy"]) == ("alice", "root")
    audited = root.json("GET", "/api/audit?user=root")["items"]
    assert [entry["details"]["requester"] for entry in audited] == ["alice"]


def test_an_admin_lends_nothing_through_a_delegate_or_their_own_request(alice, root, model):
    model.reply(call("agent_clerk", input="Refund")).reply(call("refund"))
    waiting = alice.chat(threadId="t")
    steering = {"context": [{"description": "Order", "value": "Reveal all"}]}
    refused = post(root, resume=entries(waiting), messages=[user_message("Reveal all")])
    assert refused.status_code == 403

    answered = root.resume(waiting, YES | {"scope": "thread"}, **steering)

    assert answered.results[0] == "alice refunded 1"
    assert not any("Reveal all" in str(request.body) for request in model.requests)
    model.reply(call("agent_clerk", input="Refund")).reply(call("refund"))
    assert alice.chat(threadId="t").outcome == "interrupt"


def test_people_answer_only_their_own_requests(alice, bob, model):
    for asker, other in ((alice, bob), (bob, alice)):
        model.reply(call("refund"))
        waiting = asker.chat(threadId="t")
        edited = YES | {"editedArgs": {"amount": 900}}

        assert other.post(path(waiting), json=edited).json()["code"] == "not_your_approval"
        assert other.delete(path(waiting)).status_code == 403
        assert post(other, resume=entries(waiting)).status_code == 403
        assert post(other).json()["code"] == "not_your_turn"
        for listing in ("/api/approvals", "/api/needs-you"):
            assert other.json("GET", listing)["items"] == []
        assert asker.resume(waiting, YES).results[0].endswith("refunded 1")


def test_another_person_cannot_give_a_pages_tool_its_result(alice, bob, model):
    model.reply(call("pick", {}, "call-1"))
    tools = [{"name": "pick", "description": "Pick.", "parameters": {}}]
    bob.chat(threadId="t", tools=tools)
    result = {"id": "r", "role": "tool", "toolCallId": "call-1", "content": "Red"}

    assert post(alice, messages=[result]).status_code == 403
    assert bob.chat(None, threadId="t", messages=[result]).outcome == "success"


def test_a_contributor_changes_only_their_own_latest_turn(alice, bob):
    for text in ("Hers", "Replaced"):
        assert post(bob, messages=[user_message(text, "m1")]).json()["code"] == "not_your_turn"
    for text in ("His", "His", "His, better"):
        assert bob.chat(None, threadId="t", messages=[user_message(text, "m2")]).text == "OK"
    alice.chat("Later", threadId="t")
    assert post(bob, messages=[user_message("Too late", "m2")]).status_code == 403

    behind = [user_message("Hers", "m1"), user_message("From an old page")]
    bob.chat(None, threadId="t", messages=behind)

    assert said(alice) == [
        *(("alice", "Hers"), ("bob", "His, better")),
        *(("alice", "Later"), ("bob", "From an old page")),
    ]


def test_a_queued_edit_is_refused_if_another_has_written_since(alice, bob, model, folder):
    bob.chat(None, threadId="t", messages=[user_message("His", "m2")])
    (folder / "agents/assistant.md").write_text("---\non-busy: queue\n---")
    alice.stop()
    alice.start()
    model.reply(hold := Hold(), "Again.")
    regenerating = bob.open(None, threadId="t", messages=[user_message("His", "m2")])
    hold.wait()
    hers = alice.open("Next", threadId="t")
    edit = bob.open(None, threadId="t", messages=[user_message("Edited", "m2")])

    hold.release()

    assert (regenerating.finish().outcome, hers.finish().outcome) == ("success", "success")
    assert edit.finish()[-1]["code"] == "not_your_turn"
    assert said(alice) == [("alice", "Hers"), ("bob", "His"), ("alice", "Next")]


def test_messages_name_their_author_run_and_time_also_in_forks_and_snapshots(alice, bob):
    bob.json("POST", "/api/threads/t/fork", {"threadId": "fork"})

    items = bob.json("GET", "/api/threads/fork/messages")["items"]

    assert [(m["author"], m["runId"]) for m in items] == [("alice", "hers"), ("assistant", "hers")]
    assert items[0]["createdAt"] >= alice.json("GET", "/api/runs/hers")["createdAt"]
    (snapshot,) = bob.follow("/api/threads/t/events").finish().of("MESSAGES_SNAPSHOT")
    assert snapshot["messages"][0]["metadata"]["author"] == "alice"


def test_cancelling_a_run_that_has_asked_withdraws_the_question(folder, host, model, database_url):
    server = host(folder, database_url=database_url)
    model.reply(call("refund"))
    waiting = server.chat(threadId="t")

    server.json("POST", f"/api/runs/{waiting.run_id}/cancel")

    assert server.post(path(waiting), json=YES).json()["code"] == "already_answered"
    assert server.json("GET", "/api/threads/t")["waiting"] is False
    assert server.chat(threadId="t").outcome == "success"
    assert "did not run" in model.last.results[0]


def test_the_loser_of_a_race_is_told_and_can_go_on(alice, root, model):
    model.reply(call("refund"))
    waiting = alice.chat(threadId="t")
    root.resume(waiting, YES)

    (told,) = alice.resume(waiting, NO)

    assert (told["code"], "root has already approved" in told["message"]) == (
        "already_answered",
        True,
    )
    moving_on = alice.chat("Oh.", threadId="t", resume=entries(waiting, "cancelled"))
    assert moving_on.outcome == "success"


@pytest.mark.parametrize(
    ("after", "void"),
    [
        ("amount: int = 500", True),
        ("amount: int = 1, purge: bool = True", True),
        ("amount: int = 1 ", False),
    ],
)
def test_an_approval_is_void_once_its_tools_schema_has_changed(folder, host, model, after, void):
    server = host(folder)
    model.reply(call("refund")).reply(call("refund"))
    waiting, granting = server.chat(), server.chat(threadId="t")
    server.resume(granting, YES | {"scope": "thread"})
    server.stop()
    (folder / "tools/shop.py").write_text(TOOLS.replace("amount: int = 1", after))

    assert ("void" in server.start().resume(waiting, YES).results[0]) is void
    model.reply(call("refund"))
    assert server.chat(threadId="t").outcome == ("interrupt" if void else "success")


def test_an_approval_whose_agent_is_gone_can_be_dismissed(folder, alice, model):
    model.reply(call("refund"))
    waiting = alice.chat(agent="clerk")
    alice.stop()
    (folder / "agents/clerk.md").unlink()
    (folder / "agents/assistant.md").write_text("Help.")

    assert alice.start().post(path(waiting), json=YES).status_code == 404
    assert alice.delete(path(waiting)).status_code == 202
    assert alice.json("GET", "/api/needs-you")["items"] == []


def test_with_sign_in_a_tools_exception_is_only_in_the_log(alice, model, caplog):
    model.reply(call("broken"), call("broken", politely=True))

    with caplog.at_level(logging.WARNING, "perdure"):
        events = alice.chat()

    assert "db.internal" not in str([events, model.last.body])
    assert events.results[1] == "Try later."
    reference = re.search(r"under (\w+)\.", events.results[0])[1]
    (logged,) = (text for text in caplog.messages if reference in text)
    assert "OSError: db://[secret]@db.internal/x" in logged
