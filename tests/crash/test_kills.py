"""SIGKILL. The victim is a process of its own, and its successor a thread of this one."""

import re
import sys
from pathlib import Path

from tests.support import Hold, call, perdure, think, wait_for

STALLS = ("before-dispatch", "after-message", "before-last-event")
HOLDS = ("mid-call", "after-result", "mid-text")
MID_TOOL = {"mid-write": "pay", "mid-read": "look", "mid-idempotent": "reserve"}
BOUNDARIES = (*STALLS, *HOLDS, *MID_TOOL)


def two_steps(holds):
    """The prompt is the boundary. Each hold catches only the first request that reaches it."""

    def script(request):
        name = request.prompt

        def at(boundary):
            return [holds[name]] if name == boundary and not holds[name].reached.is_set() else []

        if request.step == 0:
            made = call(MID_TOOL.get(name, "pay"), to=name)
            return [think("Hm."), "One moment.", made, *at("mid-call")]
        return [*at("after-result"), "All", *at("mid-text"), " done."]

    return script


def essentials(messages):
    return [(m["id"], m["role"], m.get("content") or "", m.get("toolCalls")) for m in messages]


def test_one_kill_catches_a_run_at_every_boundary(
    bank, serve, host, model, agui_check, database_url, whole_log
):
    settings = {"database_url": database_url, "lease_seconds": 3, "background_concurrency": 1}
    stalling = Path(__file__).with_name("stalling.py")
    victim = serve(bank.folder, program=sys.executable, command=stalling, **settings)
    holds = {name: Hold() for name in HOLDS}
    model.script = two_steps(holds)
    bank.hold(*MID_TOOL, "background")
    chats = {name: agui_check(victim).start(name, runId=name) for name in BOUNDARIES}
    victim.submit("background", runId="background")
    victim.submit("queued", runId="queued")
    wait_for(lambda: all((bank.folder / f"stalled-{name}").exists() for name in STALLS))
    wait_for(lambda: all(map(bank.entries, [*MID_TOOL, "background"])))
    holds["after-result"].wait()
    chats["mid-call"].until("TOOL_CALL_ARGS")
    for kind in ("TOOL_CALL_RESULT", "TEXT_MESSAGE_CONTENT"):
        chats["mid-text"].until(kind)
    successor, watching = None, {}
    if database_url.startswith("postgres"):  # These clients keep their connection throughout.
        successor = host(bank.folder, **settings)
        for name in ("mid-call", "mid-text"):
            chats[name].hang_up()
            chats[name].server = successor
            watching[name] = chats[name].start(None, runId=name)
            watching[name].until("TOOL_CALL_ARGS")

    victim.kill()
    bank.release(*MID_TOOL, "background")
    successor = successor or host(bank.folder, **settings)

    for name, chat in chats.items():
        chat.finish(cut=name not in watching)
        if name not in watching:
            chat.reattach(successor)
        thread = successor.json("GET", f"/api/threads/{chat.thread_id}/messages")["items"]
        assert essentials(chat.messages) == essentials(thread)
        prompt, thought, said, result, answer = (text for _, text in chat.transcript)
        assert (prompt, thought, said, answer) == (name, "Hm.", "One moment.", "All done.")
        assert ("unknown" if name == "mid-write" else f"{name}: done") in result
        assert chat.pending == []
        check_run(name, whole_log(successor, name), bank, model)
    for name in ("background", "queued"):
        assert (whole_log(successor, name).text[-9:], len(bank.entries(name))) == ("All done.", 1)


def check_run(name, events, bank, model):
    effects = bank.entries(name)
    assert len(effects) == (2 if name in ("mid-read", "mid-idempotent") else 1)
    assert len({effect["key"] for effect in effects}) == 1
    requests = [request for request in model.requests if request.prompt == name]
    assert len(requests) == (3 if name in HOLDS else 2)
    assert len({re.search(r"current_time_utc: \S+", str(r.body))[0] for r in requests}) == 1
    assert events.of("STEP_STARTED")[-1]["stepName"] == "step-1"
    steps = [step.get("metadata", {}) for step in events.of("STEP_FINISHED")]
    lost = [each for step in steps for each in step.get("calls", ()) if each["estimated"]]
    total = 30 + sum(each["usage"]["totalTokens"] for each in lost)
    assert (events.outcome, events[-1]["usage"][0]["totalTokens"]) == ("success", total)
    assert sum(step["usage"]["totalTokens"] for step in steps if step) == total


def test_after_a_kill_a_write_needs_a_person_and_an_approved_one_is_not_repeated(
    bank, serve, host, model
):
    victim = serve(bank.folder)
    refused = perdure("serve", bank.folder, "--port", 0, check=False)
    assert refused.returncode != 0
    assert "Another server is using" in refused.stderr
    assert "Traceback" not in refused.stderr
    bank.hold("pay", "refund")
    model.script = lambda r: call(r.prompt, to=r.prompt) if r.step < 2 else "Done."
    victim.open("pay", runId="pay").close()
    asked = victim.chat("refund").interrupts[0]
    approval = f"/api/approvals/{asked['id']}", {"approved": True, "scope": "thread"}
    approved = victim.json("POST", *approval)["runId"]
    wait_for(lambda: len(bank.entries()) == 2)

    victim.kill()
    bank.release("pay", "refund")
    successor = host(bank.folder)

    assert successor.json("POST", *approval)["runId"] == approved
    for run_id in ("pay", approved):
        events = successor.events(run_id)
        assert "outcome is unknown" in events.results[0]
        assert "may or may not" in events.interrupts[0]["message"]
    assert bank.counts == {"pay pay": 1, "refund refund": 1}
    assert successor.resume(successor.events("pay"), {"approved": True}).text == "Done."
    assert len({entry["key"] for entry in bank.entries("pay")}) == 2


def test_a_run_that_kills_its_server_three_times_fails_alone(bank, serve, host, model, whole_log):
    server, slow, deadly = serve(bank.folder), Hold(), Hold()
    replies = {"Bystander": ["Slow", slow], "Poison": [deadly, call("look", to="poison")]}
    model.script = lambda request: replies.get(request.prompt, "OK")
    server.open("Bystander", runId="bystander").until("TEXT_MESSAGE_CONTENT")
    server.open("Poison", runId="poison", threadId="t").close()
    deadly.release()
    for crash in (1, 2, 3):
        if crash > 1:
            server.start(wait=False)
        wait_for(lambda: server.process.poll() is not None)
        assert len(bank.entries()) == crash

    slow.release()
    successor = host(bank.folder)

    assert whole_log(successor, "poison")[-1]["code"] == "run_crashed"
    assert whole_log(successor, "bystander").outcome == "success"
    assert successor.chat("Well?", threadId="t").text == "OK"
    assert "outcome is unknown" in model.last.results[0]
    assert len(bank.entries()) == 3
