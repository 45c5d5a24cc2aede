from playwright.sync_api import expect

from tests.support import call

TOOL = '''
from perdure import tool

@tool(approval=True)
def refund(order: int) -> str:
    """Refund an order."""
    return f"Refunded {order}"
'''
FILES = {
    "agents/assistant.md": "---\ndelegates: [clerk]\n---\nHi.",
    "agents/clerk.md": "---\ndelegates: [deputy]\n---\nFile things.",
    "agents/deputy.md": "---\ntools: [refund]\n---\nHelp.",
    "tools/shop.py": TOOL,
}


def test_delegates_nest_inside_their_calls_across_an_approval(project, host, model, visit):
    console = visit(host(project(FILES)))
    model.reply(call("agent_clerk", input="Refund 7"))
    model.reply("Passing it on.", call("agent_deputy", input="Refund 7"))
    model.reply(call("refund", order=7)).reply("Deputy done.").reply("Clerk done.").reply("Done.")

    console.say("Refund 7")
    console.sees("Asked by clerk › deputy")  # noqa: RUF001
    console.page.reload()
    console.sees("Passing it on.")
    console.click("Approve")

    expect(console.answers).to_have_text(["Done."])
    expect(console.page.locator(".thread .dot")).to_have_count(0)
    nested = console.page.locator(".delegate .markdown")
    expect(nested).to_have_text(["Passing it on.", "Deputy done.", "Clerk done."])
    innermost = console.page.locator(".delegate .delegate")
    expect(innermost.locator(".call")).to_contain_text("Refunded 7")
    console.page.reload()
    expect(nested).to_have_text(["Passing it on.", "Deputy done.", "Clerk done."])
    console.follow("View run")
    console.sees("deputy: Step 1")
    expect(console.page.locator(".moment", has_text="15 tokens")).to_have_count(3)
    console.sees("30 in, 15 out")
    expect(console.page.locator(".moment.of-call code").last).to_have_text("agent_clerk")
    console.page.locator(".moment.note").get_by_role("link", name="clerk").click()
    console.follow("Parent run")
    console.follow("Earlier run")
    console.sees("Later run")
    console.go("agents/assistant/tools")
    expect(console.page.locator("section", has_text="Delegates").locator("a")).to_have_text("clerk")
