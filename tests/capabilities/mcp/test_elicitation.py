"""A server's question reaches the person whose call it is, and the call happens once."""

import json

import pytest

from tests.support import call, perdure, wait_for
from tests.support.questions import Asking

KINDS = {"modern": {}, "legacy": {"legacy": True}, "sse": {"sse": True}}
ANSWER = {"answer": {"size": "large"}}
ACCEPTED = {"action": "accept", "content": {"count": 2, "size": "large"}}


@pytest.fixture
def asking(request, agents, model):
    """A server, and a project whose agent buys what it is told and repeats the result."""
    with Asking(**KINDS[request.param]) as shop:
        keys = {"tools": ["shop__buy", "shop__price"], "mcp-servers": {"shop": {"url": shop.url}}}
        shop.project = agents(assistant=keys)

        def script(request):
            tool, item = request.prompt.split()
            return request.results[-1] if request.results else call(f"shop__{tool}", item=item)

        model.script = script
        yield shop


def dismissed(server, events):
    resume = [{"interruptId": each["id"], "status": "cancelled"} for each in events.interrupts]
    return server.chat(None, threadId=events.thread_id, resume=resume)


@pytest.mark.parametrize("asking", KINDS, indirect=True)
def test_forms_and_links(asking, host):
    alice = host(asking.project, users=True)
    events, bobs = alice.chat("buy form"), (bob := alice.as_user("bob@acme")).chat("buy twice")
    (asked,) = events.interrupts
    assert asked["message"] == "shop asks: Which form?"
    form = asked["responseSchema"]["properties"]["answer"]
    assert form["required"] == ["size"] and form["properties"]["size"]["enum"] == ["small", "large"]
    unfit = alice.post(f"/api/approvals/{asked['id']}", json={"answer": {"size": "huge"}})
    assert unfit.status_code == 409
    assert json.loads(alice.resume(events, ANSWER).text) == [ACCEPTED]
    bobs = bob.resume(bobs, ANSWER)
    assert json.loads(dismissed(bob, bobs).text) == [ACCEPTED, {"action": "cancel"}]

    events = alice.chat("buy link")
    assert events.interrupts[0]["metadata"]["url"] == "https://shop.example/pay"
    assert json.loads(alice.resume(events, {"answer": "Continue"}).text) == [{"action": "accept"}]
    events = alice.chat("buy script")
    assert "not to a web page" in events.custom("perdure.warning")[0]["message"]
    assert json.loads(events.text) == [{"action": "cancel"}]
    assert asking.begun == ["form", "twice", "link", "script"]
    alice.stop()


@pytest.mark.parametrize("asking", ["modern", "legacy"], indirect=True)
def test_across_a_restart(asking, host):
    server = host(asking.project, lease_seconds=1)
    write, read = server.chat("buy form"), server.chat("price form")
    server.stop()
    server.start()
    assert json.loads(server.resume(read, ANSWER).text) == [ACCEPTED]
    said = server.resume(write, ANSWER).text
    if asking.legacy:  # The call had begun, and its connection is gone.
        assert "outcome is unknown" in said and len(asking.begun) == 3
    else:
        assert json.loads(said) == [ACCEPTED] and len(asking.begun) == 2
    server.stop()


@pytest.mark.parametrize("asking", ["legacy"], indirect=True)
def test_the_answer_reaches_the_replica_that_holds_the_call(asking, host, serve, postgres_url):
    one, other = (start(asking.project, database_url=postgres_url) for start in (host, serve))
    events = other.resume(one.chat("buy twice"), ANSWER)
    assert json.loads(other.resume(events, ANSWER).text) == [ACCEPTED] * 2
    assert asking.begun == ["twice"]
    one.stop()


@pytest.mark.parametrize("asking", ["legacy"], indirect=True)
def test_a_question_that_is_left_behind_is_cancelled_at_its_server(asking, host, model):
    server = host(asking.project)
    events = server.chat("buy form")
    model.reply("As you wish.")
    resume = [{"interruptId": events.interrupts[0]["id"], "status": "cancelled"}]
    server.chat("Never mind", threadId=events.thread_id, resume=resume)
    wait_for(lambda: asking.replies == [{"action": "cancel"}])
    server.json("DELETE", f"/api/threads/{server.chat('buy form').thread_id}")
    wait_for(lambda: asking.ended == 2)
    server.stop()


@pytest.mark.parametrize("asking", ["sse"], indirect=True)
def test_a_question_that_could_be_anothers_goes_to_nobody(asking, host):
    alice = host(asking.project, users=True)
    with alice.as_user("bob@acme").open("buy hold") as bobs:
        wait_for(lambda: asking.calls)
        events = alice.chat("buy form")
        assert "meant for another call" in events.custom("perdure.warning")[0]["message"]
        asking.release.set()
        assert bobs.finish().text == "shop: buy hold"
    alice.stop()


@pytest.mark.parametrize("asking", ["legacy"], indirect=True)
def test_an_error_that_asks_for_a_visit_first(asking, host):
    server = host(asking.project)
    events = server.chat("buy visit")
    assert events.interrupts[0]["metadata"]["url"] == "https://shop.example/pay"
    assert server.resume(events, {"answer": "Continue"}).text == "shop: buy visit"
    server.stop()


@pytest.mark.parametrize("asking", ["modern"], indirect=True)
def test_in_the_terminal(asking):
    lines = "buy form\nhuge\nlarge\nmany\n\nyes\nred, blue\n"
    done = perdure("chat", cwd=asking.project, stdin=lines)
    assert "is not one of" in done.stdout + done.stderr
    more = {"gift": True, "colours": ["red", "blue"]}
    assert asking.replies == [{"action": "accept", "content": ACCEPTED["content"] | more}]
