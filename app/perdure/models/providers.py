"""Where each provider is, and whether the settings and variables are enough to call it."""

import importlib.util
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from perdure.core.extras import install_command
from perdure.core.model_settings import HEADER_VARIABLE, ProviderSettings
from perdure.core.settings import Settings
from perdure.models.endpoint import WireApi, is_openai_host
from perdure.models.local import source

OLLAMA_PORT = 11434
GOOGLE_MULTI_REGIONS = ("us", "eu")


@dataclass(frozen=True, slots=True)
class Provider:
    name: str
    api: WireApi
    base_url: str
    kind: Literal["hosted", "vertex", "azure", "bedrock", "ollama", "local"] = "hosted"
    vendor: str | None = None  # Whose price list and tools apply.
    api_key: str | None = field(default=None, repr=False)
    api_key_env: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    missing: str | None = None  # What to do before it can be called.
    automatic: bool = False  # Whether `auto` and roles may choose it.
    entry: ProviderSettings = field(default_factory=ProviderSettings)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    header_secrets: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True, slots=True)
class _Vendor:
    api: WireApi
    url: str
    url_env: str
    key_envs: tuple[str, ...]
    roles: Mapping[str, str]


VENDORS = {
    "openai": _Vendor(
        "openai-responses",
        "https://api.openai.com/v1",
        "OPENAI_BASE_URL",
        ("OPENAI_API_KEY",),
        {"fast": "gpt-6-luna", "smart": "gpt-6.2-sol"},
    ),
    "google": _Vendor(
        "google",
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        {"fast": "gemini-3.5-flash-lite", "smart": "gemini-3.8-flash"},
    ),
    "anthropic": _Vendor(
        "anthropic",
        "https://api.anthropic.com",
        "ANTHROPIC_BASE_URL",
        ("ANTHROPIC_API_KEY",),
        {"fast": "claude-haiku-5-5", "smart": "claude-sonnet-5-5"},
    ),
}
# In the order that `auto` tries them, then those that are only ever chosen by name.
ORDER = ("openai", "google-vertex", "google", "anthropic", "ollama", "bedrock", "local")
OPENAI_FORMATS = ("openai-chat", "openai-responses")
BY_NAME = (*OPENAI_FORMATS, "anthropic-vertex", "azure")
VERTEX: dict[str, WireApi] = {"google": "google-vertex", "anthropic": "anthropic-vertex"}


def find_providers(settings: Settings, environ: Mapping[str, str]) -> dict[str, Provider]:
    """Every provider, in the order that `auto` tries them."""
    variables = {name: value.strip() for name, value in environ.items() if value.strip()}
    found = {}
    for name in dict.fromkeys([*settings.providers, *ORDER, *BY_NAME]):
        entry = _entry(name, settings)
        provider = _with_headers(_provider(name, entry, variables), variables)
        found[name] = replace(
            provider,
            api=entry.api or provider.api,
            base_url=provider.base_url.rstrip("/"),
            roles={"fast": entry.model, "smart": entry.model} if entry.model else provider.roles,
            automatic=name != "anthropic-vertex"
            and (provider.automatic or name in settings.providers),
        )
    return found


def _entry(name: str, settings: Settings) -> ProviderSettings:
    if name in settings.providers:
        return settings.providers[name]
    if name in OPENAI_FORMATS and "openai" in settings.providers:  # The same server and key.
        return settings.providers["openai"].model_copy(update={"api": None})
    return ProviderSettings()


def _with_headers(provider: Provider, variables: Mapping[str, str]) -> Provider:
    written = provider.entry.headers
    names = [name for value in written.values() for name in HEADER_VARIABLE.findall(value)]
    if unset := [name for name in names if name not in variables]:
        return replace(provider, missing=provider.missing or f"set {unset[0]}")
    headers = {
        header: HEADER_VARIABLE.sub(lambda found: variables[found[1]], value)
        for header, value in written.items()
    }
    return replace(provider, headers=headers, header_secrets=tuple(variables[n] for n in names))


def _provider(name: str, entry: ProviderSettings, variables: Mapping[str, str]) -> Provider:
    if name in VERTEX.values():
        return _vertex(name, entry, variables)
    if name in VENDORS or name in OPENAI_FORMATS:
        return _vendor(name, entry, variables)
    # With an address and a key of its own, an entry of either name is a gateway like any other.
    if name in ("azure", "bedrock") and not (entry.base_url and entry.api_key_env):
        return _azure(entry, variables) if name == "azure" else _bedrock(entry, variables)
    if name == "local" and not entry.base_url:
        roles = dict.fromkeys(("fast", "smart"), source.DEFAULT_MODEL)
        missing = None if source.installed() else f"run {install_command('local')}"
        return Provider(name, "openai-chat", "", "local", roles=roles, missing=missing, entry=entry)
    key = variables.get(entry.api_key_env or "")
    server = Provider(
        name,
        "openai-chat",
        entry.base_url or _ollama_url(variables.get("OLLAMA_HOST", "127.0.0.1")),
        api_key=key,
        api_key_env=entry.api_key_env,
        missing=f"set {entry.api_key_env}" if entry.api_key_env and not key else None,
        entry=entry,
    )
    if name == "ollama":
        url = server.base_url.rstrip("/").removesuffix("/v1") + "/v1"
        return replace(server, base_url=url, kind="ollama", automatic="OLLAMA_HOST" in variables)
    return server


