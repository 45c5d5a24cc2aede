from benchmarks.proof.effects import act
from perdure import ToolContext, tool


@tool(effect="durable", approvers="manager")
async def refund(to: str, ctx: ToolContext) -> str:
    """Pay money back, and wait for the bank."""
    await ctx.once("bank", act, "bank", to)
    await ctx.once("note", act, "note", to, effect="idempotent")
    news = await ctx.wait_for(to, timeout=86_400)
    await ctx.sleep("cool-off", 0.1)
    await ctx.once("mail", act, "mail", to)
    return f"refund {to}: {news}"
