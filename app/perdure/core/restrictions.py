"""What another program's keys forbid. Unlike `permissions`, these can only take away."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class AllowList:
    """A call that it matches is left to the other checks."""

    patterns: tuple[str, ...]
    otherwise: Literal["ask", "refuse"]


@dataclass(frozen=True, slots=True)
class Restrictions:
    denied_tools: tuple[str, ...] = ()  # Names and globs, as in `denied-tools`.
    denied_calls: tuple[str, ...] = ()  # Patterns, as in `permissions.deny`.
    asked_calls: tuple[str, ...] = ()
    allow_lists: tuple[AllowList, ...] = ()
    read_only: bool = False
    writes_ask: bool = False
    max_steps: int | None = None
    url_scopes: tuple[tuple[str, ...], ...] = ()  # Patterns. A fetch must match one in each.
    run_cost_usd: float | None = None
    thread_cost_usd: float | None = None

    def __or__(self, other: "Restrictions") -> "Restrictions":
        """Both at once."""
        return Restrictions(
            self.denied_tools + other.denied_tools,
            self.denied_calls + other.denied_calls,
            self.asked_calls + other.asked_calls,
            self.allow_lists + other.allow_lists,
            self.read_only or other.read_only,
            self.writes_ask or other.writes_ask,
            min(filter(None, [self.max_steps, other.max_steps]), default=None),
            self.url_scopes + other.url_scopes,
            min(filter(None, [self.run_cost_usd, other.run_cost_usd]), default=None),
            min(filter(None, [self.thread_cost_usd, other.thread_cost_usd]), default=None),
        )


UNRESTRICTED = Restrictions()
