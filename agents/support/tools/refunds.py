"""A refund that pays, books and mails once each, and then waits for the bank.

Once it waits, play the bank:

    curl localhost:8000/api/signals/refund:r-17 -d '{"status": "settled"}'
"""

import logging

from perdure import ToolContext, tool

logger = logging.getLogger("shop")


# These three stand for a payment service, a ledger and a mail service.
def pay_back(order: int, amount: float, idempotency_key: str) -> str:
    logger.info("Paid back %.2f on order %d, with the key %s.", amount, order, idempotency_key)
    return f"r-{order}"


def book(reference: str) -> None:
    logger.info("Booked %s.", reference)


def mail(reference: str) -> None:
    logger.info("Told the customer of %s.", reference)


@tool(effect="durable", approval=lambda amount: amount > 100, approvers="manager")
async def refund(order: int, amount: float, ctx: ToolContext) -> str:
    """Pay money back."""
    ref = await ctx.once("bank", pay_back, order, amount)
    await ctx.once("ledger", book, ref, effect="idempotent")
    await ctx.once("mail", mail, ref)
    try:
        news = await ctx.wait_for(f"refund:{ref}", timeout=86_400)
    except TimeoutError:
        return f"The refund {ref} was sent, but after a day the bank has not confirmed it."
    return f"The refund {ref} is {news['status']}."
