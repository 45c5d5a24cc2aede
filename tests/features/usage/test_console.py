from pathlib import Path

from playwright.sync_api import expect

from tests.support import usage

SETTINGS = """
[models."scripted/test"]
prices = { input = 1, output = 1 }
max_output_tokens = 10

[budgets."*"]
monthly_usd = 10
user_daily_usd = 3.5
"""


def test_spending_is_charted_grouped_and_held_to_its_budgets(project, host, model, visit):
    files = {"agents/assistant.md": "Hi.", "agents/other.md": "Hi.", "perdure.toml": SETTINGS}
    alice = host(project(files), users=True)
    model.reply("A", usage(3_000_000, 0)).reply("B", usage(1_000_000, 0))
    alice.chat()
    alice.as_user("<b>ob@acme").chat(agent="other")
    console = visit(alice, "usage", key="root@acme!")
    page = console.page
    names, totals = page.locator("tbody .subject"), page.locator("figcaption strong")

    expect(totals).to_have_text(["$4.00", "4,000,000", "2"])
    expect(names).to_have_text(["assistant", "other"])
    expect(page.locator(".budget p")).to_contain_text(["$4.00 of $10.00"])
    console.field("Period").select_option("week")
    expect(page.locator(".costUsd .days > div")).to_have_count(7)
    console.field("Group by").select_option("user")
    expect(names).to_have_text(["alice", "<b>ob"])
    console.follow("alice")
    expect(totals.first).to_have_text("$3.00")
    expect(page.locator(".budget", has_text="The day of alice")).to_contain_text("Nearly spent")
    with page.expect_download() as saved:
        console.click("Download CSV")
    (row,) = Path(saved.value.path()).read_text(encoding="utf-8-sig").splitlines()[1:]
    assert ',"alice",1,' in row
    console.click("alice")
    console.field("Period").select_option("before")
    console.sees("No model calls")

    own = visit(alice, "usage", key="alice@acme").page
    expect(own.locator("figcaption strong").first).to_have_text("$3.00")
    expect(own.locator(".budget p")).to_have_text(["$3.00 of $3.50"])
