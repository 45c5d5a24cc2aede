"""What the host application can be told, and where it asks to be."""

from fnmatch import fnmatchcase
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from perdure.core.mcp import Url
from perdure.core.model_settings import VariableName

NoticeType = Literal[
    "run.completed",
    "run.failed",
    "run.cancelled",
    "run.interrupted",
    "run.waiting",
    "approval.requested",
    "approval.resolved",
    "outcome.unknown",
    "task.needs_check",
    "task.stuck",
    "budget.warning",
    "budget.exceeded",
]
NOTICE_TYPES: tuple[NoticeType, ...] = get_args(NoticeType)


def _pattern(pattern: str) -> str:
    if not any(fnmatchcase(kind, pattern) for kind in NOTICE_TYPES):
        raise ValueError(f"{pattern!r} matches no event. They are: {', '.join(NOTICE_TYPES)}")
    return pattern


class Webhook(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    url: Url = Field(repr=False)  # Its path may be a secret.
    events: list[Annotated[str, AfterValidator(_pattern)]] = Field(default=["*"], min_length=1)
    secret_env: VariableName

    def takes(self, kind: str) -> bool:
        return any(fnmatchcase(kind, pattern) for pattern in self.events)


def distinct_urls(webhooks: list[Webhook]) -> list[Webhook]:
    if len({each.url for each in webhooks}) < len(webhooks):
        raise ValueError("two have the same url. Put all its events in one")
    return webhooks
