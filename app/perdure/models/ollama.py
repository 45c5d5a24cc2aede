"""Ollama has no default model, so `auto` asks which ones it holds."""

import aiohttp
from yarl import URL

from perdure.core.errors import ConfigError
from perdure.models.http import ModelClient
from perdure.models.providers import Provider

TIMEOUT = aiohttp.ClientTimeout(total=5)


async def newest_model(provider: Provider, http: ModelClient) -> str:
    headers = {"Authorization": f"Bearer {provider.api_key}"} if provider.api_key else {}
    headers |= provider.headers
    url = f"{provider.base_url}/models"
    try:
        tls = http.tls_for(URL(url))
        async with aiohttp.request(
            "GET", url, headers=headers, timeout=TIMEOUT, raise_for_status=True, ssl=tls
        ) as response:
            names = [str(model["id"]) for model in (await response.json())["data"] or ()]
    except (aiohttp.ClientError, OSError, ValueError, LookupError, TypeError) as error:
        raise ConfigError("it gave no list of models; start it, or check OLLAMA_HOST") from error
    if chat_models := [name for name in names if "embed" not in name]:
        return chat_models[0]  # Ollama lists the latest pulled first.
    raise ConfigError("it holds no chat model; get one with `ollama pull`")
