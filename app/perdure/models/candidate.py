"""One model of one provider: what is known about it, and whether a policy admits it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from perdure.core.agent import ModelPolicy
from perdure.core.model import ModelInfo, Tariff
from perdure.core.model_settings import ModelEntry, Prices, TenantPolicy
from perdure.models import bedrock
from perdure.models.endpoint import WireApi
from perdure.models.prices import Listing, PriceList, cost, look_up
from perdure.models.providers import OPENAI_FORMATS, Provider
from perdure.models.wire import WRITERS

FREE = Prices(input=0, output=0)
# Ollama cuts a longer prompt without a word, so assume the least that it gives a model.
OWN_WINDOWS = {"local": 8192, "ollama": 4096}
ASSUMED_WINDOW = 128_000

# The price data lists no capabilities, so they are presumed from the name unless stated.
NO_SCHEMA = re.compile(r"gpt-3|gpt-4($|-)|claude-([23]|(opus|sonnet)-4($|-0|-2025|@))")
REASONS = re.compile(r"^o\d|gpt-([5-9]|oss)|claude-(3-7|[a-z]+-[4-9])|gemini-(2\.5|[3-9])")
SEES = re.compile(r"^o[34]($|-2)|o4-mini|gpt-(4[o.]|[5-9])|claude-(?!2)|gemini")
SEARCHES = re.compile(
    r"^o[3-9](?!-mini)|o4-mini|gpt-(4o|4\.1(?!-nano)|[5-9])"
    r"|claude-(3-[57]|[a-z]+-[4-9])|gemini-[2-9]"
)


@dataclass(frozen=True, slots=True)
class Candidate:
    provider: Provider
    model: str
    entry: ModelEntry

    @property
    def name(self) -> str:
        return f"{self.provider.name}/{self.model}"

    @property
    def route(self) -> tuple[WireApi, str]:
        """Its format and its base URL."""
        provider = self.provider
        if provider.kind == "bedrock":
            return bedrock.route(provider.base_url, self.model, provider.entry.api)
        return provider.api, provider.base_url

    @property
    def hosted_tools(self) -> Collection[str]:
        return () if self.provider.kind == "bedrock" else WRITERS[self.provider.api].provider_tools

    def matches(self, patterns: Sequence[str]) -> bool:
        """`openai/*` covers OpenAI under the names of its two formats too."""
        names = [self.name.lower()]
        if self.provider.name in OPENAI_FORMATS:
            names.append(f"openai/{self.model.lower()}")
        return any(fnmatchcase(name, pattern.lower()) for name in names for pattern in patterns)

    def stated(self, fact: str) -> Any:
        """What the model's entry in the settings says, or else its provider's."""
        own = getattr(self.entry, fact)
        return getattr(self.provider.entry, fact) if own is None else own


@dataclass(frozen=True, slots=True)
class CandidateFacts:
    info: ModelInfo
    prices: PriceList | None
    capabilities: frozenset[str]
    residency: str | None
    deprecated: bool


def learn(candidate: Candidate, *, priced: bool) -> CandidateFacts:
    """The settings outrank the price data, which is slow to load and read only if `priced`."""
    provider, prices = candidate.provider, candidate.stated("prices")
    if provider.kind in OWN_WINDOWS:
        listing = Listing(lambda tokens: FREE, OWN_WINDOWS[provider.kind])
    elif priced:
        listing = look_up(candidate.model, provider.vendor, provider.base_url)
    else:
        listing = Listing()
    price_list = (lambda tokens: prices) if prices else listing.prices
    stated = candidate.stated("capabilities")
    capabilities = frozenset(map(_spelling, _presumed(candidate) if stated is None else stated))
    window = candidate.stated("context_window") or listing.context_window or ASSUMED_WINDOW
    sizes = window, candidate.stated("max_output_tokens")
    charge = price_list and partial(cost, price_list=price_list)
    info = ModelInfo(
        candidate.name,
        window,
        structured_output="structured_output" in capabilities,
        provider_tools=capabilities.intersection(candidate.hosted_tools),
        tariffs=[Tariff(candidate.name, charge, *sizes)] if charge else [],
    )
    deprecated = candidate.entry.deprecated
    deprecated = listing.deprecated if deprecated is None else deprecated
    return CandidateFacts(info, price_list, capabilities, candidate.stated("residency"), deprecated)


def objections(candidate: Candidate, facts: CandidateFacts, policy: ModelPolicy) -> list[str]:
    found = []
    if isinstance(policy, TenantPolicy):
        if not candidate.matches(policy.allow):
            found.append("it is not among the allowed models")
        if candidate.matches(policy.deny):
            found.append("it is among the denied models")
    if lacking := [
        c for c in policy.required_capabilities if _spelling(c) not in facts.capabilities
    ]:
        found.append(f"it lacks {', '.join(lacking)}")
    stays_here = candidate.provider.kind == "local" and facts.residency is None
    wanted = policy.residency
    # `us` covers `us-central1`.
    if wanted and not (
        stays_here or f"{facts.residency or ''}-".lower().startswith(f"{wanted.lower()}-")
    ):
        found.append(f"its residency is {facts.residency or 'not stated'}, not {wanted}")
    if policy.max_price is not None:
        if facts.prices is None:
            found.append("its price is not known")
        elif (price := facts.prices(0).output) > policy.max_price:
            found.append(f"a million output tokens cost ${price:g}, over ${policy.max_price:g}")
    return found


def _presumed(candidate: Candidate) -> list[str]:
    model = candidate.model.lower().rpartition("/")[2]
    # llama.cpp accepts a schema over its other formats, and then ignores it.
    drops_schema = candidate.provider.kind == "local" and candidate.provider.api != "openai-chat"
    known = {
        "tools": True,
        "structured_output": not (drops_schema or NO_SCHEMA.search(model)),
        "reasoning": REASONS.search(model),
        "vision": SEES.search(model),
        "web_search": "web_search" in candidate.hosted_tools and SEARCHES.search(model),
    }
    return [capability for capability, present in known.items() if present]


def _spelling(capability: str) -> str:
    """kebab-case, camelCase and snake_case name the same capability."""
    return re.sub(r"-|(?<=[a-z])(?=[A-Z])", "_", capability).lower()
