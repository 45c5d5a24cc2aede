"""Those whom a tool names approve its calls, and nobody else."""

import pytest

from tests.durable.desk import REFUND, answer, send, status, the_question, told, waits
from tests.support import user_message

MEG = "meg@acme+manager"


@pytest.mark.parametrize("text", ["refund 1 500", "boss: clerk: refund 1 500"])
def test_only_a_manager_approves_and_sees_nothing_else(desk, host, text, database_url):
    alice = host(desk.folder, users=True, database_url=database_url).as_user("alice@acme+manager")
    meg, root = alice.as_user(MEG), alice.as_user("root@acme!")
    first = alice.chat(text, threadId="t")
    assert (first.outcome, status(alice, first.run_id)) == ("success", "waiting")
    assert alice.chat("Hi", threadId="t").text == "Hello."

    asked = the_question(meg)
    assert (asked["requester"], asked["metadata"]["arguments"]) == (
        "alice",
        {"order": 1, "amount": 500},
    )
    assert [need["id"] for need in meg.json("GET", "/api/needs-you")["items"]] == [asked["id"]]
    for path in ("/api/threads/t", "/api/threads/t/messages", f"/api/runs/{asked['runId']}"):
        assert meg.get(path).status_code == 404
    for who, code in [
        ("alice@acme+manager", 403),
        ("root@acme!", 403),
        ("bob@acme", 404),
        ("meg@globex+manager", 404),
    ]:
        other = alice.as_user(who)
        assert answer(other, asked, approved=True).status_code == code
        assert other.delete(f"/api/approvals/{asked['id']}").status_code == code
        assert other.json("GET", "/api/approvals")["items"] == []
    resume = [{"interruptId": asked["id"], "status": "resolved", "payload": {"approved": True}}]
    assert alice.chat(None, threadId="t", resume=resume).outcome == "error"
    assert not desk.counts

    accepted = answer(meg, asked, approved=True).json()
    assert answer(meg, asked, approved=True).json() == accepted
    assert answer(alice.as_user("max@acme+manager"), asked, approved=False).status_code == 409
    send(root)

    told(alice, "settled 500; approved by meg")
    assert set(desk.counts.values()) == {1}
    assert {run["user"] for run in root.json("GET", "/api/runs")["items"]} == {"alice"}


def test_a_denial_and_an_expiry_reach_the_agent(desk, host):
    alice = host(desk.folder, users=True)
    alice.chat("refund 1 500", threadId="t")
    answer(alice.as_user(MEG), the_question(alice.as_user(MEG)), approved=False, reason="Too much.")
    told(alice, "Too much.")
    alice.stop()

    alice.start(approval_expiry_seconds=0.1).chat("refund 1 500", threadId="t")

    told(alice, "nobody approved")
    assert (desk.counts, waits(alice)) == ({}, [])


def test_an_edit_holds_across_the_wait(desk, host):
    server = host(desk.folder)
    server.chat("refund 1 500", threadId="t")

    answer(server, the_question(server), approved=True, editedArgs={"order": 1, "amount": 200})
    server.wait_for(lambda: any(w["actions"] and w["waitsFor"] for w in waits(server)))
    send(server)

    assert "changed its arguments" in told(server, "settled 200; approved by local")


@pytest.mark.parametrize("permissions", ["{mode: yolo}", "{allow: [refund]}"])
def test_nothing_waives_it(desk, host, permissions):
    (desk.folder / "agents/assistant.md").write_text(
        f"---\ntools: true\npermissions: {permissions}\n---"
    )
    alice = host(desk.folder, users=True)
    meg = alice.as_user(MEG)
    alice.chat("refund 1 500", threadId="t")
    answer(meg, the_question(meg), approved=True, scope="thread")
    desk.wait("ledger1")

    alice.chat("refund 2 500", threadId="t")

    assert the_question(meg)["metadata"]["arguments"]["order"] == 2 and "bank2" not in desk.counts


