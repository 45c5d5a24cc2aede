"""An automation and its firings, as the API gives them."""

from typing import Self

from perdure.core.values import iso_time
from perdure.features.automations.store import AutomationRow, FiringOutcome, FiringRow, Status
from perdure.store.rows import RunStatus
from perdure.web.routing import Resource


class Automation(Resource):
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

    @classmethod
    def of(cls, row: AutomationRow) -> Self:
        return cls(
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
