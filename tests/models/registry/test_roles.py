"""Roles, policies, fallback and cost."""

import asyncio
import time

import pytest
from genai_prices import Usage as ListedUsage
from genai_prices import calc_price

from perdure.core.errors import ConfigError, ModelError
from perdure.core.model_settings import Prices
from perdure.core.reply import Reply
from perdure.core.usage import Usage
from perdure.models import routing
from perdure.models.prices import cost, look_up
from tests.models.registry.helpers import ask
from tests.support import CUT, Hold, HttpError, ScriptedModel, usage

KEYS = {"OPENAI_API_KEY": "k", "GEMINI_API_KEY": "k", "ANTHROPIC_API_KEY": "k"}
TABLE = """
[providers.g]
base_url = "http://127.0.0.1:1"
residency = "us-east"
prices = {input = 1, output = 8}
[models]
"g/old" = {roles = ["fast"], deprecated = true}
"g/plain" = {roles = ["fast"]}
"g/sees" = {roles = ["fast"], capabilities = ["tools", "vision"]}
"g/paris" = {roles = ["fast", "smart"], residency = "EU"}
cheap = {model = "g/cheap", roles = ["fast"], prices = {input = 0.1, output = 0.5}}
[model_policies]
bank = {residency = "eu"}
shop = {allow = ["g/s*", "g/cheap"], deny = ["*/SEES"]}
"""


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({}, "g/plain"),
        ({"required_capabilities": ["vision"]}, "g/sees"),
        ({"required_capabilities": ["structured-output"]}, "g/plain"),
        ({"residency": "us"}, "g/plain"),
        ({"residency": "eu"}, "g/paris"),
        ({"max_price": 0.5}, "g/cheap"),
        ({"tenant": "bank"}, "g/paris"),
        ({"tenant": "shop"}, "g/cheap"),
    ],
)
async def test_a_role_is_its_first_candidate_that_fits(models, asked, expected):
    registry = models(TABLE)
    await registry.get("fast")  # What is remembered for one policy must not serve another.
    assert await registry.name("fast", **asked) == expected


async def test_when_nothing_fits_the_error_says_why_each_failed(models):
    toml = TABLE.replace("[model_p", '"openai/m" = {roles = ["fast"]}\n[model_p')
    with pytest.raises(ConfigError) as caught:
        await models(toml).get("fast", "bank", max_price=1, required_capabilities=["vision"])
    blind, dear = "it lacks vision (model-policy)", "a million output tokens cost $8, over $1"
    dear, abroad = (
        f"{dear} (model-policy)",
        "its residency is us-east, not eu (the tenant's policy)",
    )
    assert caught.value.message.splitlines() == [
        "No model can serve as fast.",
        f"- g/old: it is deprecated; {blind}; {dear}; {abroad}",
        f"- g/plain: {blind}; {dear}; {abroad}",
        f"- g/sees: {dear}; {abroad}",
        f"- g/paris: {blind}; {dear}",
        f"- g/cheap: {blind}; {abroad}",
        "- openai/m: set OPENAI_API_KEY",
    ]


@pytest.mark.parametrize("name", ["openai/gpt-5.4", "openai-chat/GPT-5.4", "big", "smart", "auto"])
async def test_a_tenant_cannot_reach_a_denied_model_by_any_name(models, name):
    toml = 'models.big = "openai-responses/gpt-5.4"\n'
    toml += '[model_policies]\n"*" = {deny = ["openai/*"]}\nlab = {}'
    registry = models(toml, OPENAI_API_KEY="k")
    assert (await registry.name(name, "lab")).startswith("openai")
    with pytest.raises(ConfigError, match="among the denied models"):
        await registry.get(name, "acme")


async def test_what_is_not_known_does_not_pass_a_policy(models):
    registry = models('providers.g.base_url = "http://127.0.0.1:1"')
    with pytest.raises(ConfigError, match="its price is not known"):
        await registry.get("g/house", max_price=100)
    with pytest.raises(ConfigError, match="its residency is not stated"):
        await registry.get("g/house", residency="eu")
    assert await registry.get("local/owner/repository", residency="eu", max_price=0)


