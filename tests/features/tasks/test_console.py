import pytest
from playwright.sync_api import expect

from tests.browser.steps import (
    assert_inert,
    hostile_text,
    hover,
    set_hidden,
    submit_after_a_lost_reply,
)
from tests.support import call, wait_for

TOOL = '''
from perdure import tool

@tool(approval=True)
def refund(note: str) -> str:
    """Refund an order."""
    return note
'''


def submit_each_prompt(request):
    return "Done." if request.step else call("submit_task", result=request.prompt)


def checked_task(server, title):
    task = server.json(
        "POST", "/api/tasks", {"title": title, "agent": "assistant", "checker": "local"}
    )
    return awaiting_check(server, f"/api/tasks/{task['id']}")


def awaiting_check(server, route):
    wait_for(lambda: server.json("GET", route)["status"] == "needs_check")
    return route


def test_what_needs_a_person_is_dealt_with_in_one_place(project, host, model, visit):
    files = {"agents/assistant.md": "---\ntools: [refund]\n---\nHi.", "tools/shop.py": TOOL}
    server = host(project(files | {"agents/clerk.md": "Count."}), users=True)
    moves = {
        "Count": call("report_stuck", reason="The door is locked.", fix="Give me the key."),
        "under the mat": call("submit_task", result="There are **12**."),
        "the cellar too": call("submit_task", result="There are **15**."),
        "Refund": call("refund", note="Paid back"),
    }
    model.script = lambda request: [
        "Done." if request.step else [m for word, m in moves.items() if word in request.prompt][-1]
    ]
    console = visit(server, "tasks", key="alice@acme")
    console.sees("No tasks yet")
    console.click("New task")
    console.field("Title").fill("Count the chairs")
    console.field("Checker").fill("Alice")
    console.click("Create task")
    expect(console.scope.get_by_role("alert")).to_contain_text("Did you mean alice?")
    console.submit("Create task", checker="alice")
    console.sees("Give me the key.")
    assert server.chat("Refund").interrupts

    console.go("needs-you")
    expect(console.page.locator(".count")).to_have_text("2")
    console.click("Approve")
    wait_for(lambda: model.last.results == ["Paid back"])
    console.click("Unblock")
    console.submit("Unblock", note="It is under the mat", agent="clerk")
    console.sees("There are 12.")
    console.click("Send back")
    console.submit("Send back", reason="Do the cellar too")
    console.sees("There are 15.")
    console.click("Approve")
    console.sees("Nothing needs you")
    (task,) = server.json("GET", "/api/tasks")["items"]
    assert (task["status"], task["agent"]) == ("done", "clerk")


def test_a_task_is_approved_only_as_it_was_read(project, host, model, visit):
    server = host(project())
    model.script = submit_each_prompt
    older, newer = checked_task(server, "Older"), checked_task(server, "Newer")
    console = visit(server, "tasks")
    approve = console.page.locator(".item", has_text="Older").get_by_role("button", name="Approve")
    aimed = hover(approve)

    server.json("POST", f"{newer}/reject", {"reason": "Longer.\n\n" * 4})
    expect(console.page.locator(".item").first).to_contain_text("Longer.")
    console.settle()
    assert approve.bounding_box() == pytest.approx(aimed, abs=1)

    set_hidden(console, True)
    server.json("POST", f"{older}/reject", {"reason": "A second draft."})
    awaiting_check(server, older)
    console.expected = "409"
    approve.click()
    console.sees("has been worked on since you saw it")
    console.sees("A second draft.")
    assert server.json("GET", older)["status"] == "needs_check"
    approve.click()
    wait_for(lambda: server.json("GET", older)["status"] == "done")


def test_a_lost_reply_creates_one_task_and_hostile_text_stays_text(project, host, model, visit):
    server = host(project())
    text = hostile_text(server)
    endings = [call("submit_task", result=text), call("report_stuck", reason=text, fix=text)]
    model.script = lambda request: ["Done." if request.step else endings.pop()]
    console = visit(server, "tasks")
    task = {"title": text[:256], "details": text, "checker": "local"}

    console.click("New task")
    submit_after_a_lost_reply(console, "Create task", "/api/tasks", **task)
    assert len(server.json("GET", "/api/tasks")["items"]) == 1

    server.json("POST", "/api/tasks", task | {"agent": "assistant"})
    wait_for(lambda: len(server.json("GET", "/api/needs-you")["items"]) == 2)
    assert_inert(console, "tasks", "needs-you", "agents/assistant/work")
    expect(console.page.locator("main h2")).to_have_text(["Tasks", "Runs"])


def test_a_task_says_what_it_waits_for_and_every_row_stays_current(project, host, model, visit):
    files = {"agents/assistant.md": "---\ntools: [refund]\n---\nHi.", "tools/shop.py": TOOL}
    server = host(project(files))
    model.reply(call("refund", note="Paid")).reply(call("report_stuck", reason="Shut", fix="Open"))

    def create(title, **more):
        return server.json("POST", "/api/tasks", {"title": title, "agent": "assistant", **more})

    first = create("Pay back")
    create("Write to them", after=[first["id"]], wake=False)
    for number in range(50):
        create(f"Later {number}", wake=False)
    console = visit(server, "tasks")
    rows = console.page.locator(".item")
    console.click("Show more")
    expect(rows.nth(51)).to_contain_text("Waits for approval of refund, in its thread.")
    expect(rows.nth(50)).to_contain_text("Waits for the task Pay back.")

    rows.first.get_by_role("button", name="Skip").click()
    console.sees("It cannot be started again")
    console.submit("Skip")
    expect(rows.first).to_contain_text("Skipped")
    (asked,) = server.json("GET", "/api/approvals")["items"]
    server.json("POST", f"/api/approvals/{asked['id']}", {"approved": True})
    expect(rows.nth(51)).to_contain_text("Stuck")

    console.follow("Pay back")
    expect(rows).to_have_count(1)
    console.follow("Thread")
    console.sees("View run")
    model.reply(call("submit_task", result="Paid back."))
    console.say("It is open now")
    wait_for(lambda: server.json("GET", f"/api/tasks/{first['id']}")["status"] == "done")
