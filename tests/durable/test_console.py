from playwright.sync_api import expect

from tests.browser.conftest import browser, visit  # noqa: F401
from tests.durable.desk import REFUND

FLAKY = """
def pay(name: str) -> str:
    act(name)
    if not (FOLDER / "bank-is-up").exists():
        raise TimeoutError
    return f"{name}-ref"
"""


def test_a_refund_is_followed_from_its_request_to_its_late_result(desk, host, visit):  # noqa: F811
    server = host(desk.deploy(FLAKY + REFUND.replace('"bank", act', '"bank", pay')), users=True)
    alice = visit(server, key="alice@acme")
    meg = visit(server, "needs-you", key="meg@acme+manager")
    wait, badge = alice.page.locator(".wait"), alice.page.locator(".call summary .badge")
    card = meg.page.locator(".interrupt")

    alice.say("refund 1 500")
    expect(wait).to_contain_text("Waits for approval of refund from someone with the role manager")
    expect(badge).to_have_text("Waiting")
    expect(alice.button("Approve")).to_have_count(0)
    expect(card).to_contain_text('"amount": 500')
    expect(card).to_contain_text("Requested by alice")
    expect(card.locator("a, [type=checkbox]")).to_have_count(0)
    meg.click("Approve")

    expect(wait.locator("li")).to_have_text(["bankOutcome unknown"])
    alice.sees("Approved by meg")
    expect(alice.page.locator(".interrupt button")).to_have_text(["Give up"])
    meg.click("Run it again")
    meg.submit("Run it again")
    alice.sees("The action bank was settled by meg")
    meg.page.mouse.move(0, 0)
    meg.click("It happened")
    meg.submit("Go on", result="by-phone")

    expect(wait).to_contain_text("Waits for the signal refund:by-phone, until")
    alice.follow("View run")
    done = ["bankDone", "ledgerDone", "refund:by-phoneWaiting"]
    expect(wait.locator("li")).to_have_text(done)
    expect(alice.page.locator(".moment li")).to_have_text(done)
    alice.follow("Earlier run")
    alice.sees("was left waiting for word on whether the action bank happened")
    alice.follow("Open thread")
    expect(wait).to_be_visible()
    root = visit(server, "waits", key="root@acme!")
    root.click("Send the signal")
    root.submit("Send", payload='{"status": "settled"}')

    expect(alice.answers).to_contain_text(["settled 500; approved by meg"])
    expect(wait).to_have_count(0)
    expect(badge).to_have_class("badge good")
    root.sees("Nothing is waiting")
    assert desk.counts == {"bank1": 2, "ledger1": 1, "mail1": 1}

    alice.say("refund 2 5")
    alice.click("Give up")
    alice.submit("Give up")
    alice.sees("Did refund happen?")
    alice.click("It did not happen")
    alice.say("refund 3 500")
    alice.click("Stop waiting")
    alice.submit("Stop it")
    expect(badge).to_contain_text(["Outcome unknown", "Withdrawn"])
    alice.sees("Withdrawn by you")