def _vendor(name: str, entry: ProviderSettings, variables: Mapping[str, str]) -> Provider:
    vendor_name = name.partition("-")[0]
    vendor = VENDORS[vendor_name]
    url = entry.base_url or variables.get(vendor.url_env)
    key_envs = (entry.api_key_env,) if entry.api_key_env else vendor.key_envs
    key_env = next((env for env in key_envs if env in variables), key_envs[0])
    keyless = url and not entry.api_key_env  # A server of one's own may ask for none.
    missing = None if key_env in variables or keyless else f"set {key_env}"
    if url and not url.startswith(("http://", "https://")):
        missing = f"begin {vendor.url_env} with http:// or https://"
    imitated = name == "openai" and url and not is_openai_host(url)
    return Provider(
        name,
        "openai-chat" if name == "openai-chat" or imitated else vendor.api,
        url or vendor.url,
        vendor=vendor_name,
        api_key=variables.get(key_env),
        api_key_env=key_env,
        roles=vendor.roles,
        missing=missing,
        automatic=name in ORDER and bool(url or key_env in variables),
        entry=entry,
    )


def _azure(entry: ProviderSettings, variables: Mapping[str, str]) -> Provider:
    url = entry.base_url or variables.get("AZURE_OPENAI_ENDPOINT", "")
    key_env = entry.api_key_env or "AZURE_OPENAI_API_KEY"
    missing = (
        None if key_env in variables else _lacks_sign_in(entry, key_env, "azure", "azure.identity")
    )
    if not url.startswith(("http://", "https://")):
        missing = "set AZURE_OPENAI_ENDPOINT to the resource's address, with https://"
    # The portal shows the address alone, with /openai/v1, and as one deployment's whole URL.
    root = re.sub(r"/openai(/.*)?$", "", url.partition("?")[0]).rstrip("/")
    return Provider(
        "azure",
        "openai-responses",
        f"{root}/openai/v1",
        "azure",
        vendor="openai",
        api_key=variables.get(key_env),
        api_key_env=key_env,
        missing=missing,
        entry=entry,
    )


def aws_region(variables: Mapping[str, str]) -> str:
    return (variables.get("AWS_REGION") or variables.get("AWS_DEFAULT_REGION") or "").strip()


def _bedrock(entry: ProviderSettings, variables: Mapping[str, str]) -> Provider:
    region, key_env = aws_region(variables), entry.api_key_env or "AWS_BEARER_TOKEN_BEDROCK"
    key, url = variables.get(key_env), entry.base_url or variables.get("AWS_BEDROCK_BASE_URL")
    missing = None if key else _lacks_sign_in(entry, key_env, "bedrock", "botocore")
    if not re.fullmatch(r"[a-z0-9-]+", region) and not (url and key):
        missing = "set AWS_REGION"
    return Provider(
        "bedrock",
        "openai-chat",  # Unless the model's name says otherwise.
        url or f"https://bedrock-mantle.{region}.api.aws",
        "bedrock",
        vendor="aws",
        api_key=key,
        api_key_env=key_env,
        roles={role: f"anthropic.{model}" for role, model in VENDORS["anthropic"].roles.items()},
        missing=missing,
        automatic=bool(key),
        entry=entry.model_copy(update={"residency": entry.residency or region or None}),
    )


def _lacks_sign_in(entry: ProviderSettings, key_env: str, extra: str, module: str) -> str | None:
    """What to do, where there is no key and the vendor's credential library cannot stand in."""
    if entry.api_key_env:
        return f"set {key_env}"
    package = module.partition(".")[0]
    installed = importlib.util.find_spec(package) and importlib.util.find_spec(module)
    return None if installed else f"set {key_env}, or run {install_command(extra)}"


def _vertex(name: str, entry: ProviderSettings, variables: Mapping[str, str]) -> Provider:
    publisher = name.partition("-")[0]
    project = variables.get("GOOGLE_CLOUD_PROJECT")
    location = variables.get("GOOGLE_CLOUD_LOCATION", "global")
    if publisher == "anthropic":
        project = variables.get("ANTHROPIC_VERTEX_PROJECT_ID", project)
        location = variables.get("CLOUD_ML_REGION", location)
    url = entry.base_url or variables.get(f"{publisher.upper()}_VERTEX_BASE_URL")
    url = (url or _vertex_url(location)).rstrip("/").removesuffix("/v1")
    return Provider(
        name,
        VERTEX[publisher],
        f"{url}/v1/projects/{project}/locations/{location}",
        "vertex",
        vendor="google",
        roles=VENDORS[publisher].roles,
        missing=None if project else "set GOOGLE_CLOUD_PROJECT",
        automatic=variables.get("GOOGLE_GENAI_USE_VERTEXAI", "").lower() in ("true", "1"),
        entry=entry.model_copy(update={"residency": entry.residency or location}),
    )


def _vertex_url(location: str) -> str:
    if location in GOOGLE_MULTI_REGIONS:
        return f"https://aiplatform.{location}.rep.googleapis.com"
    return f"https://{'' if location == 'global' else f'{location}-'}aiplatform.googleapis.com"


def _ollama_url(host: str) -> str:
    """OLLAMA_HOST may be a URL, a host with a port, or either of those two alone."""
    host = re.sub(r"(?<![^/])0\.0\.0\.0", "127.0.0.1", host)  # Where it listens: everywhere.
    if "://" in host:
        return host
    address, slash, path = host.partition("/")
    port = "" if ":" in address.rpartition("]")[2] else f":{OLLAMA_PORT}"
    return f"http://{'127.0.0.1' * address.startswith(':')}{address}{port}{slash}{path}"
