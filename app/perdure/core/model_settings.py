"""The `providers`, `models` and `model_policies` tables of the settings."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal, Protocol

from pydantic import AfterValidator, Field, model_validator

from perdure.core.agent import ModelPolicy
from perdure.core.section import Section

Api = Literal["openai-chat", "openai-responses", "anthropic", "google"]
Role = Literal["fast", "smart"]

ROLES = ("fast", "smart")
BUILT_IN_PROVIDERS = (
    *("openai", "openai-chat", "openai-responses", "anthropic", "anthropic-vertex"),
    *("google", "google-vertex", "azure", "bedrock", "ollama", "local"),
)
LOCAL_APIS = ("openai-chat", "openai-responses", "anthropic")
# Some providers take the model's name in the URL, which these would change.
ALTERS_URL = re.compile(r"[?#\\\x00-\x1f]|(^|/)\.\.(/|$)")
HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
HEADER_VARIABLE = re.compile(r"\$\{(\w+)\}")
OWN_HEADERS = ("content-length", "content-type", "transfer-encoding")


def _web_address(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise ValueError("must start with http:// or https://")
    return url


def _variable(name: str) -> str:
    if not name.isidentifier():  # A key pasted here would be quoted in errors.
        raise ValueError("must be the name of a variable, not the key itself")
    return name


VariableName = Annotated[str, AfterValidator(_variable)]


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not HEADER_NAME.fullmatch(name) or name.lower() in OWN_HEADERS:
            raise ValueError(f"cannot set a header named {name!r}")
        if not value.isprintable():
            raise ValueError(f"{name} must be one line of text")
    return headers


class Prices(Section):
    """US dollars for a million tokens. Cache reads and writes default to the input's price.

    A write that is kept for an hour defaults to twice that, as at Anthropic, which alone has them.
    """

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)
    cache_write_1h: float | None = Field(default=None, ge=0)


class ModelFacts(Section):
    """What a provider's entry may state for all its models, and a model's entry for one."""

    context_window: int | None = Field(default=None, gt=0)
    max_output_tokens: int | None = Field(default=None, gt=0)
    prices: Prices | None = None
    capabilities: list[str] | None = None
    residency: str | None = None


class ProviderSettings(ModelFacts):
    """A gateway or compatible server. Under a built-in name, changes to that provider."""

    api: Api | None = None
    base_url: Annotated[str, AfterValidator(_web_address)] | None = None
    api_key_env: VariableName | None = None
    model: str | None = None
    headers: Annotated[dict[str, str], AfterValidator(_headers)] = Field(default={}, repr=False)


class ModelEntry(ModelFacts):
    model: str | None = None  # provider/model; the entry's own name if left out.
    roles: tuple[Role, ...] = ()
    deprecated: bool | None = None  # As the price data says, if left out.

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: object) -> object:
        return {"model": value} if isinstance(value, str) else value


class TenantPolicy(ModelPolicy):
    """`allow` and `deny` hold patterns for provider/model, such as `anthropic/*`."""

    allow: tuple[str, ...] = ("*",)
    deny: tuple[str, ...] = ()


class ModelTables(Protocol):
    """The part of the settings that says which models there are."""

    @property
    def providers(self) -> Mapping[str, ProviderSettings]: ...

    @property
    def models(self) -> Mapping[str, ModelEntry]: ...


def model_problem(name: str, settings: ModelTables) -> str | None:
    """Why `name` can name no model, whatever credentials are set."""
    if name == "auto" or name in ROLES or name in settings.models:
        return None
    if problem := _full_name_problem(name, settings):
        names = ", ".join(dict.fromkeys(["auto", *ROLES, *settings.models]))
        return f"{problem} A model may also be one of: {names}."
    return None


def embedding_model_problem(name: str, settings: ModelTables) -> str | None:
    if name == "local":
        return None
    provider, _, model = name.partition("/")
    if not model or (provider == "local" and provider not in settings.providers):
        return "Write `local`, or provider/model, like openai/text-embedding-3-small."
    if provider in ("anthropic", "anthropic-vertex", "bedrock"):
        return f"{provider} has no embeddings API that Perdure can call. Use another provider."
    return _full_name_problem(name, settings)


def check_model_tables(settings: ModelTables) -> None:
    """Raise ValueError for an entry that could never be used."""
    for name, provider in settings.providers.items():
        if "/" in name:
            raise ValueError(f"providers.{name}: a provider's name cannot hold a slash.")
        if name not in BUILT_IN_PROVIDERS and not provider.base_url:
            raise ValueError(f"providers.{name} needs a base_url.")
        if provider.api and name in ("google-vertex", "anthropic-vertex"):
            raise ValueError(f"providers.{name}.api: Vertex AI has one format; leave it out.")
        if provider.api == "google" and name in ("azure", "bedrock"):
            raise ValueError(f"providers.{name}.api: it does not serve Google's format.")
        if name == "local" and not provider.base_url and provider.api not in (None, *LOCAL_APIS):
            raise ValueError(f"providers.local.api must be one of: {', '.join(LOCAL_APIS)}.")
        if provider.model and (problem := _full_name_problem(f"{name}/{provider.model}", settings)):
            raise ValueError(f"providers.{name}.model: {problem}")
    if "auto" in settings.models:
        raise ValueError("models.auto: the name is taken. Use the `model` setting instead.")
    for name, entry in settings.models.items():
        if problem := _full_name_problem(entry.model or name, settings):
            raise ValueError(f"models.{name}.model: {problem}")


def _full_name_problem(name: str, settings: ModelTables) -> str | None:
    provider, _, model = name.partition("/")
    if not model:
        return f"The model {name!r} is not written as provider/model, like openai/gpt-6-luna."
    if provider != "local" and ALTERS_URL.search(model):
        return f"The model {name!r} holds `..`, `?`, `#`, a backslash or a control character."
    if provider in BUILT_IN_PROVIDERS or provider in settings.providers:
        return None
    known = ", ".join(dict.fromkeys([*settings.providers, *BUILT_IN_PROVIDERS]))
    return (
        f"The model {name!r} names an unknown provider. Add [providers.{provider}] to "
        f"perdure.toml, or use one of: {known}."
    )