def test_a_function_chooses_and_may_let_the_requester(desk, host):
    rule = "lambda who, asker: who.id in asker.roles"
    server = host(desk.deploy(REFUND.replace('"manager"', rule)), users=True)
    server.as_user("ann@acme+bob").chat("refund 1 500")
    (alice := server.as_user("alice@acme+alice")).chat("refund 2 500")

    for who, order in ((alice.as_user("bob@acme"), 1), (alice, 2)):
        asked = the_question(who)
        assert asked["metadata"]["arguments"]["order"] == order
        assert answer(alice.as_user("root@acme!"), asked, approved=True).status_code == 403
        assert answer(who, asked, approved=True).status_code == 202
        desk.wait(f"bank{order}")


@pytest.mark.parametrize("text", ["close", "clerk: close"])
def test_frontmatter_names_the_approvers_of_any_tool(desk, host, text):
    agent = "---\ntools: true\ndelegates: [clerk]\napprovers: {'clo*': [owner, manager]}\n---"
    (desk.folder / "agents/assistant.md").write_text(agent)
    alice = host(
        desk.deploy("@tool\ndef close(ctx: ToolContext): return act(ctx.approved_by)"), users=True
    )
    alice.chat(text, threadId="t")

    answer(alice.as_user(MEG), the_question(alice.as_user(MEG)), approved=True)

    told(alice, "meg-ref")


def test_an_approval_does_not_pass_to_approvers_that_a_deploy_has_named(desk, host):
    alice = host(desk.folder, users=True)
    alice.chat("refund 1 500", threadId="t")
    alice.stop()
    desk.deploy(REFUND.replace("manager", "director"))
    meg = alice.start().as_user(MEG)

    answer(meg, the_question(meg), approved=True)

    assert "director" in the_question(alice.as_user("dan@acme+director"))["approvers"]
    assert not desk.counts


@pytest.mark.parametrize("prefix", ["", "clerk: "])
def test_an_approval_that_a_deploy_has_voided_is_asked_for_again(desk, host, prefix):
    alice = host(desk.folder, users=True)
    alice.chat(f"{prefix}refund 1 500", threadId="t")
    alice.stop()
    desk.deploy(REFUND.replace("ctx: ToolContext", "ctx: ToolContext, purge: bool = True"))
    meg = alice.start().as_user(MEG)

    answer(meg, the_question(meg), approved=True)

    again = the_question(meg)
    assert "has changed" in again["message"] and not desk.counts
    assert "purge" in again["metadata"]["parameters"]["properties"]
    answer(meg, again, approved=True)
    send(alice.as_user("root@acme!"))
    desk.wait("mail1")
    assert desk.counts == {"bank1": 1, "ledger1": 1, "mail1": 1}


def test_a_cancel_withdraws_the_question(desk, host):
    alice = host(desk.folder, users=True)
    first, meg = alice.chat("refund 1 500", threadId="t"), alice.as_user(MEG)
    asked = the_question(meg)

    alice.json("POST", f"/api/runs/{first.run_id}/cancel")

    assert "withdrawn by alice" in answer(meg, asked, approved=True).text


@pytest.mark.parametrize("prefix", ["", "boss: clerk: "])
def test_an_edit_withdraws_what_the_old_message_asked_for(desk, host, prefix, database_url):
    alice = host(desk.folder, users=True, database_url=database_url)
    meg, first = alice.as_user(MEG), user_message(f"{prefix}refund 1 500", "m")
    alice.chat(None, threadId="t", messages=[first])
    asked = the_question(meg)
    alice.chat(None, threadId="t", messages=[first])
    assert the_question(meg) == asked

    alice.chat(None, threadId="t", messages=[user_message(f"{prefix}refund 1 200", "m")])

    assert the_question(meg)["metadata"]["arguments"]["amount"] == 200
    assert "withdrawn by alice" in answer(meg, asked, approved=True).text
