"""Once means once where forks, helpers, tasks and commands meet."""

import pytest

from tests.consent.test_repeats import FIRST, say, second_message_during
from tests.consent.test_unknown_outcomes import doubts, settle, stop_in, warning
from tests.support import Hold, call


def fork(client, source, name, **body):
    client.json("POST", f"/api/threads/{source}/fork", {"threadId": name, **body})


@pytest.mark.parametrize("text", ["clerk: pay ann", "boss: clerk: pay ann"])
@pytest.mark.parametrize("regenerated", ["fork", "fork-of-fork"])
def test_regenerating_in_a_fork_asks_about_a_delegates_write(crew, host, text, regenerated):
    server = host(crew.folder)
    say(server, text)
    fork(server, "t", "fork")
    fork(server, "fork", "fork-of-fork", messageId=FIRST)

    again = say(server, text, regenerated)

    assert crew.counts == {"pay ann": 1}
    assert "already run" in warning(again)


@pytest.mark.parametrize("thread", ["t", "fork"])
def test_a_regenerated_turn_gets_a_new_helper_whose_write_asks(crew, host, thread):
    server = host(crew.folder)
    say(server, "helper: look bob, pay ann")
    fork(server, "t", "fork", messageId=FIRST)

    again = say(server, "helper: look bob, pay ann", thread)

    assert again.results == ["look bob: done"]
    assert "already run" in warning(again)


def test_a_helper_that_was_stopped_can_be_given_the_same_task(crew, host):
    server = host(crew.folder)
    stop_in(server, crew, "bob", "helper: look bob", threadId="t")

    assert server.chat("helper: look bob", threadId="t").results[0] == "look bob: done"


@pytest.mark.parametrize("text", ["clerk: pay ann", "boss: clerk: pay ann", "helper: pay ann"])
def test_after_a_second_message_the_model_sees_what_its_delegate_wrote(crew, host, model, text):
    server, script = host(crew.folder), model.script

    def stalls_the_payer(request):
        """Or it could finish before the cancellation reaches it."""
        return Hold() if request.results == ["pay ann: done"] else script(request)

    model.script = stalls_the_payer
    first, second = second_message_during(server, crew, text)
    assert server.chat("Hello").outcome == "success"

    crew.release("ann")

    assert (first.finish().outcome, second.finish().outcome) == ("cancelled", "success")
    assert "pay ann: done" in str(model.last.results)


UNANSWERED = """
import asyncio
import socket
import threading

import httpx
from perdure import tool

async def time_out():
    raise TimeoutError

def hang_up(listener):
    with listener, listener.accept()[0] as connection:
        connection.recv(65536)

@tool
async def send(how: str):
    if how == "in a task group":
        async with asyncio.TaskGroup() as group:
            group.create_task(time_out())
    if how == "wrapped":
        raise RuntimeError("The bank failed.") from httpx.ReadTimeout("No answer.")
    if how == "reset":
        raise ConnectionResetError
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    threading.Thread(target=hang_up, args=[listener]).start()
    async with httpx.AsyncClient(trust_env=False) as client:
        await client.post(url)
"""


@pytest.mark.parametrize("how", ["hung up", "reset", "in a task group", "wrapped"])
def test_a_write_whose_answer_was_lost_is_in_doubt(project, host, model, how):
    files = {"agents/assistant.md": "---\ntools: [send]\n---", "tools/mail.py": UNANSWERED}
    model.reply(call("send", how=how)).reply(call("send", how=how))

    assert "may or may not" in warning(host(project(files)).chat())


def test_a_fork_is_not_told_that_a_call_which_waits_has_run(crew, host):
    server = host(crew.folder)
    server.chat("refund bob", threadId="t")
    fork(server, "t", "fork")

    assert "has already run" not in warning(server.chat("refund bob", threadId="fork"))


def test_a_forks_word_does_not_keep_an_admin_from_settling_the_original(crew, host):
    alice = host(crew.folder, users=True)
    bob, root = alice.as_user("bob@acme"), alice.as_user("root@acme!")
    crew.hold("ann")
    original = alice.open("pay ann", threadId="t", runId="r")
    crew.wait("ann")
    alice.json("PUT", "/api/threads/t/access/bob", {"level": "view"})
    fork(bob, "t", "his")
    alice.json("POST", "/api/runs/r/cancel")
    original.finish()
    settle(bob, *doubts(bob), False)

    assert settle(root, *doubts(root), True).status_code == 200


def test_an_approval_given_in_doubt_does_not_cover_a_write_since_confirmed(crew, host):
    server = host(crew.folder)
    stop_in(server, crew, "ann", "pay ann", threadId="t")
    asked = server.chat("pay ann", threadId="t")
    settle(server, *doubts(server), True)

    assert "has confirmed" in warning(server.resume(asked, {"approved": True}))
    assert crew.counts == {"pay ann": 1}


ODD = """
import os
import httpx
from perdure import ToolContext, tool

@tool
def odd(how: str, ctx: ToolContext):
    if how == "never sent":
        raise httpx.ConnectTimeout("No route.") from TimeoutError()
    if how == "secret":
        raise OSError(os.environ["BANK_API_KEY"])
    ctx.state["big"] = 10**5000
    return 10**5000
"""


def test_odd_endings_of_a_write_are_told_truly(project, host, model, monkeypatch):
    monkeypatch.setenv("BANK_API_KEY", "very-secret-value")
    model.reply(*(call("odd", how=how) for how in ("never sent", "secret", "big")))
    files = {"agents/assistant.md": "---\ntools: [odd]\n---", "tools/odd.py": ODD}

    never_sent, secret, big = host(project(files)).chat().of("TOOL_CALL_RESULT")

    assert never_sent["metadata"]["failed"] and "outcome" not in never_sent["metadata"]
    assert "OSError" in secret["content"] and "very-secret" not in secret["content"]
    assert (big["content"], big["metadata"]["failed"]) == ("<int>", False)
