"""What is known of a model without asking it: its retirement, its limits and its prices."""

import pytest
from genai_prices.data_snapshot import get_snapshot

from perdure.models.providers import VENDORS
from perdure.models.retirements import deprecation_of
from tests.models.registry.helpers import ask, web_server


async def test_start_up_names_a_deprecated_model_which_still_serves_its_role(models):
    registry = models('models.fast = "openai/gpt-5.4-nano-2026-03-17"', OPENAI_API_KEY="k")
    assert (await registry.prepare(["fast"]))[1] == (
        "Model openai/gpt-5.4-nano-2026-03-17 is deprecated, "
        "and its maker's date for retiring it is 2027-04-01."
    )
    assert await registry.name("fast") == "openai/gpt-5.4-nano-2026-03-17"


def test_no_default_is_deprecated_and_start_up_knows_what_the_price_data_does():
    assert not [m for each in VENDORS.values() for m in each.roles.values() if deprecation_of(m)]
    listed = [m for p in get_snapshot().providers if p.id in VENDORS for m in p.models]
    assert not [model.id for model in listed if model.deprecated and not deprecation_of(model.id)]


@pytest.mark.parametrize(
    ("name", "tokens"),
    [("gpt-5.4-mini", 272_000), ("gpt-6-luna", 922_000), ("gpt-5.3", 128_000), ("o3", 200_000)],
)
async def test_the_window_is_what_input_may_fill(models, name, tokens):
    assert (await models(OPENAI_API_KEY="k").get(f"openai/{name}")).info.context_window == tokens


@pytest.mark.parametrize(
    ("prices", "cost"),
    [
        ("", 0.06 * 3.75 + 0.04 * 6),
        ("prices = {input = 1, output = 0}", 0.06 + 0.04 * 2),
        ("prices = {input = 1, output = 0, cache_write_1h = 7}", 0.06 + 0.04 * 7),
    ],
)
async def test_a_cache_write_for_an_hour_has_its_own_price(models, prices, cost):
    usage = {"cache_creation_input_tokens": 100_000}
    usage["cache_creation"] = {"ephemeral_1h_input_tokens": 40_000}
    answer = {"content": [], "stop_reason": "end_turn", "usage": usage}
    with web_server(lambda request: (200, answer)) as server:
        registry = models(f'[providers.anthropic]\nbase_url = "{server.url}"\n{prices}')
        reply = await ask(await registry.get("anthropic/claude-sonnet-4-6"))
    assert reply.usage.cost_usd == pytest.approx(cost)


async def test_openais_own_address_as_a_base_url_keeps_its_own_format(models):
    registry = models(OPENAI_API_KEY="k", OPENAI_BASE_URL="https://eu.api.openai.com/v1")
    assert (await registry.get()).model.endpoint.api == "openai-responses"
