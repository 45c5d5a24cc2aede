"""Bearer tokens for Vertex AI, from Google's application default credentials."""

import asyncio
import threading
from pathlib import Path
from typing import Any

from perdure.core.errors import ModelError

SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
ADVICE = "Set GOOGLE_APPLICATION_CREDENTIALS, or run `gcloud auth application-default login`."


class VertexTokens:
    def __init__(self, key_file: Path | None) -> None:
        self._key_file = key_file  # google-auth would not see one that only .env names.
        self._credentials: Any = None
        self._lock = threading.Lock()

    async def __call__(self) -> str:
        if not (self._credentials and self._credentials.valid):
            await asyncio.to_thread(self._refresh)
        return str(self._credentials.token)

    def _refresh(self) -> None:
        import google.auth
        from google.auth.exceptions import GoogleAuthError, TransportError
        from google.auth.transport.requests import Request

        auth: Any = google.auth
        try:
            with self._lock:
                if self._credentials is None:
                    self._credentials, _ = (
                        auth.load_credentials_from_file(self._key_file, scopes=SCOPES)
                        if self._key_file
                        else auth.default(scopes=SCOPES)
                    )
                if not self._credentials.valid:
                    self._credentials.refresh(Request())
        except GoogleAuthError as error:
            cause = f"Google gave no token for Vertex AI: {str(error.args[0]).rstrip('.')}."
            if isinstance(error, TransportError) or error.retryable:
                raise ModelError(cause, code="model_unavailable") from error
            raise ModelError(f"{cause} {ADVICE}", code="model_auth") from error
