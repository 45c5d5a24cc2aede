from playwright.sync_api import expect

from tests.support import Hold, call

TOOL = '''
from perdure import tool

@tool(approval=True)
def refund(order: int) -> str:
    """Refund an order."""
    return f"Refunded {order}"
'''
FILES = {"agents/assistant.md": "---\ntools: [refund]\n---\nHi.", "tools/shop.py": TOOL}


def test_a_shared_thread_is_followed_and_then_joined(project, host, model, visit):
    server = host(project(), users=True)
    thread = server.chat("Plan the trip").thread_id
    alice = visit(server, f"chat/{thread}", key="alice@acme")
    alice.click("Share")
    alice.field("User").fill("bob")
    alice.click("Share")
    expect(alice.button("Remove bob")).to_be_visible()

    bob = visit(server, key="bob@acme")
    bob.page.get_by_role("link", name="Plan the trip").click()
    bob.sees("alice lets you view this thread.")
    expect(bob.answers).to_have_text(["OK"])
    expect(bob.page.locator("main").get_by_role("button", name="Edit")).to_have_count(0)

    alice.field("User").fill("bob")
    alice.field("Access").select_option("contribute")
    alice.click("Share")
    expect(alice.scope.locator(".item")).to_contain_text("Can contribute")
    bob.page.reload()
    model.reply("Take the train.")
    bob.say("How do we get there?")
    expect(alice.answers).to_have_text(["OK", "Take the train."])

    bob.expected = "404"
    alice.click("Remove bob")
    alice.sees("Not shared with anyone.")
    bob.sees("This thread was deleted, or is no longer shared with you.")
    expect(bob.answers).to_have_count(0)
    assert server.as_user("bob@acme").get(f"/api/threads/{thread}").status_code == 404


def test_a_contributor_sees_authors_and_changes_only_their_own_turn(project, host, model, visit):
    alice = host(project(FILES), users=True)
    thread = alice.chat("Plan the trip").thread_id
    alice.json("PUT", f"/api/threads/{thread}/access/bob", {"level": "contribute"})
    bob = visit(alice, f"chat/{thread}", key="bob@acme")
    bob.sees("View run")
    expect(bob.page.locator(".author:visible")).to_have_text(["alice"])
    expect(bob.button("Edit").or_(bob.button("Regenerate"))).to_have_count(0)

    model.reply("By train.").reply("By bus.")
    bob.say("How?")
    expect(bob.button("Edit")).to_have_count(1)
    bob.click("Regenerate")
    expect(bob.answers).to_have_text(["OK", "By bus."])

    hold = Hold()
    model.reply("Thinking", hold).reply(call("refund", order=1))
    inbox = f"/api/threads/{thread}/inbox"
    alice.json("POST", inbox, {"input": "It is off"})
    bob.sees("Thinking")
    alice.json("POST", inbox, {"input": "Refund it"})
    hold.release()
    bob.sees("It waits for alice.")
    expect(bob.page.locator(".author:visible")).to_have_text(["alice"] * 3)
    expect(bob.button("Approve").or_(bob.button("Edit"))).to_have_count(0)