async def test_unlisted_roles_range_over_the_configured_providers(models):
    registry = models(**KEYS)
    assert await registry.prepare(["smart"]) == [
        "Model smart is openai/gpt-6.2-sol, then google/gemini-3.8-flash, "
        "then anthropic/claude-sonnet-5-5."
    ]
    only = models('model_policies."*".allow = ["anthropic/*"]', **KEYS)
    assert await only.name("auto") == await only.name("fast") == "anthropic/claude-haiku-5-5"


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("role", ["fast", "smart"])
async def test_each_default_is_current_priced_and_capable(models, key, role):
    wanted = ["tools", "vision", "reasoning", "structured_output", "web_search"]
    info = (await models(**{key: "k"}).get(role, required_capabilities=wanted)).info
    assert info.tariffs and info.context_window > 128_000
    assert info.provider_tools == {"web_search"}


async def test_capabilities_follow_the_model_and_its_format(models):
    registry = models('models."openai/o3".capabilities = ["tools"]', **KEYS)
    for name in ("openai-chat/gpt-5.4", "openai/gpt-3.5-turbo", "openai/o3"):
        assert not (await registry.get(name)).info.provider_tools
    for name in ("anthropic/claude-3-haiku", "openai/gpt-4", "openai/o3"):
        assert not (await registry.get(name)).info.structured_output


async def test_a_deprecated_model_serves_no_role_but_may_be_named(models):
    listed = '[models]\nfast = "google/gemini-2.0-flash"\n"google/new" = {roles = ["fast"]}'
    assert await models(listed, **KEYS).name("fast") == "google/new"
    kept = listed + '\n"google/gemini-2.0-flash" = {deprecated = false}'
    assert await models(kept, **KEYS).name("fast") == "google/gemini-2.0-flash"
    assert await models(TABLE).name("g/old") == "g/old"
    assert await models(TABLE).prepare(["g/old"]) == ["Model g/old is deprecated."]


async def test_stated_facts_hold_under_both_names(models):
    toml = 'models.mini = {model = "openai/gpt-5.4", context_window = 4000}'
    for name in ("mini", "openai/gpt-5.4"):
        assert (await models(toml, **KEYS).get(name)).info.context_window == 4000


async def test_a_second_resolve_is_a_look_up_that_never_waits(models):
    registry = models(TABLE)
    # With sign-in the choice is made apart, since fewer local models may then be used.
    for asker, next_asker in [(None, None), ("a tenant", "another tenant")]:
        first = await registry.get("fast", asker)
        with pytest.raises(StopIteration) as done:
            registry.get("fast", next_asker).send(None)
        assert done.value.value is first


@pytest.fixture
def spare():
    with ScriptedModel() as second:
        yield second


@pytest.fixture
def pair(models, model, spare):
    return models(f"""
        model_retries = 0
        [providers]
        a = {{base_url = "{model.url}", model = "m", prices = {{input = 1, output = 2}}}}
        [providers.b]
        base_url = "{spare.url}"
        model = "m"
        prices = {{input = 10, output = 20}}
        context_window = 9000
        capabilities = ["tools"]
    """)


async def test_a_role_falls_to_its_next_candidate_and_comes_back(pair, model, spare, monkeypatch):
    role = await pair.get("fast")
    model.reply(HttpError(503))
    reply = await ask(role)
    assert (reply.model, reply.close().text) == ("b/m", "OK")
    assert reply.usage.cost_usd == pytest.approx((10 * 10 + 5 * 20) / 1e6)
    assert ((await ask(role)).model, len(model.requests)) == ("b/m", 1)
    assert role.info.context_window == 9000

    later = time.monotonic() + routing.REST_SECONDS
    monkeypatch.setattr(routing, "time", type("Clock", (), {"monotonic": lambda: later}))
    assert ((await ask(role)).model, role.info.context_window) == ("a/m", 128_000)


async def test_when_all_are_down_each_cause_is_given_and_all_are_asked_again(pair, model, spare):
    role = await pair.get("smart")
    model.reply(HttpError(500, "On fire"))
    spare.reply(HttpError(429, "Too many"))
    with pytest.raises(ModelError, match=r"(?s)a/m.*On fire.*b/m.*Too many") as caught:
        await ask(role)
    assert caught.value.code == "model_unavailable"
    assert (await ask(role)).model == "a/m"


