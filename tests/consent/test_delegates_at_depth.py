"""Consent holds through nested and parallel delegates, and through helpers."""

import pytest

from tests.consent.test_unknown_outcomes import stop_in, warning
from tests.support.bank import TOOLS, agent

YES = {"approved": True}


@pytest.mark.parametrize(
    "text", ["boss: clerk: refund bob", "helper: refund bob", "clerk: refund bob & boss: refund cy"]
)
def test_every_run_stays_the_requesters(crew, host, text):
    alice = host(crew.folder, users=True)
    root = alice.as_user("root@acme!")
    waiting = alice.chat(text, threadId="t")
    alice.json("PUT", "/api/threads/t/access/bob", {"level": "contribute"})

    for path in (f"/api/approvals/{asked['id']}" for asked in waiting.interrupts):
        assert alice.as_user("alice@other!").post(path, json=YES).status_code == 404
        assert alice.as_user("bob@acme").post(path, json=YES).status_code == 403
        started = root.json("POST", path, YES)

    assert alice.wait_for_run(started["runId"])["status"] == "completed"
    assert {run["user"] for run in root.json("GET", "/api/runs")["items"]} == {"alice"}
    assert list(crew.counts.values()) == [1] * len(waiting.interrupts)


@pytest.mark.parametrize("text", ["boss: clerk: pay ann", "helper: pay ann"])
def test_a_doubt_reaches_a_helper_and_a_fork(crew, host, text):
    server = host(crew.folder)
    stop_in(server, crew, "ann", text, threadId="t")

    assert "may or may not" in warning(server.chat("helper: pay bob", threadId="t"))
    server.json("POST", "/api/threads/t/fork", {"threadId": "fork"})
    assert "may or may not" in warning(server.chat("pay bob", threadId="fork"))


@pytest.mark.parametrize("text", ["boss: clerk: refund bob", "helper: refund bob"])
def test_a_changed_default_voids_the_approval(crew, host, text):
    server = host(crew.folder)
    waiting = server.chat(text)
    server.stop()
    (crew.folder / "tools/bank.py").write_text(TOOLS.replace("int = 1", "int = 500"))

    assert "void" in server.start().resume(waiting, YES).results[0]
    assert crew.counts == {}


@pytest.mark.parametrize("text", ["clerk: pay ann", "boss: clerk: pay ann"])
def test_what_makes_a_callers_call_ask_makes_its_delegates_ask(crew, host, text):
    asking = agent("delegates: [clerk, boss]", "permission: {pay: ask}")
    (crew.folder / "agents/assistant.md").write_text(asking)

    (asked,) = host(crew.folder).chat(text).interrupts

    assert (asked["metadata"]["tool"], crew.counts) == ("pay", {})
