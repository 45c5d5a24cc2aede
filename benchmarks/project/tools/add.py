from perdure import tool


@tool
async def add(a: int, b: int) -> int:
    """Add two integers."""
    return a + b
