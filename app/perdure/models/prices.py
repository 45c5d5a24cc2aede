"""Prices and context windows, from the data that ships inside genai-prices."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from perdure.core.model_settings import Prices
from perdure.core.usage import Usage

PriceList = Callable[[int], Prices]  # By input tokens: long prompts often cost more for each.
KEPT_FOR_OUTPUT = 128_000  # Since GPT-5, input may not use this much of the window.
_validated_once = lru_cache(Prices)


@dataclass(frozen=True, slots=True)
class Listing:
    prices: PriceList | None = None
    context_window: int | None = None
    deprecated: bool = False


def cost(usage: Usage, price_list: PriceList) -> float:
    prices = price_list(usage.input_tokens)
    read, written = usage.cached_input_tokens, usage.cache_write_input_tokens
    for_an_hour = min(usage.cache_write_1h_input_tokens, written)
    write_price = prices.input if prices.cache_write is None else prices.cache_write
    hour_price = 2 * prices.input if prices.cache_write_1h is None else prices.cache_write_1h
    return (
        max(0, usage.input_tokens - read - written) * prices.input
        + read * (prices.input if prices.cached_input is None else prices.cached_input)
        + (written - for_an_hour) * write_price
        + for_an_hour * hour_price
        + usage.output_tokens * prices.output
    ) / 1e6


def look_up(model: str, vendor: str | None, base_url: str) -> Listing:
    """Ask the server's own price list first, then those of whoever the name points to."""
    from genai_prices.data_snapshot import get_snapshot

    *prefixes, bare = model.split("/")
    attempts = [(model, None, base_url), (model, vendor, None)]
    if vendor == "aws":  # As in `us.anthropic.claude-haiku-5-5`.
        attempts.insert(0, (f"regional.{model}", vendor, None))
        bare = re.sub(r"^([a-z-]+\.)+(?=[a-z])", "", bare)
    attempts += [(bare, prefix, None) for prefix in (*prefixes, None)]
    for name, provider, url in attempts:
        try:
            _, found = get_snapshot().find_provider_model(name, None, provider, url)
        except LookupError:
            continue
        return Listing(_price_list(found), _input_limit(found), bool(found.deprecated))
    return Listing()


def _input_limit(model: Any) -> int | None:
    window: int | None = model.context_window
    if window and window > 2 * KEPT_FOR_OUTPUT and re.search(r"gpt-[5-9]", model.id):
        return window - KEPT_FOR_OUTPUT
    return window


def _price_list(model: Any) -> PriceList | None:
    @lru_cache(maxsize=1)
    def listed_at(minute: int) -> Any:  # Some change with the date or the hour.
        return model.get_prices(datetime.fromtimestamp(60 * minute, UTC))

    @lru_cache(maxsize=4)  # A quote asks several times for each size.
    def prices(minute: int, input_tokens: int) -> Prices:
        now = listed_at(minute)
        return _validated_once(
            input=_rate(now.input_mtok, input_tokens) or 0,
            output=_rate(now.output_mtok, input_tokens) or 0,
            cached_input=_rate(now.cache_read_mtok, input_tokens),
            cache_write=_rate(now.cache_write_mtok, input_tokens),
            cache_write_1h=_rate(now.cache_write_1h_mtok, input_tokens),
        )

    if model.get_prices(datetime.now(UTC)).input_mtok is None:
        return None
    return lambda input_tokens: prices(int(time.time() // 60), input_tokens)


def _rate(price: Any, input_tokens: int) -> float | None:
    if hasattr(price, "tiers"):
        reached = [tier.price for tier in price.tiers if input_tokens > tier.start]
        price = reached[-1] if reached else price.base
    return None if price is None else float(price)
