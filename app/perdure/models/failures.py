"""What a provider's error means: whether to try again, and what to tell the user."""

import re
from typing import Any

from perdure.core.errors import ModelError
from perdure.core.values import dumps, well_formed
from perdure.models.endpoint import Endpoint

MAX_CAUSE_CHARS = 1000

OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum (context|prompt) length"
    r"|(prompt|input) is too long|input token count.{0,40}exceeds|request_too_large"
    r"|exceed.{0,40}context (window|size|length|limit)|reduce the length of the messages",
    re.IGNORECASE,
)
BAD_KEY = re.compile(r"API_KEY_INVALID|API key (not valid|expired)|Incorrect API key")
OUT_OF_CREDIT = re.compile(r"insufficient_quota|credit balance is too low")
NO_FORMAT = re.compile(r"response.?(format|json.?schema)|(output|text)\S*format", re.IGNORECASE)
RETRY_DELAY = re.compile(r'"retryDelay":"(\d+(\.\d+)?)s"')  # Google sends no Retry-After.
# An error inside a stream has no status of its own. One that says nothing counts as passing.
STATUS_OF_KIND = {
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "invalid_request_error": 400,
    "invalid_prompt": 400,
}


class Failure(Exception):
    """One failed attempt. `status` is None when no answer came, or only part of one."""

    def __init__(self, cause: str, status: int | None = None, detail: str = "") -> None:
        super().__init__(cause)
        self.cause, self.status = cause, status
        self.detail = detail or cause  # The whole error, with its codes.
        delay = RETRY_DELAY.search(self.detail)
        self.retry_after = float(delay[1]) if delay else None

    @classmethod
    def from_body(cls, body: Any, status: int | None = None) -> "Failure":
        error = body[0] if isinstance(body, list) and body else body
        if isinstance(error, dict):
            error = error.get("error") or error
        if not isinstance(error, dict):
            return cls(str(error), status or 500)
        cause = str(error.get("message") or error.get("detail") or dumps(error))
        if isinstance(upstream := error.get("metadata"), dict) and upstream.get("raw"):
            cause += f": {upstream['raw']}"
        for key in ("status_code", "code", "type"):
            value = error.get(key)
            is_status = isinstance(value, int) and 400 <= value < 600
            status = status or (value if is_status else STATUS_OF_KIND.get(str(value)))
        return cls(cause, status or 500, dumps(error))

    @property
    def code(self) -> str:
        if self.status in (401, 403) or BAD_KEY.search(self.detail):
            return "model_auth"
        if self.status == 413 or (self.status != 429 and OVERFLOW.search(self.detail)):
            return "context_overflow"
        if self.status in (None, 402, 408, 409, 429) or (self.status or 0) >= 500:
            return "model_unavailable"
        return "model_unavailable" if OUT_OF_CREDIT.search(self.detail) else "model_error"

    @property
    def passing(self) -> bool:
        unpaid = self.status == 402 or OUT_OF_CREDIT.search(self.detail)
        return self.code == "model_unavailable" and not unpaid

    def explained(self, endpoint: Endpoint, secret: str | None) -> ModelError:
        # Servers quote the key that they reject. A very short one is a placeholder, not a secret.
        cause = self.cause.replace(secret, "[key]") if secret and len(secret) > 7 else self.cause
        cause = " ".join(well_formed(cause[:MAX_CAUSE_CHARS]).split()).rstrip(".")
        said = f"{cause or 'no reason given'}{f' (HTTP {self.status})' if self.status else ''}."
        text = {
            "model_auth": f"refused the credentials: {said} {_key_advice(endpoint)}",
            "context_overflow": f"cannot take a conversation this long: {said}",
            "model_unavailable": f"is unavailable: {said}",
            "model_error": f"failed: {said}",
        }[self.code]
        if self.status == 404:
            text += " Check the model's name and the provider's base URL."
        elif 300 <= (self.status or 0) < 400:
            text += " Redirects are not followed. Check the provider's base URL."
        elif self.status in (400, 422) and NO_FORMAT.search(self.cause):
            text += " `output-mode: prompted` works with any model and schema."
        elif self.retry_after and self.passing:
            text += f" It asked for a wait of {self.retry_after:g} seconds."
        return ModelError(f"The model {endpoint.name} {text}", code=self.code)


def _key_advice(endpoint: Endpoint) -> str:
    if endpoint.token:
        return "Check the Google Cloud credentials and their access to Vertex AI."
    if not endpoint.api_key_env:
        return f"Name the key's variable in providers.{endpoint.provider}.api_key_env."
    return f"{'Replace the key in' if endpoint.api_key else 'Set'} {endpoint.api_key_env}."