@pytest.mark.parametrize(
    ("name", "parts", "fields"),
    [
        ("fast", ["Half an", CUT], {}),
        ("fast", [HttpError(400)], {}),
        ("fast", [HttpError(401)], {}),
        ("fast", [HttpError(503)], {"output_schema": {"type": "object"}}),
        ("auto", [HttpError(503)], {}),
        ("a/m", [HttpError(503)], {}),
    ],
)
async def test_what_does_not_fall_back(pair, model, spare, name, parts, fields):
    model.reply(*parts)
    with pytest.raises(ModelError, match="a/m"):
        await ask(await pair.get(name), **fields)
    assert not spare.requests


async def test_a_fallback_stays_within_the_policy(pair, model, spare):
    model.reply(HttpError(503))
    with pytest.raises(ModelError):
        await ask(await pair.get("fast", max_price=5))
    assert not spare.requests


def counted(tokens):
    return {"choices": [], "usage": {"prompt_tokens": tokens, "completion_tokens": 0}}


async def test_each_model_of_a_step_is_paid_at_its_own_price(pair, model, spare):
    model.reply(counted(1000), HttpError(503))
    spare.reply("OK", usage(100, 0))
    used = (await ask(await pair.get("fast"))).usage
    assert (used.input_tokens, used.cost_usd) == (1100, pytest.approx(0.002))


async def test_a_cancelled_answer_is_paid_for(pair, model, spare):
    model.reply(counted(1000), "Half", Hold())
    spoke = asyncio.Event()
    reply = Reply(lambda event: spoke.set())
    asking = asyncio.create_task(ask(await pair.get("fast"), reply=reply))
    await spoke.wait()
    asking.cancel()
    with pytest.raises(asyncio.CancelledError):
        await asking
    assert (reply.usage.cost_usd, spare.requests) == (pytest.approx(0.001), [])


async def test_a_gateway_has_the_price_of_the_model_behind_it_or_none(models, model):
    registry = models(f'providers.g.base_url = "{model.url}"')
    model.script = lambda request: ["OK", usage(1000, 100)]
    known = await registry.get("g/anthropic/claude-sonnet-4-6")
    assert (await ask(known)).usage.cost_usd == pytest.approx((1000 * 3 + 100 * 15) / 1e6)
    unknown = await registry.get("g/house")
    assert (await ask(unknown)).usage.cost_usd is None
    assert known.info.tariffs and not unknown.info.tariffs


def test_stated_cache_prices_count():
    stated = Prices(input=10, output=20, cached_input=1, cache_write=12)
    assert cost(Usage(1000, 10, 4, 600, 100), lambda tokens: stated) == pytest.approx(
        (300 * 10 + 600 * 1 + 100 * 12 + 10 * 20) / 1e6
    )


@pytest.mark.parametrize("tokens", [5_000, 200_000, 200_001, 900_000])
@pytest.mark.parametrize(
    "name",
    ["openai/gpt-5.4", "anthropic/claude-sonnet-4-5", "google/gemini-2.5-pro", "openai/gpt-4"],
)
def test_cost_agrees_with_the_price_library(name, tokens):
    vendor, model = name.split("/")
    listed = ListedUsage(
        input_tokens=tokens, output_tokens=700, cache_read_tokens=2000, cache_write_tokens=1000
    )
    ours = cost(Usage(tokens, 700, 0, 2000, 1000), look_up(model, vendor, "http://box").prices)
    assert ours == pytest.approx(float(calc_price(listed, model, provider_id=vendor).total_price))


async def test_the_settings_bound_retries_and_silence(models, model):
    toml = f'model_retries = 1\nmodel_idle_seconds = 0.5\nproviders.g.base_url = "{model.url}"'
    model.reply(HttpError(429, headers={"retry-after": 0})).reply(Hold())
    with pytest.raises(ModelError, match=r"sent nothing for 0\.5 seconds"):
        await ask(await models(toml).get("g/m"))
    assert model.wait_for_requests(2) is model.last
