"""Tokens and what they cost."""

from dataclasses import dataclass

from perdure.core.values import Json


@dataclass(frozen=True, slots=True)
class Usage:
    """Cached and cache-write tokens are part of the input, and reasoning is part of the output."""

    input_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    cached_input_tokens: int = 0
    cache_write_input_tokens: int = 0
    cost_usd: float | None = None  # None where no price is known.
    cache_write_1h_input_tokens: int = 0  # Those of the cache writes that are kept for an hour.

    @classmethod
    def load(cls, stored: Json) -> "Usage":
        """A newer release may count more things."""
        return cls(**{name: stored[name] for name in cls.__slots__ if name in stored})

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost_usd, other.cost_usd) if cost is not None]
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
            self.cached_input_tokens + other.cached_input_tokens,
            self.cache_write_input_tokens + other.cache_write_input_tokens,
            sum(costs) if costs else None,
            self.cache_write_1h_input_tokens + other.cache_write_1h_input_tokens,
        )

    def tokens_json(self) -> Json:
        """AG-UI's usage entry, which has no place for a cost."""
        return {
            "inputTokens": self.input_tokens,
            "outputTokens": self.output_tokens,
            "totalTokens": self.total_tokens,
            "reasoningTokens": self.reasoning_tokens,
            "cachedInputTokens": self.cached_input_tokens,
            "cacheWriteInputTokens": self.cache_write_input_tokens,
        }

    def json(self) -> Json:
        return self.tokens_json() | {"costUsd": self.cost_usd}
