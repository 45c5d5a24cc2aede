"""This file is in the bookkeeper's folder, so no other agent can reach its tools."""

from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated

from pydantic import Field

from perdure import tool


@tool(effect="read")
def split_bill(
    total: Annotated[float, Field(gt=0)],
    people: Annotated[list[str], Field(min_length=1)],
    tip_percent: Annotated[float, Field(ge=0)] = 0,
) -> list[dict[str, str]]:
    """Split a bill evenly, so that the shares add up to the cent.

    Args:
        total: The amount on the bill.
        people: The names of those who pay.
        tip_percent: A tip to add first.
    """
    exact = Decimal(str(total)) * (100 + Decimal(str(tip_percent)))
    share, spare = divmod(int(exact.to_integral_value(ROUND_HALF_UP)), len(people))
    return [
        {"name": name, "pays": f"{Decimal(share + (index < spare)) / 100:.2f}"}
        for index, name in enumerate(people)
    ]
