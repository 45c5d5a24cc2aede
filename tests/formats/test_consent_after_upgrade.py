"""What 0.1.0 stored tells who asked, who wrote, and which writes are in doubt."""

from types import SimpleNamespace

import pytest

from tests.formats.test_released import restore
from tests.formats.write_consent import FILES, SAVED, YES
from tests.support import call, user_message

pytestmark = pytest.mark.empty_database


@pytest.fixture
def team(database_url, project, host, model, request):
    """After the upgrade. Runs that were in flight call `whoami` once, and end."""
    keys = restore(SAVED, database_url, request).split(",")

    def script(asked):
        if asked.prompt == "wire" and not asked.step:
            return call("wire", to="Cy", amount=5)
        return "Done." if "admin=" in str(asked.results) else call("whoami")

    model.script = script
    server = host(project(FILES), database_url=database_url, auth="keys", lease_seconds=1)
    ann, bob, root = map(server.as_user, keys)
    return SimpleNamespace(ann=ann, bob=bob, root=root)


def items(client, path):
    return client.json("GET", path)["items"]


def test_writes_of_unknown_outcome_ask_until_they_are_settled(team):
    ann = team.ann
    doubts = {row["threadId"]: row for row in items(ann, "/api/unknown-outcomes")}

    assert {thread: (row["user"], row["arguments"]) for thread, row in doubts.items()} == {
        "doubt": ("ann", {"to": "Cy", "amount": 5}),
        "delegated": ("ann", {"to": "Di"}),
        "shared": ("bob", {"to": "Eve"}),
    }
    assert items(ann, "/api/threads/doubt/messages")[2]["metadata"]["outcome"] == "unknown"
    assert "may or may not" in ann.chat("wire", threadId="delegated").interrupts[0]["message"]
    ann.json("POST", f"/api/unknown-outcomes/{doubts['doubt']['id']}", {"happened": True})
    for thread in ("doubt", "fork"):
        assert "confirmed" in ann.chat("wire", threadId=thread).interrupts[0]["message"]


def test_runs_and_questions_go_back_to_the_person_who_asked(team):
    for name in ("flying", "delegating"):
        run = team.ann.wait_for_run(name)
        assert (run["status"], run["user"]) == ("completed", "ann")
        told = [result for result in team.ann.events(name).results if "admin=" in result]
        assert set(told) == {"ann admin=False"}

    (asked,) = items(team.ann, "/api/approvals")
    assert asked["requester"] == "ann"
    started = team.root.json("POST", f"/api/approvals/{asked['id']}", YES)
    made = team.ann.wait_for_run(started["runId"])["toolCalls"]
    assert [each["result"] for each in made] == ["ann refunded", "ann admin=False"]


def test_messages_name_their_authors_and_keep_others_from_changing_them(team):
    shared = items(team.bob, "/api/threads/shared/messages")

    assert [(message["author"], message["runId"]) for message in shared] == [
        *(("ann", "hers"), ("assistant", "hers")),
        *(("bob", "his"), *[("assistant", "his")] * 3),
    ]
    assert all(message["createdAt"] for message in items(team.ann, "/api/threads/fork/messages"))
    edit = {"threadId": "shared", "runId": "r", "messages": [user_message("No", shared[0]["id"])]}
    assert team.bob.post("/api/agents/assistant/ag-ui", json=edit).status_code == 403
    his = [user_message("Better", shared[2]["id"])]
    assert team.bob.chat(None, threadId="shared", messages=his).outcome == "success"
