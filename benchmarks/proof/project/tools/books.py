from benchmarks.proof.effects import act
from perdure import ToolContext, tool


@tool(effect="read")
async def look(to: str, ctx: ToolContext) -> str:
    """Read a balance."""
    return await act("look", to, ctx.idempotency_key)


@tool(effect="idempotent")
async def reserve(to: str, ctx: ToolContext) -> str:
    """Put money aside."""
    return await act("reserve", to, ctx.idempotency_key)


@tool
async def pay(to: str, ctx: ToolContext) -> str:
    """Pay a bill."""
    return await act("pay", to, ctx.idempotency_key)


@tool(approval=True)
async def lend(to: str, ctx: ToolContext) -> str:
    """Lend money."""
    return await act("lend", to, ctx.idempotency_key)
