def answer_of(events):
    message = events.of("TEXT_MESSAGE_START")[-1]["messageId"]
    return f"/api/threads/{events.thread_id}/messages/{message}/feedback"


def listed(client, **query):
    return client.json("GET", "/api/feedback", params=query)["items"]


def counts(client):
    items = client.json("GET", "/api/feedback/counts")["items"]
    return [(item["agent"], item["version"], item["up"], item["down"]) for item in items]


def test_a_rating_keeps_its_run_and_version_and_is_counted_by_them(project, host, database_url):
    alice = host(project(), users=True, database_url=database_url)
    bob, root = alice.as_user("bob@acme"), alice.as_user("root@acme!")
    alice.json("POST", "/api/agents", {"id": "poet", "definition": "Rhyme."})
    first = alice.chat(agent="poet", threadId="poem")
    alice.json("PUT", "/api/agents/poet", {"definition": "Rhyme well."})
    second = alice.chat(agent="poet", threadId="poem")
    alice.json("PUT", "/api/threads/poem/access/bob", {"level": "view"})

    alice.json("PUT", answer_of(first), {"score": 1})
    rated = alice.json("PUT", answer_of(first), {"score": -1, "comment": " No rhyme.\0 "})
    alice.json("PUT", answer_of(second), {"score": 1})
    bob.json("PUT", answer_of(second), {"score": 1})

    assert (rated["runId"], rated["version"], rated["user"]) == (first.run_id, "1", "alice")
    assert rated["comment"] == "No rhyme.\0"
    assert listed(root, score=-1) == listed(root, agent="poet", version="1") == [rated]
    assert [item["user"] for item in listed(bob, threadId="poem")] == ["bob"]
    assert listed(bob, user="alice") == listed(alice.as_user("root@other!")) == []
    assert counts(root) == [("poet", "2", 2, 0), ("poet", "1", 0, 1)]

    bob.json("DELETE", answer_of(second))
    assert counts(root) == [("poet", "2", 1, 0), ("poet", "1", 0, 1)]

    fork = alice.json("POST", "/api/threads/poem/fork", {})["id"]
    in_fork = answer_of(first).replace("poem", fork)
    assert alice.json("PUT", in_fork, {"score": 1})["version"] == "1"
    alice.json("DELETE", "/api/threads/poem")
    assert counts(root) == [("poet", "1", 1, 0)]


def test_only_an_answer_is_rated_and_only_up_or_down(project, host):
    server = host(project())
    events = server.chat(threadId="t")
    question = server.json("GET", "/api/threads/t/messages")["items"][0]["id"]
    for body in ({"score": 0}, {"score": 5}, {"score": True}, {"score": 1, "comment": "x" * 10001}):
        assert server.put(answer_of(events), json=body).json()["code"] == "invalid_request"
    for message, code in ((question, "invalid_request"), ("absent", "message_not_found")):
        refused = server.put(f"/api/threads/t/messages/{message}/feedback", json={"score": 1})
        assert refused.json()["code"] == code
    assert listed(server) == []
