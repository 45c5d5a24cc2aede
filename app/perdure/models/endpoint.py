"""Where a model is served, and how to be let in."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Literal

WireApi = Literal[
    "openai-chat", "openai-responses", "anthropic", "anthropic-vertex", "google", "google-vertex"
]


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

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.model}"
