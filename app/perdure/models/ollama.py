"""Ollama has no default model, so `auto` asks which ones it holds."""

import httpx

from perdure.core.errors import ConfigError
from perdure.models.providers import Provider


async def newest_model(provider: Provider) -> str:
    headers = {"authorization": f"Bearer {provider.api_key}"} if provider.api_key else {}
    try:
        async with httpx.AsyncClient(headers=headers, timeout=5) as client:
            response = await client.get(f"{provider.base_url}/models")
        names: list[str] = [
            model["id"] for model in response.raise_for_status().json()["data"] or ()
        ]
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError) as error:
        raise ConfigError(
            f"it gave no list of models ({type(error).__name__}); start it, or check OLLAMA_HOST"
        ) from error
    if chat_models := [name for name in names if "embed" not in name]:
        return chat_models[0]  # Ollama lists the latest pulled first.
    raise ConfigError("it holds no chat model; get one with `ollama pull`")
