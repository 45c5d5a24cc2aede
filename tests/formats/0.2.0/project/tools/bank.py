from perdure import ToolContext, tool


@tool
def pay(to: str) -> str:
    """Pay someone."""
    return f"Paid {to}."


@tool(approval=True)
def refund(to: str, ctx: ToolContext) -> str:
    """Refund someone."""
    return f"Refunded {to} through {ctx.secret('BANK')[::-1]}."
