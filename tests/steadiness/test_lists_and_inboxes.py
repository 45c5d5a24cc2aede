"""Lists and inboxes have bounds, and a list read in parts is still whole."""

from tests.support import Hold, call


def test_an_inbox_refuses_past_its_limit_and_takes_a_repeat_once(project, host, model):
    server = host(project(), max_inbox_messages=2)
    model.reply(hold := Hold(), call("anything"))  # So that the run has a next step.
    live = server.open("First", threadId="t")
    hold.wait()

    def post(text):
        return server.post("/api/threads/t/inbox", json={"input": text, "runId": text})

    answers = [post(text) for text in ("a", "a", "b", "b", "c")]

    assert [answer.status_code for answer in answers] == [202, 202, 202, 202, 429]
    assert "retry-after" in answers[-1].headers
    hold.release()
    live.finish()
    assert model.last.texts("user") == ["First", "a", "b"]


def test_a_page_of_messages_is_bounded_in_bytes(project, host, database_url):
    server = host(project({"agents/assistant.md": "Help."}), database_url=database_url)
    history = [{"id": str(n), "role": "assistant", "content": "x" * (3 << 20)} for n in range(3)]
    server.chat(None, threadId="t", messages=history)

    last = server.json("GET", "/api/threads/t/messages")
    first = server.json("GET", f"/api/threads/t/messages?cursor={last['nextCursor']}")

    assert [[m["id"] for m in page["items"]] for page in (first, last)] == [["0"], ["1", "2"]]
    assert first["nextCursor"] is None


def test_lists_merge_a_persons_own_with_what_is_shared(project, host, model, database_url):
    files = {"agents/assistant.md": "---\ndelegates: [clerk]\n---", "agents/clerk.md": "Count."}
    alice = host(project(files), users=True, database_url=database_url)
    bob, root = alice.as_user("bob@acme"), alice.as_user("root@acme!")
    alice.generate(runId="a1")
    model.reply(call("agent_clerk", input="Count"))
    bob.generate(runId="b1")
    bob.generate(runId="private")
    root.generate(runId="r1", threadId="a1")
    alice.as_user("alice@other").generate(runId="elsewhere")
    bob.json("PUT", "/api/threads/b1/access/alice", {"level": "view"})

    def pages(path):
        cursor = {}
        while True:
            page = alice.json("GET", path, params={"limit": 1, **cursor})
            yield from (
                (item.get("parentRunId") and "delegate") or item["id"] for item in page["items"]
            )
            if not (cursor := page["nextCursor"] and {"cursor": page["nextCursor"]}):
                return

    assert list(pages("/api/runs")) == ["r1", "delegate", "b1", "a1"]
    assert list(pages("/api/threads")) == ["a1", "b1"]
