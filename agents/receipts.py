from datetime import date
from decimal import Decimal

from pydantic import BaseModel

from perdure import Agent


class Receipt(BaseModel):
    shop: str
    day: date | None
    total: Decimal
    currency: str


agent = Agent(
    description="Turns the text of a receipt into checked data",
    system="Read the receipt. Copy the shop's name and the date, with its year, "
    "as they are printed. If no date is printed, the day is null: never use today's. "
    "Give the currency as its ISO code.",
    output_schema=Receipt,
    skills=False,
)
