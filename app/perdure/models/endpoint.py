"""Where a model is served, and how to be let in."""

import functools
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

WireApi = Literal[
    "openai-chat", "openai-responses", "anthropic", "anthropic-vertex", "google", "google-vertex"
]
# From a request's URL, headers and body to the headers that it is sent with.
Signer = Callable[[str, Mapping[str, str], bytes], Awaitable[Mapping[str, str]]]


@dataclass(frozen=True, slots=True)
class Endpoint:
    """`base_url` is what the provider's own SDK takes. On Vertex it ends in `/locations/<name>`."""

    api: WireApi
    provider: str
    model: str
    base_url: str = field(repr=False)  # It may hold a password, or a key in its query.
    api_key: str | None = field(default=None, repr=False)
    api_key_env: str | None = None  # The variable to name when the key is rejected.
    token: Callable[[], Awaitable[str]] | None = field(default=None, repr=False)
    max_output_tokens: int | None = None
    key_header: str | None = None  # Carries the key, in place of the format's own header.
    sign: Signer | None = field(default=None, repr=False)
    sign_in_advice: str | None = None  # What to check when a token or a signature is rejected.
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    header_secrets: tuple[str, ...] = field(default=(), repr=False)

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.model}"

    async def secret(self) -> str | None:
        secret = await self.token() if self.token else self.api_key
        return secret and secret.strip()

    def request_headers(
        self, of_format: Callable[[str | None], dict[str, str]], secret: str | None
    ) -> dict[str, str]:
        """The format's own, with the key where this provider takes it, and then the operator's."""
        if secret and (name := self.key_header):
            key = f"Bearer {secret}" if name == "Authorization" else secret
            headers = of_format(None) | {name: key}
        else:
            headers = of_format(secret)
        for name, value in self.headers.items():
            own = headers.pop(next((n for n in headers if n.lower() == name.lower()), ""), None)
            is_list = own and name.lower() == "anthropic-beta"
            headers[name] = f"{value},{own}" if is_list else value
        return headers


def is_openai_host(url: str) -> bool:
    return host_of(url).endswith((".openai.com", ".azure.com"))


@functools.lru_cache(maxsize=1024)
def host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:  # Reported when the request is sent.
        return ""
