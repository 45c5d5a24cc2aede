"""The host's own data on runs and threads, and finding threads by it or by their words."""

import re

import pytest

from perdure import Agent, PerdureError
from perdure.core.metadata import SERVER_KEYS
from perdure.store import labels
from perdure.testing import ScriptedModel
from perdure.web import thread_search
from tests.durable.desk import desk, send, told  # noqa: F401
from tests.support import ROOT, Hold, call, think, user_message

TICKET = {"ticket": 42, "plan": "pro", "tags": ["a"]}


def ids(client, kind, *pairs, **params):
    listed = client.json("GET", f"/api/{kind}", params={"metadata": pairs, **params})
    return [item["id"] for item in listed["items"]]


@pytest.mark.parametrize("few", [2, 1000])
def test_every_way_to_ask_takes_it_and_lists_filter_on_it(
    project, host, database_url, monkeypatch, few
):
    monkeypatch.setattr(labels, "FEW", few)
    alice = host(project(), users=True, database_url=database_url)
    bob, root = alice.as_user("bob@acme"), alice.as_user("root@acme!")
    made = alice.generate(threadId="t", runId="1", metadata=TICKET)["metadata"]
    ending = alice.chat(threadId="t", runId="2", forwardedProps={"metadata": TICKET})[-1]
    alice.submit(threadId="u", runId="3", metadata={"ticket": "43", "plan": "pro"})
    alice.wait_for_run("3")
    body = {"input": "Hi", "runId": "4", "metadata": {"a:b": True, "plan": "pro"}}
    alice.json("POST", "/api/threads/u/inbox", body)
    bob.generate(threadId="v", runId="5", metadata=TICKET)
    alice.generate(threadId="t", runId="6")
    alice.as_user("alice@globex").generate(threadId="t", runId="7", metadata=TICKET)

    for given in (made, ending["metadata"], alice.json("GET", "/api/runs/2")["metadata"]):
        assert given.items() >= TICKET.items() and "runtimeContext" in given
    assert "ticket" not in alice.json("GET", "/api/runs/6")["metadata"]
    assert ids(alice, "runs", "plan:pro") == ["4", "3", "2", "1"]
    assert ids(alice, "runs", "plan:pro", "ticket:42") == ["2", "1"]
    assert ids(alice, "runs", "a:b:true") == ["4"]
    assert ids(alice, "runs", "plan:pro", threadId="u", limit=1) == ["4"]
    assert ids(alice, "runs", "plan:free") == ids(bob, "runs", "ticket:43") == []
    assert ids(root, "runs", "ticket:42") == ["5", "2", "1"]
    assert ids(root, "threads", "ticket:42") == ["t", "v"]
    alice.json("PUT", "/api/threads/u/access/bob", {"level": "view"})
    assert ids(bob, "runs", "plan:pro") == ["5", "4", "3"]
    assert ids(bob, "threads", "ticket:43") == ["u"]
    assert alice.get("/api/runs?metadata=ticket").status_code == 422


def test_it_reaches_tools_across_a_delegate_and_a_wait(desk, host):  # noqa: F811
    tool = """
@tool(effect="durable")
async def refund(order: int, ctx: ToolContext) -> str:
    await ctx.wait_for(f"refund:bank{order}-ref")
    return f"ticket {ctx.metadata['ticket']}"
"""
    server = host(desk.deploy(tool))
    server.generate("clerk: refund 1", threadId="t", metadata=TICKET)

    send(server)

    told(server, "ticket 42")
    assert ids(server, "runs", "ticket:42") == ids(server, "runs") and len(ids(server, "runs")) == 4


def test_a_message_with_other_metadata_gets_a_run_of_its_own(project, host, model):
    server = host(project())
    model.reply(hold := Hold(), call("look")).reply("Done.").reply(call("look"))
    server.submit("One", threadId="t", runId="1", metadata=TICKET)
    hold.wait()
    for name, given in (("2", TICKET), ("3", None), ("4", {"ticket": 7}), ("5", None)):
        body = {"input": name, "runId": name, "metadata": given}
        server.json("POST", "/api/threads/t/inbox", body)

    hold.release()

    assert server.wait_for_run("4")["metadata"]["ticket"] == 7
    assert [server.wait_for_run(name)["id"] for name in "2345"] == ["1", "1", "4", "4"]


