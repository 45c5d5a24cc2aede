"""An automation and its firings, as the API gives them."""

from itertools import islice
from typing import Literal, Self

from pydantic import Field

from perdure.core.values import iso_time
from perdure.features.automations import times
from perdure.features.automations.store import (
    AutomationRow,
    FiringOutcome,
    FiringRow,
    Setback,
    Status,
    TroubledRow,
)
from perdure.store.rows import RunStatus
from perdure.web.routing import Resource

SHOWN_FIRINGS = 3


class Schedule(Resource):
    in_words: str | None = Field(description="What `cron` means.")
    upcoming: list[str] = Field(description="The next three firings.")

    @classmethod
    def starting(cls, first: int | None, cron: str | None, timezone: str) -> Self:
        later = times.ticks(cron, timezone, first) if cron and first else ()
        ticks = [first, *islice(later, SHOWN_FIRINGS - 1)] if first else []
        return cls(in_words=cron and times.in_words(cron), upcoming=[*map(iso_time, ticks)])


class Trouble(Resource):
    kind: Literal["no_agent", "refused", "failed"]
    message: str
    run_id: str | None = None

    @classmethod
    def of(cls, agent: str, has_agent: bool, last: Setback | TroubledRow | None) -> Self | None:
        if not has_agent:
            message = f"The agent {agent} is gone, or no longer shared with you."
            return cls(kind="no_agent", message=message)
        if last and last.ending and (error := last.ending.get("error")):
            return cls(kind="failed", message=error["message"], run_id=last.run_id)
        return cls(kind="refused", message=last.refusal) if last and last.refusal else None


class Automation(Schedule):
    id: str
    agent: str
    input: str
    cron: str | None
    timezone: str
    status: Status
    at: str | None
    next_at: str | None
    user: str
    made_in_thread_id: str | None
    created_at: str
    trouble: Trouble | None

    @classmethod
    def shown(cls, row: AutomationRow, trouble: Trouble | None) -> Self:
        return cls(
            **Schedule.starting(row.next_at, row.cron, row.timezone).model_dump(),
            trouble=trouble,
            id=row.id,
            agent=row.agent,
            input=row.input,
            cron=row.cron,
            timezone=row.timezone,
            status=row.status,
            at=None if row.at is None else iso_time(row.at),
            next_at=None if row.next_at is None else iso_time(row.next_at),
            user=row.owner,
            made_in_thread_id=row.made_in,
            created_at=iso_time(row.created_at),
        )


class AutomationNeed(Automation):
    kind: Literal["automation"] = "automation"

    @classmethod
    def of(cls, row: TroubledRow) -> Self:
        return cls.shown(row, Trouble.of(row.agent, row.has_agent, row))


class Firing(Resource):
    number: int
    due_at: str
    fired_at: str
    status: RunStatus | FiringOutcome
    reason: str | None
    run_id: str | None
    thread_id: str | None

    @classmethod
    def of(cls, row: FiringRow) -> Self:
        error = row.ending and row.ending.get("error")
        return cls(
            number=row.number,
            due_at=iso_time(row.due_at),
            fired_at=iso_time(row.created_at),
            status=row.run_status or row.outcome,
            reason=error["message"] if error else row.reason,
            run_id=row.run_id,
            thread_id=row.thread_id,
        )
