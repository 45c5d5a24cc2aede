from uuid import uuid4

from perdure import OutcomeUnknown, ToolContext, tool


@tool(effect="durable", approval=lambda amount: amount > 100, approvers="manager")
async def settle(amount: int, ctx: ToolContext) -> str:
    """Pay, and wait for the bank."""
    receipt = await ctx.once("bank", lambda: uuid4().hex)
    return f"{receipt} {await ctx.wait_for(f'paid:{amount}', timeout=None)}"


@tool
def wire(to: str) -> str:
    """Send money."""
    raise OutcomeUnknown("The line broke.")
