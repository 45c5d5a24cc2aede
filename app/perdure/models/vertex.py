"""Bearer tokens for Vertex AI or other scopes, from Google's application default credentials."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from perdure.core.errors import ModelError
from perdure.core.model import ModelDown
from perdure.models.trust import Trust

SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
TIMEOUT_SECONDS = 15
ADVICE = "Set GOOGLE_APPLICATION_CREDENTIALS, or run `gcloud auth application-default login`."


class VertexTokens:
    def __init__(
        self, root: Path, environ: Mapping[str, str], scopes: Sequence[str] = SCOPES
    ) -> None:
        self._scopes, self._trust = list(scopes), Trust.of(root, environ)
        # Read here, since google-auth would not see one that only .env names.
        named = environ.get("GOOGLE_APPLICATION_CREDENTIALS")
        self._key_file = root / Path(named).expanduser() if named else None
        self._credentials: Any = None
        self._refreshing: asyncio.Task[None] | None = None

    async def __call__(self) -> str:
        if not (self._credentials and self._credentials.valid):
            # All runs wait for one request, so a slow token server cannot take every thread.
            if self._refreshing is None or self._refreshing.done():
                self._refreshing = asyncio.create_task(asyncio.to_thread(self._refresh))
            await asyncio.shield(self._refreshing)
        return str(self._credentials.token)

    def _refresh(self) -> None:
        from google.auth.exceptions import GoogleAuthError, TransportError
        from google.auth.transport.requests import Request

        try:
            self._credentials = self._credentials or self._load()
            request = partial(Request(), timeout=TIMEOUT_SECONDS, verify=self._trust.verify)
            self._credentials.refresh(request)
        except GoogleAuthError as error:
            cause = f"Google gave no token: {str(error.args[0]).rstrip('.')}."
            if isinstance(error, TransportError) or error.retryable:
                raise ModelDown(cause, None, overloaded=False) from error
            raise ModelError(f"{cause} {ADVICE}", code="model_auth") from error

    def _load(self) -> Any:
        import google.auth

        auth: Any = google.auth
        if self._key_file is None:
            return auth.default(scopes=self._scopes)[0]
        try:
            return _credentials_in(json.loads(self._key_file.read_bytes()), self._scopes)
        except (OSError, ValueError, KeyError, auth.exceptions.GoogleAuthError) as error:
            cause = error.strerror if isinstance(error, OSError) else "not a whole Google key file"
            message = f"Cannot use {self._key_file}: {cause}. {ADVICE}"
            raise ModelError(message, code="model_auth") from error


def _credentials_in(info: Any, scopes: list[str]) -> Any:
    """google-auth has deprecated its one reader for every kind of key file."""
    from google.auth import aws, external_account_authorized_user, identity_pool, pluggable
    from google.auth.impersonated_credentials import Credentials as Impersonated
    from google.oauth2 import credentials, service_account

    read: Any
    match info:
        case {"type": "service_account"}:
            read = service_account.Credentials.from_service_account_info
        case {"type": "authorized_user"}:
            read = credentials.Credentials.from_authorized_user_info
        case {"type": "impersonated_service_account"}:
            read = Impersonated.from_impersonated_service_account_info
        case {"type": "external_account", "credential_source": {"environment_id": _}}:
            read = aws.Credentials.from_info
        case {"type": "external_account", "credential_source": {"executable": _}}:
            read = pluggable.Credentials.from_info
        case {"type": "external_account"}:
            read = identity_pool.Credentials.from_info
        case {"type": "external_account_authorized_user"}:
            read = external_account_authorized_user.Credentials.from_info
            return read(info)  # Its scopes were fixed as the person signed in.
        case _:
            raise ValueError("no known type")
    return read(info, scopes=scopes)
