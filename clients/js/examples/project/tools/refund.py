from perdure import tool


@tool(approval=True)
def refund(amount: int) -> str:
    """Give money back."""
    return f"Refunded {amount}."
