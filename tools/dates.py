"""Calendar arithmetic, which models get wrong. Any agent may name these tools."""

from datetime import date

from perdure import tool


@tool(effect="read")
def days_between(start: date, end: date) -> int:
    """Count the days from one date to another.

    Args:
        start: The first date, as YYYY-MM-DD.
        end: The second date, as YYYY-MM-DD.
    """
    return (end - start).days


@tool(effect="read")
def weekday_of(day: date) -> str:
    """Find the day of the week on which a date falls.

    Args:
        day: The date, as YYYY-MM-DD.
    """
    return f"{day:%A}"
