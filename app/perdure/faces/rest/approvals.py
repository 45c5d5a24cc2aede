"""Open interrupts, and answers to them from outside a chat."""

from typing import Any, Literal, Self

from fastapi import Response
from pydantic import StrictBool, model_validator

from perdure.core.errors import PerdureError
from perdure.core.values import Json, iso_time, now_ms
from perdure.run.cancelling import withdraw
from perdure.run.submission import Submission
from perdure.store import interrupts
from perdure.store.tables import Row
from perdure.web.problems import JsonResponse
from perdure.web.routing import Body, Caller, Paged, accepted, api, listed

router = api("approvals")

AGENT_GONE = ("agent_not_found", "definition_refused", "version_not_found")


class Answer(Body):
    approved: StrictBool | None = None
    reason: str | None = None
    edited_args: Json | None = None
    scope: Literal["call", "thread"] | None = None
    answer: Any = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.approved is None and self.answer is None:
            raise ValueError("give `approved`, or `answer` for a question")
        return self


def describe(row: Row) -> Json:
    where = {"threadId": row.thread_id, "runId": row.run_id, "agent": row.agent}
    status = "expired" if row.status == "open" and row.expires_at <= now_ms() else row.status
    people = {"requester": row.requester, "answeredBy": row.answered_by}
    return {**row.body, **where, **people, "status": status, "createdAt": iso_time(row.created_at)}


@router.get("/approvals")
async def list_approvals(caller: Caller, paging: Paged) -> Response:
    page = await caller.runtime.database.read(interrupts.listing, caller.user, paging)
    return listed(page, describe)


@router.get("/approvals/{approval}")
async def get_approval(caller: Caller, approval: str) -> Response:
    row = await caller.runtime.database.read(interrupts.get, caller.user, approval, "view")
    return JsonResponse(describe(row))


@router.post("/approvals/{approval}", status_code=202)
async def answer_approval(caller: Caller, approval: str, body: Answer) -> Response:
    """The same answer again gives the same run."""
    payload = {
        name: value for name, value in body.model_dump(by_alias=True).items() if value is not None
    }
    return await _resume(
        caller, {"interruptId": approval, "status": "resolved", "payload": payload}
    )


@router.delete("/approvals/{approval}", status_code=202)
async def dismiss_approval(caller: Caller, approval: str) -> Response:
    """Leave it unanswered. The agent is told so and goes on, if there still is such an agent."""
    database, user = caller.runtime.database, caller.user
    row = await database.read(interrupts.get, user, approval, "contribute")
    try:
        return await _resume(caller, {"interruptId": approval, "status": "cancelled"})
    except PerdureError as error:
        if error.code not in AGENT_GONE or not (user.admin or row.requester == user.id):
            raise
    await database.write(withdraw, row.thread_key, [approval])
    return JsonResponse({"runId": row.run_id, "threadId": row.thread_id}, 202)


async def _resume(caller: Caller, entry: Json) -> Response:
    runtime, user = caller.runtime, caller.user
    row = await runtime.database.read(interrupts.get, user, entry["interruptId"], "contribute")
    submission = Submission(
        row.agent, user, thread_id=row.thread_id, resume=[entry], resume_in_part=True
    )
    return accepted(await runtime.submit(submission))
