"""A wait renews no limit, so an agent that waits in a loop comes to an end."""

import pytest

from tests.features.usage.priced import PRICES
from tests.support import call

POLL = """
@tool(effect="durable")
async def poll(ctx: ToolContext) -> str:
    await ctx.sleep("a moment", 0.01)
    return await ctx.once("look", act, "look")
"""


@pytest.mark.parametrize(
    ("agent", "limit", "reason", "requests"),
    [
        ("assistant", "max-steps: 3", "max_steps", 3),
        ("assistant", "limits: {cost-usd: 0.05}", "max_cost_usd", 3),
        ("assistant", "limits: {output-tokens: 15}", "max_output_tokens", 3),
        ("assistant", "limits: {tool-calls: 2}", "max_tool_calls", 3),
        ("boss", "limits: {cost-usd: 0.07}", "max_cost_usd", 4),
    ],
)
def test_a_limit_holds_across_waits(desk, host, model, agent, limit, reason, requests):
    (desk.folder / "perdure.toml").write_text((desk.folder / "perdure.toml").read_text() + PRICES)
    (desk.folder / f"agents/{agent}.md").write_text(
        f"---\ntools: true\ndelegates: [clerk]\n{limit}\n---"
    )
    model.script = lambda request: call("poll")
    if agent == "boss":
        model.reply(call("agent_clerk", input="Poll."))
    server = host(desk.deploy(POLL))

    server.chat("Poll.", agent, threadId="t")

    def stopped():
        assert len(model.requests) <= requests
        return server.json("GET", "/api/runs?threadId=t")["items"][0]["metadata"].get("stopReason")

    assert (server.wait_for(stopped), len(model.requests)) == (reason, requests)
    model.reply("Hello.")
    assert server.chat("Hi", agent, threadId="t").text == "Hello."
