"""A run becomes a case, which passes for as long as the agent does the same."""

import json

import pytest
import yaml
from typer.testing import CliRunner

from perdure.cli.main import app
from tests.features.evals.conftest import script
from tests.support import HttpError, call

AWKWARD = ["no", "1.50", "a: b # c", "x\n  k: v: w\n- |\n", " lead", "\u2028\x85\0 'é\"", "null"]


def agreeable(request):
    is_judge = "You judge whether" in request.system
    return json.dumps({"reason": "", "pass": True}) if is_judge else script(request)


def test_every_kind_of_run_becomes_a_case_that_does_the_same(desk, host, model):
    model.script = agreeable
    server = host(desk.folder, users=True)
    manager = server.as_user("meg@acme+manager")
    for text in AWKWARD:
        last = server.chat(text, threadId="t")
    runs = {"awkward": last.run_id}
    server.chat("weather city=Rome", threadId="t")
    runs["called"] = server.chat("weather city=Oslo", threadId="t", state={"tab": 1}).run_id
    runs["delegated"] = server.chat("agent_clerk input=weather city=Oslo").run_id
    for name, approved in (("approved", True), ("denied", False)):
        asked = server.chat("send text=Hi")
        runs[f"asked-{name}"] = asked.run_id
        runs[name] = server.resume(asked, {"approved": approved}).run_id
    runs["unanswered"] = server.chat("send text=Hi").run_id
    runs["waited"] = server.chat("refund amount=250", threadId="w").run_id
    server.chat("Meanwhile", threadId="w")
    (need,) = manager.json("GET", "/api/needs-you")["items"]
    runs["went-on"] = manager.json("POST", f"/api/approvals/{need['id']}", {"approved": True})[
        "runId"
    ]
    server.wait_for_run(runs["went-on"])
    model.reply(call("paint"))
    painted = server.chat("paint colour=red", tools=[{"name": "paint", "description": "Paint."}])
    runs["client"] = painted.run_id
    model.reply(HttpError(400))
    runs["failed"] = server.chat("Hello").run_id
    cases = {name: server.get(f"/api/runs/{run}/case").text for name, run in runs.items()}
    effects, _ = (desk.folder / "effects").read_text(), model.requests.clear()

    found = desk.tries(cases)

    assert [(name, one) for name, one in found.items() if not one["passed"]] == []
    assert (desk.folder / "effects").read_text() == effects
    for name, word in {"called": "weather", "approved": "send", "went-on": "refund"}.items():
        assert f"really {word}" in found[name]["answer"]
    assert "denied" in found["denied"]["answer"]
    longest = max((request.messages for request in model.requests), key=len)
    assert [m["content"] for m in longest if m["role"] == "user"][: len(AWKWARD)] == AWKWARD
    called = yaml.safe_load(cases["called"])
    assert called["expect"]["calls"] == [{"name": "weather", "arguments": {"city": "Oslo"}}]
    assert (called["user"], called["state"]) == ({"id": "alice", "tenant": "acme"}, {"tab": 1})
    assert yaml.safe_load(cases["approved"])["expect"]["approval"] == "send"


@pytest.mark.uses("feedback")
def test_a_run_that_was_rated_down_expects_better(desk, host, monkeypatch):
    server = host(desk.folder)
    monkeypatch.setenv("SHOP_TOKEN", "a-long-token")
    events = server.chat("Use a-long-token", threadId="t")
    answer = events.of("TEXT_MESSAGE_START")[0]["messageId"]
    rating = {"score": -1, "comment": "It never says Sorry"}
    server.json("PUT", f"/api/threads/t/messages/{answer}/feedback", rating)

    case = CliRunner().invoke(app, ["case", events.run_id]).stdout

    assert "a-long-token" not in case
    (judged,) = desk.tries({"rated": case})["rated"]["modelJudged"]
    assert judged["rubric"].endswith("It never says Sorry") and not judged["passed"]
