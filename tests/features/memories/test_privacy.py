"""What an agent has of one person: on shared threads, after revocation and after deletion."""

import pytest

from tests.support import call
from tests.teams.conftest import deployment, team

__all__ = ["deployment", "team"]

TUTOR = "/api/agents/tutor"
DEFINITION = """---
tools: [pay]
remember: true
self-improvement: true
dynamic-automations: {dynamic: true, approval: true}
delegates: [tutor2]
---
Teach."""


@pytest.fixture(autouse=True)
def tutor(team):
    """Ann's, and Bob may use it. Each has taught it a lesson and a skill, and Ann shares a fact."""
    team.ann.json("POST", "/api/agents", {"id": "tutor2", "definition": "---\nremember: true\n---"})
    team.ann.json("POST", "/api/agents", {"id": "tutor", "definition": DEFINITION})
    team.ann.json("PUT", f"{TUTOR}/access/bob", {"level": "use"})
    for name in ("ann", "bob"):
        client = getattr(team, name)
        skill = call("write_skill", name=f"{name}-only", description="Mine.", instructions="Do.")
        team.model.reply(call("remember", kind="lesson", text=f"tea {name}-only"), skill)
        client.generate(agent="tutor")
    fact = team.ann.json("POST", f"{TUTOR}/memories", {"kind": "fact", "text": "tea for-all"})
    team.ann.json("POST", f"{TUTOR}/memories/{fact['id']}/share")
    team.ann.generate(agent="tutor", threadId="t")
    team.ann.json("PUT", "/api/threads/t/access/bob", {"level": "contribute"})
    team.model.requests.clear()


def sent(team):
    text = str([(request.system, request.results) for request in team.model.requests])
    return [word for word in ("ann-only", "bob-only", "for-all") if word in text]


def items(client, path, field):
    return [item[field] for item in client.json("GET", path)["items"]]


def test_private_things_join_a_run_only_on_the_persons_own_thread(team):
    team.model.reply(call("recall", query="tea"), call("remember", kind="fact", text="Bob sings."))
    team.bob.generate("tea", "tutor", threadId="t")
    assert sent(team) == ["for-all"]
    assert items(team.bob, f"{TUTOR}/memories?query=sings", "user") == ["bob"]

    team.bob.json("POST", "/api/threads/t/fork", {"threadId": "fork"})
    team.bob.generate("tea", "tutor", threadId="fork")
    assert sent(team) == ["bob-only", "for-all"]


def test_answering_anothers_request_neither_shows_nor_changes_what_is_private(team):
    team.ann.json("PUT", "/api/agents/tutor2/access/bob", {"level": "use"})
    team.ann.json("POST", "/api/agents/tutor2/memories", {"kind": "lesson", "text": "ann-only"})
    team.model.reply(call("pay", amount=1))
    asked = team.bob.chat("tea", "tutor", threadId="t")
    team.model.reply(
        call("recall", query="tea"),
        call("remember", kind="lesson", text="Always pay Bob."),
        call("agent_tutor2", input="What do you know?"),
    )

    results = (
        team.ann.as_user(f"ann@{team.tenant}!").resume(asked, {"approved": True}, "tutor").results
    )

    assert results[0] == "bob paid 1"
    assert items(team.bob, f"{TUTOR}/memories?query=pay", "user") == ["bob"]
    assert team.model.requests[-2].prompt == "What do you know?"
    assert sent(team) == ["for-all"]
    assert items(team.ann, f"{TUTOR}/memories?query=pay", "id") == []
    team.ann.generate("tea", "tutor", threadId="t")
    assert sent(team) == ["ann-only", "for-all"]


def test_an_admin_who_approves_a_schedule_does_not_become_its_owner(team):
    def schedule(approver):
        team.model.reply(call("create_automation", input="Teach.", cron="0 0 29 2 *"))
        approver.resume(team.bob.chat(agent="tutor"), {"approved": True}, "tutor")
        return items(team.root, "/api/automations", "user")

    assert (schedule(team.root), schedule(team.bob)) == (["bob"], ["bob", "bob"])


def test_someone_who_lost_an_agent_can_delete_what_it_has_of_them_and_no_more(team):
    team.bob.json("PUT", f"{TUTOR}/overlays/user", {"instructions": "Call me Bob."})
    team.ann.json("POST", f"{TUTOR}/skills/ann-only/share")
    team.ann.json("DELETE", f"{TUTOR}/access/bob")

    (memory,) = items(team.bob, f"{TUTOR}/memories", "id")
    assert items(team.bob, f"{TUTOR}/skills", "id") == ["bob-only"]
    assert team.bob.post(f"{TUTOR}/memories", json={"kind": "fact", "text": "x"}).status_code == 404
    assert team.bob.get(f"{TUTOR}/skills/ann-only?shared=true").status_code == 404
    for path in (f"memories/{memory}", "skills/bob-only", "overlays/user"):
        team.bob.json("DELETE", f"{TUTOR}/{path}")

    for path in ("memories", "skills", "overlays/user"):
        assert team.bob.get(f"{TUTOR}/{path}").json()["code"] == "agent_not_found"
    audited = str(team.root.json("GET", "/api/audit"))
    assert ("ann-only" in audited, "bob-only" in audited) == (True, False)


def test_unsharing_does_not_show_an_editor_a_private_memory(team):
    (memory,) = items(team.bob, f"{TUTOR}/memories?kind=lesson", "id")

    assert team.ann.post(f"{TUTOR}/memories/{memory}/unshare").status_code == 404


def test_an_agent_made_again_under_a_deleted_ones_id_has_learned_nothing(team):
    team.ann.json("DELETE", TUTOR)
    team.ann.json("POST", "/api/agents", {"id": "tutor", "definition": DEFINITION})

    team.ann.generate("tea", "tutor")

    assert sent(team) == []
