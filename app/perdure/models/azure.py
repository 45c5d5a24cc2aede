"""Bearer tokens for Azure OpenAI, from Microsoft Entra."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any

from perdure.core.errors import ModelError
from perdure.core.model import ModelDown
from perdure.models.trust import Trust

SCOPE = "https://cognitiveservices.azure.com/.default"
TIMEOUT_SECONDS = 15
MARGIN_SECONDS = 300  # A token is renewed this long before it expires.
SERVICE_PRINCIPAL = ("AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET")
ADVICE = f"Set AZURE_OPENAI_API_KEY, or {', '.join(SERVICE_PRINCIPAL)}, or run `az login`."


class EntraTokens:
    def __init__(self, environ: Mapping[str, str], trust: Trust) -> None:
        self._environ, self._trust = environ, trust
        self._credential: Any = None
        self._token, self._expires = "", 0
        self._refreshing: asyncio.Task[None] | None = None

    async def __call__(self) -> str:
        if time.time() > self._expires - MARGIN_SECONDS:
            # All runs wait for one request, so a slow token server cannot take every thread.
            if self._refreshing is None or self._refreshing.done():
                self._refreshing = asyncio.create_task(asyncio.to_thread(self._refresh))
            await asyncio.shield(self._refreshing)
        return self._token

    def _refresh(self) -> None:
        from azure.core.exceptions import AzureError, ServiceRequestError, ServiceResponseError

        try:
            self._credential = self._credential or self._load()
            self._token, self._expires = self._credential.get_token(SCOPE)
        except (AzureError, ValueError) as error:
            cause = f"Microsoft Entra gave no token: {' '.join(str(error).split())[:500]}"
            if isinstance(error.__cause__ or error, ServiceRequestError | ServiceResponseError):
                raise ModelDown(cause, None, overloaded=False) from error
            raise ModelError(f"{cause.rstrip('.')}. {ADVICE}", code="model_auth") from error

    def _load(self) -> Any:
        from azure.identity import ClientSecretCredential, DefaultAzureCredential

        options: dict[str, Any] = {
            "connection_verify": self._trust.verify,
            "connection_timeout": TIMEOUT_SECONDS,
            "read_timeout": TIMEOUT_SECONDS,
            "retry_total": 1,
        }
        if authority := self._environ.get("AZURE_AUTHORITY_HOST"):
            # Discovery asks the public cloud about the authority, which a private one cannot reach.
            options |= {"authority": authority, "disable_instance_discovery": True}
        # Read here, since azure-identity would not see what only .env holds.
        tenant, client, secret = (self._environ.get(name, "") for name in SERVICE_PRINCIPAL)
        if secret:
            return ClientSecretCredential(tenant, client, secret, **options)
        return DefaultAzureCredential(**options)
