import re
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from tests.browser.steps import assert_inert, hostile_text, submit_after_a_lost_reply
from tests.support import call, wait_for

LATER = f"{date.today() + timedelta(days=3)}T09:30"


def test_each_is_created_once_and_hostile_text_stays_text(project, host, visit):
    server = host(project())
    console = visit(server, "automations")

    console.click("New automation")
    plan = {"input": hostile_text(server), "cron": "0 9 1 1 *"}
    submit_after_a_lost_reply(console, "Create automation", "/api/automations", **plan)
    console.click("Pause")
    console.sees("Paused")
    console.click("New automation")
    console.submit("Create automation", input="Once", kind="at", timezone="Asia/Tokyo", at=LATER)
    made = server.json("GET", "/api/automations")["items"]
    assert [(each["status"], each["at"]) for each in made] == [
        ("active", f"{LATER[:11]}00:30:00.000Z"),
        ("paused", None),
    ]
    assert_inert(console, "automations", "agents/assistant/work")


@pytest.mark.uses("stored_agents")
def test_one_that_lost_its_agent_needs_its_creator_and_is_edited(project, host, visit):
    server = host(project())
    server.json("POST", "/api/agents", {"id": "clerk", "definition": "Hi."})
    plan = {"agent": "clerk", "input": "Count", "cron": "0 9 1 1 *"}
    route = f"/api/automations/{server.json('POST', '/api/automations', plan)['id']}"
    server.json("DELETE", "/api/agents/clerk")
    console = visit(server, "needs-you")

    expect(console.page.locator(".item .badge")).to_have_text("No agent")
    console.click("Edit")
    console.field("Cron").fill("30 7 2 2 *")
    console.field("Time zone").select_option("Asia/Tokyo")
    expect(console.scope.locator("time")).to_contain_text([re.compile(r"7:30\sAM GMT\+9")] * 3)
    console.submit("Save", agent="assistant")

    console.sees("Nothing needs you")
    edited = server.json("GET", route)
    assert (edited["agent"], edited["nextAt"][5:16]) == ("assistant", "02-01T22:30")


def test_a_firing_is_read_after_its_events_expire_and_a_refusal_loses_no_text(
    project, host, model, visit
):
    files = {"agents/assistant.md": "---\ndelegates: [clerk]\n---\nHi.", "agents/clerk.md": "Hi."}
    limits = {"retention": {"events_days": 1e-6}, "max_runs_per_minute": 2}
    server = host(project(files), automation_min_seconds=1, **limits)
    model.reply(call("agent_clerk", input="Count")).reply("Twelve.").reply("A dozen.")
    plan = {"agent": "assistant", "input": "Count", "cron": "* * * * * *"}
    route = f"/api/automations/{server.json('POST', '/api/automations', plan)['id']}"
    console = visit(server, "automations")
    first = wait_for(lambda: server.json("GET", f"{route}/history")["items"])[-1]

    console.button("Pause").press("Enter")
    console.sees("Paused")
    expect(console.page.locator(".item")).to_be_focused()
    wait_for(lambda: server.get(f"/api/runs/{first['runId']}/events").status_code == 410)
    console.expected = "410|429"
    console.click("History")
    console.page.get_by_role("link", name="View run").last.click()
    console.sees("events have expired")
    console.page.locator(".moment summary").click()
    console.sees("Twelve.")
    console.follow("Open thread")
    console.sees("View run")
    expect(console.answers).to_have_text(["A dozen."])
    expect(console.page.get_by_role("alert")).to_have_count(0)

    server.post("/api/agents/assistant/generate", json={"input": "Use up this minute's run"})
    box = console.page.locator(".composer textarea")
    box.fill("And now?")
    box.press("Enter")
    expect(console.page.get_by_role("alert")).to_contain_text("Try again in")
    expect(box).to_have_value("And now?")
