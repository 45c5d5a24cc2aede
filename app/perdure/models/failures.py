"""What a provider's error means: whether to try again, and what to tell the user."""

import re
from typing import Any

from perdure.core.errors import ModelError
from perdure.core.model import ModelDown, RequestBlocked, RequestRefused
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
OUT_OF_CREDIT = re.compile(
    r"insufficient.(quota|balance|credits)|credit.balance|billing_(error|hard_limit)"
    r"|spend(ing)?.(limit|cap)|API usage limits|budget.{0,12}exceeded|key limit exceeded",
    re.IGNORECASE,
)
# Codes count only as whole values, since an error may list its filters' verdicts or quote a field.
BLOCKED = re.compile(
    r'"(code|type|error_code)":"(\w+_policy|\w*policy_violation|content_filter|invalid_prompt'
    r'|moderation_blocked|data_inspection_failed)"|ResponsibleAIPolicyViolation'
    r"|(content|usage) (filtering |management )?polic(y|ies)|ContentPolicyViolation"
    r"|input was flagged|blocked by (model armor|.{0,20}guardrail)",
    re.IGNORECASE,
)
# What a chat template raises. llama.cpp and some gateways report it as their own fault, with a 500.
TEMPLATE = re.compile(r"roles must alternate|raise_exception|jinja|TemplateError", re.IGNORECASE)
NO_MEDIA = re.compile(
    r"(image|audio) input is not supported|missing data required for image|multimodal"
    r"|(identify|decode|download|fetch|load|process) (the )?(image|audio|file)",
    re.IGNORECASE,
)
MEDIA = re.compile(
    r"image|\bfile|media|mime|pdf|document|audio|video|base64|download|fetch|ur[il]\b|vision",
    re.IGNORECASE,
)
NO_FORMAT = re.compile(r"response.?(format|json.?schema)|(output|text)\S*format", re.IGNORECASE)
NOT_ABOUT_HISTORY = re.compile(
    r"schema|response.?format|\btools[.\[]\d|(unknown|unsupported|unrecognized) (param|field|arg)"
    r"|model.{0,80}(not found|does not exist)|(invalid|unknown) model|support tools",
    re.IGNORECASE,
)
RETRY_DELAY = re.compile(r'"retryDelay":"(\d+(\.\d+)?)s"')  # Google sends no Retry-After.
# An error inside a stream has no status of its own. One that says nothing counts as passing.
STATUS_OF_KIND = {
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "billing_error": 402,
    "data_residency_mismatch": 400,
}
IMAGE_CODE = re.compile(r"\w*image\w*")  # The Responses API has a dozen, none of them passing.


class Failure(Exception):
    """One failed attempt. `status` is None when no answer came, or only part of one."""

    def __init__(self, cause: str, status: int | None = None, detail: str = "") -> None:
        super().__init__(cause)
        self.cause, self.status = cause, status
        self.detail = detail or cause  # The whole error, with its codes.
        delay = RETRY_DELAY.search(self.detail)
        self.retry_after = float(delay[1]) if delay else None
        self.should_retry: bool | None = None  # The server's own word, in `x-should-retry`.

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
            status = status or (400 if IMAGE_CODE.fullmatch(str(value)) else None)
        return cls(cause, status or 500, dumps(error))

    @property
    def blocked(self) -> bool:
        """By the provider's policy. Such a request is not reworded, repeated or sent elsewhere."""
        return bool(BLOCKED.search(self.detail))

    @property
    def code(self) -> str:
        if self.blocked:
            return "model_error"
        if self.status == 402 or OUT_OF_CREDIT.search(self.detail):
            return "model_unavailable"
        if self.status in (401, 403) or BAD_KEY.search(self.detail):
            return "model_auth"
        if self.status == 413 or (self.status != 429 and OVERFLOW.search(self.detail)):
            return "context_overflow"
        if self.status in (None, 408, 409, 429) or (self.status or 0) >= 500:
            return "model_error" if self._misreported else "model_unavailable"
        return "model_error"

    @property
    def _misreported(self) -> bool:
        return self.status == 500 and any(p.search(self.detail) for p in (TEMPLATE, NO_MEDIA))

    @property
    def objects(self) -> bool:
        """Whether something in the request is at fault, so that another form of it may pass."""
        bad_request = self.status in (400, 415, 422) or self._misreported
        return bad_request and self.code == "model_error" and not self.blocked

    @property
    def unexplained(self) -> bool:
        """Whether it objects to something that may lie in the history."""
        return self.objects and not NOT_ABOUT_HISTORY.search(self.cause)

    @property
    def names_media(self) -> bool:
        """Whether an attachment is the likely cause. An expired file gives 403 or 404."""
        if self.status == 413 or "request_too_large" in self.detail:
            return True
        may_be = self.objects or (self.status in (403, 404) and not self.blocked)
        return may_be and bool(MEDIA.search(self.cause[:500]))

    @property
    def passing(self) -> bool:
        if self.blocked or self.status == 402 or OUT_OF_CREDIT.search(self.detail):
            return False
        return self.code == "model_unavailable" if self.should_retry is None else self.should_retry

    def explained(self, endpoint: Endpoint, secret: str | None, advice: str = "") -> ModelError:
        cause = self.cause
        # Servers quote the key that they reject. A very short one is a placeholder, not a secret.
        for value in filter(None, (secret, *endpoint.header_secrets)):
            cause = cause.replace(value, "[key]") if len(value) > 7 else cause
        cause = " ".join(well_formed(cause[:MAX_CAUSE_CHARS]).split()).rstrip(".")
        said = f"{cause or 'no reason given'}{f' (HTTP {self.status})' if self.status else ''}."
        text = {
            "model_auth": f"refused the credentials: {said} {_key_advice(endpoint)}",
            "context_overflow": f"cannot take a conversation this long: {said}",
            "model_unavailable": f"is unavailable: {said}",
            "model_error": f"failed: {said}",
        }[self.code]
        name = f"The model {endpoint.name}"
        if self.blocked:
            return RequestBlocked(f"{name} blocked the request under its provider's policy: {said}")
        if advice and self.objects:
            text += f" {advice}"
        elif self.status == 404:
            text += " Check the model's name and the provider's base URL."
        elif 300 <= (self.status or 0) < 400:
            text += " Redirects are not followed. Check the provider's base URL."
        elif self.status in (400, 422) and NO_FORMAT.search(self.cause):
            text += " `output-mode: prompted` works with any model and schema."
        elif self.retry_after and self.passing:
            text += f" It asked for a wait of {self.retry_after:g} seconds."
        if self.passing and self.code == "model_unavailable":
            overloaded = self.status == 529 or "overloaded" in self.detail.lower()
            return ModelDown(f"{name} {text}", self.retry_after, overloaded=overloaded)
        if self.unexplained:
            return RequestRefused(f"{name} {text}")
        return ModelError(f"{name} {text}", code=self.code)


def _key_advice(endpoint: Endpoint) -> str:
    if endpoint.sign_in_advice:
        return endpoint.sign_in_advice
    if not endpoint.api_key_env:
        return f"Name the key's variable in providers.{endpoint.provider}.api_key_env."
    return f"{'Replace the key in' if endpoint.api_key else 'Set'} {endpoint.api_key_env}."
