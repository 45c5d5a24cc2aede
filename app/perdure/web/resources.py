"""The answers that more than one router gives."""

from typing import Any, Literal, Self

from pydantic import ConfigDict

from perdure.core.values import Json, iso_time
from perdure.store.rows import RunStatus, ThreadRow
from perdure.web.routing import OMITTED, Resource

ShownStatus = Literal[
    "queued", "running", "interrupted", "waiting", "completed", "failed", "cancelled"
]


class Accepted(Resource):
    run_id: str
    thread_id: str


class Thread(Resource):
    id: str
    agent: str
    title: str
    metadata: Json
    user: str
    pinned_version: str | None
    waiting: bool
    created_at: str
    updated_at: str

    @classmethod
    def of(cls, row: ThreadRow, **more: Any) -> Self:
        return cls(
            id=row.id,
            agent=row.agent,
            title=row.title,
            metadata=row.metadata or {},
            user=row.owner,
            pinned_version=str(row.pinned) if row.pinned else row.pinned_file,
            waiting=bool(row.waiting),
            created_at=iso_time(row.created_at),
            updated_at=iso_time(row.updated_at),
            **more,
        )


class Interrupt(Resource):
    """AG-UI's: an approval if its `reason` is `tool_call`, and otherwise a question."""

    model_config = ConfigDict(extra="allow")

    id: str
    reason: str
    message: str
    tool_call_id: str | None = OMITTED
    response_schema: Json
    expires_at: str | None = OMITTED
    metadata: Json


class TokenUsage(Resource):
    input_tokens: int
    output_tokens: int
    total_tokens: int
    reasoning_tokens: int
    cached_input_tokens: int
    cache_write_input_tokens: int
    cost_usd: float | None


class ToolCall(Resource):
    id: str
    name: str
    arguments: Any
    result: str | list[Json] | None
    failed: bool
    outcome: Literal["unknown", "waiting"] | None = OMITTED
    edited_args: Json | None = OMITTED  # What it ran with, if an approver changed `arguments`.


class RunProgress(Resource):
    status: RunStatus
    interrupts: list[Interrupt]
    usage: TokenUsage
    metadata: Json


class RunOutput(Resource):
    text: str
    object: Any
    tool_calls: list[ToolCall]
