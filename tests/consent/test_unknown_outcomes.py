"""A write of unknown outcome stays with its thread until a person says whether it happened."""

import pytest

from tests.support import call, wait_for

YES = {"approved": True}


def doubts(client, **query):
    return client.json("GET", "/api/unknown-outcomes", params=query)["items"]


def settle(client, doubt, happened):
    return client.post(f"/api/unknown-outcomes/{doubt['id']}", json={"happened": happened})


def warning(events):
    (asked,) = events.interrupts
    return asked["message"]


def decline(client, events):
    client.resume(events, {"approved": False})


def stop_in(server, bank, to, text, **body):
    bank.hold(to)
    stream = server.open(text, **body)
    run_id = stream.until("RUN_STARTED")["runId"]
    bank.wait(to)
    server.json("POST", f"/api/runs/{run_id}/cancel")
    events = stream.finish()
    bank.release(to)
    return events


def test_the_tool_asks_in_every_later_turn_until_a_person_settles_it(bank, host, database_url):
    server = host(bank.folder, database_url=database_url)
    stopped = stop_in(server, bank, "ann", "pay ann", threadId="t")
    assert stopped.of("TOOL_CALL_RESULT")[0]["metadata"]["outcome"] == "unknown"
    assert server.json("GET", "/api/threads/t/messages")["items"][-1]["metadata"] == {
        "failed": True,
        "outcome": "unknown",
    }

    other = server.chat("pay bob", threadId="t")
    assert "may or may not" in warning(other)
    assert server.resume(other, YES | {"scope": "thread"}).results == ["pay bob: done"]
    queued = server.json("POST", "/api/threads/t/inbox", {"input": "pay ann"})
    assert server.wait_for_run(queued["runId"])["status"] == "interrupted"
    server.json("POST", f"/api/runs/{queued['runId']}/cancel")
    assert server.chat("look ann; wire cy", threadId="t").outcome == "success"
    assert server.chat("pay di").outcome == "success"

    (doubt,) = server.json("GET", "/api/needs-you")["items"]
    assert (doubt["kind"], doubt["tool"], doubt["arguments"]) == ("unknown", "pay", {"to": "ann"})
    assert (doubt["threadId"], doubt["runId"]) == ("t", stopped.run_id)
    assert [settle(server, doubt, said).status_code for said in (True, True, False)] == [
        200,
        200,
        409,
    ]
    assert server.json("GET", "/api/needs-you")["items"] == []
    assert server.chat("pay eve", threadId="t").outcome == "success"
    assert "confirmed" in warning(server.chat("pay ann", threadId="t"))
    assert bank.counts["pay ann"] == 1


def test_a_write_that_did_not_happen_may_be_made_again(bank, host):
    server = host(bank.folder)
    stop_in(server, bank, "ann", "pay ann", threadId="t")

    settle(server, *doubts(server, threadId="t"), False)

    assert server.chat("pay ann", threadId="t").results == ["pay ann: done"]


def test_no_permission_waives_the_question(bank, host):
    server = host(bank.folder)
    bank.hold("ann")

    assert "may or may not" in warning(server.chat("wire ann; wire ann", "reckless"))
    assert bank.counts == {"wire ann": 1}


@pytest.mark.parametrize(
    "text",
    ["wire ann; clerk: wire ann", "clerk: wire ann; wire ann", "clerk: wire ann; clerk: wire ann"],
)
def test_a_doubt_crosses_delegates(bank, host, text):
    server = host(bank.folder)
    bank.hold("ann")

    assert "may or may not" in warning(server.chat(text, threadId="t"))
    assert bank.counts == {"wire ann": 1}
    assert [doubt["threadId"] for doubt in doubts(server)] == ["t"]


def test_an_approval_does_not_cover_a_doubt_that_came_after_it(project, host, model):
    tool = """
from pathlib import Path
from perdure import tool

@tool(approval=True)
def send(to: str):
    with Path(__file__).with_name("sent").open("a") as file:
        print(to, file=file)
    raise TimeoutError("no answer")
"""
    folder = project({"agents/assistant.md": "---\ntools: [send]\n---", "tools/mail.py": tool})
    server = host(folder)
    model.reply(call("send", to="ann"), call("send", to="ann"))

    again = server.resume(server.chat(), YES)

    assert "outcome is unknown" in again.results[0]
    assert "may or may not" in warning(again)
    assert (folder / "tools/sent").read_text() == "ann\n"


def test_forks_keep_the_doubt_and_only_its_own_people_settle_it(bank, host, database_url):
    ann = host(bank.folder, users=True, database_url=database_url)
    bob, outsider = ann.as_user("bob@acme"), ann.as_user("root@other!")
    stop_in(ann, bank, "ann", "pay ann", threadId="t")
    ann.json("PUT", "/api/threads/t/access/bob", {"level": "contribute"})
    (doubt,) = doubts(ann)
    assert (doubts(bob), doubts(outsider)) == ([], [])
    assert [settle(other, doubt, False).status_code for other in (bob, outsider)] == [404, 404]
    ann.json("POST", "/api/threads/t/fork", {"threadId": "hers"})
    bob.json("POST", "/api/threads/t/fork", {"threadId": "his"})
    assert len(doubts(ann)) == 1

    settle(bob, doubt, False)
    assert bob.chat("pay bob", threadId="his").outcome == "success"
    decline(ann, ann.chat("pay ann", threadId="hers"))

    settle(ann, doubt, False)
    assert ann.chat("pay cy", threadId="hers").outcome == "success"


@pytest.mark.parametrize("text", ["pay ann", "clerk: pay ann"])
def test_a_fork_during_a_write_is_told_the_truth(bank, host, model, text):
    server = host(bank.folder)
    bank.hold("ann")
    original = server.open(text, threadId="t")
    bank.wait("ann")
    server.json("POST", "/api/threads/t/fork", {"threadId": "fork"})
    bank.release("ann")
    assert original.finish().outcome == "success"

    assert "may or may not" in warning(server.chat("pay ann", threadId="fork"))
    assert "still running" in model.last.results[0]
    assert bank.counts == {"pay ann": 1}
    assert server.chat("pay bob", threadId="t").outcome == "success"


def test_an_idempotent_call_that_was_stopped_is_repeated_under_its_key_once(bank, host):
    server = host(bank.folder)
    stop_in(server, bank, "ann", "reserve ann", threadId="t")

    assert server.chat("reserve ann; reserve ann", threadId="t").outcome == "success"

    first, retry, new = (entry["key"] for entry in bank.entries())
    assert first == retry != new
    assert doubts(server) == []


def test_a_delegate_that_died_in_a_write_is_waited_for(bank, serve, host, postgres_url):
    settings = {"database_url": postgres_url, "lease_seconds": 2}
    victim = serve(bank.folder, **settings)
    bank.hold("ann")
    victim.open("clerk: pay ann", threadId="t")
    bank.wait("ann")
    victim.kill()
    bank.release("ann")

    server = host(bank.folder, **settings)

    assert "may or may not" in warning(server.chat("pay ann", threadId="t"))
    wait_for(lambda: doubts(server))
    assert bank.counts == {"pay ann": 1}
