from playwright.sync_api import expect

from tests.browser.steps import assert_inert, hostile_text
from tests.support import call

TEA = "/api/agents/assistant/skills/tea"


def test_a_learned_skill_is_rolled_back_and_shared_as_it_was_read(project, host, model, visit):
    server = host(project({"agents/assistant.md": "---\nself-improvement: true\n---\nBe brief."}))

    def learn(steps, description="Make tea."):
        model.reply(call("write_skill", name="tea", description=description, instructions=steps))
        server.chat()

    learn("Boil water.\nAdd tea.")
    learn("Boil water.\nAdd milk.")
    console = visit(server, "agents/assistant/skills")
    console.click("Review")
    expect(console.page.locator(".diff del")).to_have_text(["Add tea."])
    console.submit("Restore")
    assert server.json("GET", TEA)["instructions"] == "Boil water.\nAdd tea."

    console.page.reload()
    console.sees("Make tea.")
    learn(hostile_text(server), hostile_text(server))
    console.expected = "409"
    console.click("Share")
    expect(console.page.locator(".toast.bad")).to_be_visible()
    assert server.get(TEA, params={"shared": True}).status_code == 404

    assert_inert(console, "agents/assistant/skills")
    console.click("Share")
    expect(console.page.locator(".item .badge")).to_have_text("Shared")