def test_what_is_past_a_limit_or_is_the_servers_is_refused(project, host):
    server, deep = host(project()), {}
    for _ in range(9):
        deep = {"a": deep}
    many = dict.fromkeys(map(str, range(33)))
    for bad in ([], {"stopReason": "x"}, {"": 1}, {"k" * 65: 1}, {"a": "é" * 5000}, many, deep):
        answer = server.post("/api/agents/assistant/runs", json={"input": "Hi", "metadata": bad})
        assert answer.status_code == 422 and "metadata" in answer.json()["detail"]
    assert ids(server, "threads") == []


def test_every_key_that_the_server_sets_is_kept_from_callers():
    setting = re.compile(r'record\.metadata(?:\[|\.setdefault\()"(\w+)"')
    sources = (file.read_text() for file in (ROOT / "app/perdure").rglob("*.py"))

    found = {name for text in sources for name in setting.findall(text)}

    assert "stopReason" in found and found <= SERVER_KEYS


async def test_python_gives_it_and_gets_it_back():
    agent = Agent()
    with ScriptedModel() as model:
        model.reply("Hi.")
        assert (await agent.generate("Hi", metadata=TICKET)).metadata["ticket"] == 42
    for bad in (object(), float("nan")):
        with pytest.raises(PerdureError, match="metadata"):
            await agent.generate("Hi", metadata={"a": bad})


def test_a_thread_is_renamed_and_labelled_and_a_fork_keeps_both(project, host, database_url):
    server = host(project(), database_url=database_url)
    server.generate(threadId="t", metadata=TICKET)
    before = server.json("GET", "/api/threads/t")

    renamed = server.json("PATCH", "/api/threads/t", {"title": " A\nrefund "})
    changed = server.json("PATCH", "/api/threads/t", {"metadata": {"ticket": 7, "model": "T"}})
    server.json("POST", "/api/threads/t/fork", {"threadId": "f"})
    server.generate(threadId="t", metadata=TICKET)

    assert before["metadata"] == TICKET and renamed == before | {"title": "A refund"}
    assert changed == renamed | {"metadata": {"ticket": 7, "model": "T"}}
    assert (ids(server, "threads", "ticket:42"), ids(server, "threads", "ticket:7")) == (
        [],
        ["t", "f"],
    )
    for bad in ({"title": " "}, {"title": "x" * 201}, {"metadata": "x"}, {"agent": "other"}):
        assert server.patch("/api/threads/t", json=bad).status_code == 422
    assert server.json("PATCH", "/api/threads/t", {"metadata": {}})["metadata"] == {}
    server.json("DELETE", "/api/threads/f")
    assert ids(server, "threads", "ticket:7") == []


def test_threads_are_found_by_what_a_reader_sees_in_them(
    project, host, model, database_url, monkeypatch
):
    alice = host(project(), users=True, database_url=database_url)
    model.reply(think("musing"), call("lookup", about="argument")).reply("Возврат одобрен. ΟΔΟΣ")
    alice.chat("Where is my refund?", threadId="refund")
    alice.chat('It said "100%" in C:\\tmp, 返金 Écran', threadId="refund")
    for text in ("A misspelt parcel", "A lost parcel"):
        alice.chat(None, threadId="parcel", messages=[user_message(text, "m")])
    alice.json("PATCH", "/api/threads/parcel", {"title": "Delivery"})
    bob = alice.as_user("bob@acme")
    bob.chat("My parcel", threadId="bobs")
    alice.as_user("alice@globex").chat("A parcel", threadId="far")

    def found(query, client=alice):
        return ids(client, "threads", query=query)

    for query in ("REFUND", "fun", "возврат where", "οδος", '"100%"', "c:\\TMP", "返金", "éCRAN"):
        assert found(query) == ["refund"], query
    for query in ("musing", "argument", "lookup", "role", "misspelt", "refund parcel", "%%", "\0"):
        assert found(query) == [], query
    assert found("parcel") == found("lost delivery") == ["parcel"]
    assert found("parcel", alice.as_user("root@acme!")) == ["bobs", "parcel"]
    alice.json("PUT", "/api/threads/parcel/access/bob", {"level": "view"})
    assert found("parcel", bob) == ["bobs", "parcel"]
    assert alice.get("/api/threads", params={"query": " ".join("abcdefghijk")}).status_code == 422

    for at_once, seconds, limit in ((1, 60, 1), (100, 0, 50), (1, 0, 50)):
        monkeypatch.setattr(thread_search, "AT_ONCE", at_once)
        monkeypatch.setattr(thread_search, "SECONDS", seconds)
        pages, params = [], {"query": "ok", "limit": limit}
        while not pages or params["cursor"]:
            page = alice.json("GET", "/api/threads", params=params)
            pages.append([item["id"] for item in page["items"]])
            params["cursor"] = page["nextCursor"]
        assert pages == [["parcel"], ["refund"]]
