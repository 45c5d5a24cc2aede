"""Errors whose message is written for the person who will read it."""

from collections.abc import Iterable

from perdure.core.values import Json

LISTED_IDS = 50


class PerdureError(Exception):
    """`code` is stable, and `status` is what HTTP answers."""

    code = "internal_error"
    status = 500

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.details: Json = {}


class InvalidRequest(PerdureError):
    code = "invalid_request"
    status = 422


class TooLarge(PerdureError):
    code = "too_large"
    status = 413


class Unauthenticated(PerdureError):
    code = "unauthenticated"
    status = 401


class Forbidden(PerdureError):
    code = "forbidden"
    status = 403


class NotFound(PerdureError):
    code = "not_found"
    status = 404


class AgentNotFound(NotFound, LookupError):
    code = "agent_not_found"

    def __init__(self, agent: str, known: Iterable[str]) -> None:
        self.known = sorted(known)
        listed = ", ".join(self.known[:LISTED_IDS]) or "none"
        more = ", …" if len(self.known) > LISTED_IDS else ""
        super().__init__(f"There is no agent {agent!r}. Known agents: {listed}{more}.")
        self.details = {"known": self.known}


class Conflict(PerdureError):
    code = "conflict"
    status = 409


class InvalidResume(Conflict):
    """Answers to interrupts are missing or wrong. AG-UI clients expect this as a RUN_ERROR."""

    code = "invalid_resume"


class Gone(PerdureError):
    code = "gone"
    status = 410


class RateLimited(PerdureError):
    code = "rate_limited"
    status = 429

    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__(f"{message} Try again in {retry_after} s.")
        self.retry_after = retry_after


class BudgetExceeded(PerdureError):
    code = "budget_exceeded"
    status = 429

    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Unavailable(PerdureError):
    code = "unavailable"
    status = 503


class ConfigError(PerdureError):
    """A setting or a definition cannot be honoured."""

    code = "configuration_error"


class ModelError(PerdureError):
    """A provider failed.

    Codes: `model_unavailable` (after retries), `model_auth`, `context_overflow`, `model_error`.
    """

    code = "model_error"
    status = 502


class RunFailed(PerdureError):
    """A run ended in RUN_ERROR; `code` is that event's."""

    code = "run_failed"
    status = 502


class MiddlewareError(PerdureError):
    code = "middleware_error"


class ToolError(Exception):
    """Raised in a tool, its message becomes the call's failed result, word for word."""


class OutcomeUnknown(ToolError):
    """Raised in a tool that cannot tell whether it took effect, as when no answer came back."""
