"""Amazon Bedrock: where it serves each model, and requests signed with IAM credentials."""

import asyncio
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from perdure.core.errors import ModelError
from perdure.models.endpoint import WireApi
from perdure.models.trust import Trust

PATHS = {"anthropic": "/anthropic", "openai-responses": "/openai/v1", "openai-chat": "/v1"}
ADVICE = "Set AWS_BEARER_TOKEN_BEDROCK, AWS_PROFILE, or AWS_ACCESS_KEY_ID with its secret."


def route(base_url: str, model: str, api: WireApi | None) -> tuple[WireApi, str]:
    """Each maker's models speak its own format, under its own path."""
    if api is None and "anthropic." in model:
        api = "anthropic"
    api = api or ("openai-responses" if re.search(r"openai\.gpt-\d", model) else "openai-chat")
    root = re.sub(r"(/anthropic|/openai)?(/v1)?$", "", base_url, count=1)
    return api, root + PATHS[api]


class IamSigner:
    def __init__(self, environ: Mapping[str, str], region: str, trust: Trust) -> None:
        self._environ, self._region, self._trust = environ, region, trust
        self._credentials: Any = None
        self._signing = asyncio.Lock()  # So that a slow renewal cannot take every thread.

    async def __call__(self, url: str, headers: Mapping[str, str], body: bytes) -> dict[str, str]:
        async with self._signing:
            return await asyncio.to_thread(self._sign, url, headers, body)

    def _sign(self, url: str, headers: Mapping[str, str], body: bytes) -> dict[str, str]:
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest
        from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

        service = "bedrock" if "bedrock-runtime" in urlsplit(url).netloc else "bedrock-mantle"
        request = AWSRequest("POST", url, dict(headers), body)
        try:
            self._credentials = self._credentials or self._load()
            if self._credentials is None:
                raise NoCredentialsError
            current = self._credentials.get_frozen_credentials()
        except (BotoCoreError, ClientError) as error:
            message = f"AWS gave no credentials: {str(error).rstrip('.')}. {ADVICE}"
            raise ModelError(message, code="model_auth") from error
        SigV4Auth(current, service, self._region).add_auth(request)
        return dict(request.headers)

    def _load(self) -> Any:
        from botocore.session import Session

        # Read here, since botocore would not see what only .env holds.
        named = self._environ.get
        key, secret = named("AWS_ACCESS_KEY_ID"), named("AWS_SECRET_ACCESS_KEY")
        session = Session(profile=named("AWS_PROFILE") or None)
        if self._trust.file and not named("AWS_CA_BUNDLE"):
            session.set_config_variable("ca_bundle", self._trust.file)
        if key and secret:
            session.set_credentials(key, secret, named("AWS_SESSION_TOKEN") or None)
        return session.get_credentials()
