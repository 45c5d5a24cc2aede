"""Every page in the navigation, every tab of an agent and the main dialogs, with data on each."""

from playwright.sync_api import expect

from tests.browser.checks import DESKTOP, faults_of
from tests.browser.steps import PHONE, agent_tabs
from tests.support import HttpError, call, has_feature, think, wait_for

TOOLS = '''
from perdure import ToolContext, tool

@tool(approval=True)
def refund(order: int) -> str:
    """Refund an order."""
    return f"Refunded {order}"

@tool(effect="durable")
async def ship(order: int, ctx: ToolContext) -> str:
    """Send a parcel, and wait for it to arrive."""
    await ctx.once("label", str, order)
    return await ctx.wait_for(f"parcel:{order}", timeout=86_400)
'''
FILES = {
    "agents/assistant.md": "---\ndescription: Helps.\ntools: [refund, ship, ask_user]\n---\nHi.",
    "skills/letters/SKILL.md": "---\nname: letters\ndescription: Write letters.\n---\nBe kind.",
    "tools/shop.py": TOOLS,
    "perdure.toml": '[models."scripted/test"]\nprices = { input = 100, output = 200 }\n'
    '[budgets."*"]\nmonthly_usd = 50\n',
}
ANSWER = "It is **done**.\n\n- One\n- [Two](https://a.test)\n\n```\n" + "wide " * 40 + "\n```"
MOVES = {
    "Refund": call("refund", order=7),
    "Ship": call("ship", order=7),
    "Ask": call("ask_user", question="Which shop?"),
    "Fail": HttpError(400, "No such model."),
    "Task: Count": call("report_stuck", reason="The door is locked.", fix="Give me the key."),
}
AGENT = "/api/agents/clerk"


def script(request):
    return [think("Let me see."), ANSWER] if request.step else MOVES.get(request.prompt, ANSWER)


def fill_features(server, answer):
    task, plan = {"title": "Count", "agent": "clerk"}, {"agent": "clerk", "input": "Count"}
    requests = {
        "memories": ("POST", f"{AGENT}/memories", {"kind": "lesson", "text": "Be brief."}),
        "context_files": ("PUT", f"{AGENT}/files/notes.md", "Some notes"),
        "vault": ("POST", "/api/vault", {"name": "KEY", "value": "a-value", "agents": ["clerk"]}),
        "tasks": ("POST", "/api/tasks", task),
        "automations": ("POST", "/api/automations", plan | {"cron": "0 9 1 1 *"}),
        "feedback": ("PUT", f"{answer}/feedback", {"score": -1, "comment": "Too long."}),
    }
    for feature, request in requests.items():
        if has_feature(feature):
            server.json(*request)


def test_each_passes_axe_in_both_themes_takes_the_keyboard_and_fits_a_phone(
    project, host, model, visit
):
    model.script = script
    everything = {"tools": ["*"], "skills": ["*"]}
    server = host(project(FILES), users=True, stored_agents=everything, vault_key="k" * 32)
    server = server.as_user("root@acme!")
    server.json(
        "POST", "/api/agents", {"id": "clerk", "definition": "---\ntools: [nope]\n---\nHi."}
    )
    server.json("PUT", f"{AGENT}/access/bob", {"level": "use"})
    server.chat("Ship", threadId="t")
    approved = server.resume(server.chat("Refund", threadId="t"), {"approved": True})
    server.chat("Refund", threadId="t")
    server.chat("Ask")
    failed = server.chat("Fail")
    answer = approved.of("TEXT_MESSAGE_START")[0]["messageId"]
    fill_features(server, f"/api/threads/t/messages/{answer}")
    wait_for(lambda: not server.json("GET", "/api/runs?status=queued")["items"])
    console = visit(server, "agents", key="root@acme!", viewport=DESKTOP)
    page, found = console.page, {}
    console.settle()
    places = [link.get_attribute("href")[2:] for link in page.locator(".places a").all()]
    places += [*agent_tabs(console, "clerk"), "chat/t", f"runs/{failed.run_id}"]
    dialogs = {"agents": "New agent", "tasks": "New task", "automations": "New automation"}

    for place in places:
        console.open(place)
        found[place] = faults_of(console)
        if place in dialogs:
            console.button(dialogs[place]).press("Enter")
            expect(page.locator("dialog [name]").first).to_be_focused()
            found[dialogs[place]] = faults_of(console)
            page.keyboard.press("Escape")
            expect(console.button(dialogs[place])).to_be_focused()

    faults = [f"{place}: {fault}" for place in found for fault in found[place]]
    assert not faults, "\n".join(faults)
    page.set_viewport_size(PHONE)
    console.click("More")
    console.follow("Audit log")
    console.field("User").fill("nobody")
    console.sees("No entries")
    console.field("User").fill("root")
    shared = page.locator(".item", has_text="Agent: share by root")
    shared.get_by_role("button", name="Only these").click()
    expect(page.locator(".item")).to_have_count(1)
    expect(shared).to_contain_text("User: bob")
