"""Open interrupts, and answers to them from outside a chat."""

from typing import Annotated, Any, Literal, Self

import sqlalchemy as sa
from fastapi import Query
from pydantic import Field, StrictBool, model_validator

from perdure.cluster.answering import Questions
from perdure.core.errors import InvalidRequest, PerdureError, ToolError
from perdure.core.identity import User
from perdure.core.schemas import schema_errors
from perdure.core.values import Json, iso_time, now_ms
from perdure.project.catalog import Project
from perdure.run.approvers import ApproverRule
from perdure.run.cancelling import withdraw
from perdure.run.resume import Decision, decision_on
from perdure.run.submission import Submission
from perdure.store import interrupts
from perdure.store.database import Database
from perdure.store.paging import Page
from perdure.store.rows import DescribedInterrupt
from perdure.web.gateway import Gateway
from perdure.web.resources import Accepted, Interrupt
from perdure.web.routing import Body, Caller, Given, Listing, Paged, api, listing_of

router = api("approvals")

AGENT_GONE = ("agent_not_found", "definition_refused", "version_not_found")


class ApprovalAnswer(Body):
    approved: StrictBool | None = None
    reason: str | None = None
    edited_args: Json | None = None
    check_edit: StrictBool = Field(
        default=False,
        exclude=True,
        description="Refuse `editedArgs` that do not fit the tool, and leave the question open.",
    )
    scope: Literal["call", "thread"] | None = None
    answer: Any = None
    result: Any = None  # With the answer `happened`, to the question about an unknown outcome.

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.approved is None and self.answer is None:
            raise ValueError("give `approved`, or `answer` for a question")
        return self


class Approval(Interrupt):
    thread_id: str
    run_id: str | None
    agent: str
    requester: str | None
    answered_by: str | None
    approvers: str | None  # In words, where it is not for the requester to answer.
    status: Literal["open", "resolved", "cancelled", "expired"]
    decision: Decision | None
    denial_reason: str | None
    edited_args: Json | None
    resumed_by_run_id: str | None
    created_at: str

    @classmethod
    def of(cls, row: DescribedInterrupt, **more: Any) -> Self:
        expired = row.status == "open" and row.expires_at <= now_ms()
        decision = decision_on(row)
        given = row.payload if decision in ("approved", "denied") else {}  # Others may be private.
        return cls(
            **row.body,
            decision=decision,
            denial_reason=given.get("reason") if decision == "denied" else None,
            edited_args=given.get("editedArgs") if decision == "approved" else None,
            resumed_by_run_id=row.resumed_by_id,
            thread_id=row.thread_id,
            run_id=row.run_id,
            agent=row.agent,
            requester=row.requester,
            answered_by=row.answered_by,
            approvers=row.approvers and ApproverRule.parse(row.approvers).in_words,
            status="expired" if expired else row.status,
            created_at=iso_time(row.created_at),
            **more,
        )


@router.get("/approvals")
async def list_approvals(
    caller: Caller,
    database: Given[Database],
    questions: Given[Questions],
    paging: Paged,
    thread_id: Annotated[str | None, Query(alias="threadId")] = None,
) -> Listing[Approval]:
    """The open ones that the caller may answer."""
    query = interrupts.awaiting(caller.user, await questions.as_approver(caller.user))
    if thread_id is not None:
        query = query.where(query.selected_columns.thread_id == thread_id)
    page = await database.read(paging.fetch, DescribedInterrupt, query, query.selected_columns.key)
    return listing_of(page, Approval.of)


@router.get("/threads/{thread}/approvals")
async def list_thread_approvals(
    caller: Caller, database: Given[Database], paging: Paged, thread: str
) -> Listing[Approval]:
    """All that the thread has asked of people, with what was decided."""

    def read(db: sa.Connection) -> Page[DescribedInterrupt]:
        query = interrupts.on_thread(db, caller.user, thread)
        return paging.fetch(db, DescribedInterrupt, query, query.selected_columns.key)

    return listing_of(await database.read(read), Approval.of)


@router.get("/approvals/{approval}")
async def get_approval(caller: Caller, questions: Given[Questions], approval: str) -> Approval:
    return Approval.of(await questions.get(caller.user, approval))


@router.post("/approvals/{approval}", status_code=202)
async def answer_approval(
    caller: Caller,
    questions: Given[Questions],
    gateway: Given[Gateway],
    project: Given[Project],
    approval: str,
    body: ApprovalAnswer,
) -> Accepted:
    """The same answer again gives the same run."""
    row = await questions.get(caller.user, approval)
    if body.check_edit and body.edited_args is not None:
        _check_edit(body.edited_args, row, project)
    payload = {
        name: value for name, value in body.model_dump(by_alias=True).items() if value is not None
    }
    answer = {"status": "resolved", "payload": payload}
    return await _answer(questions, gateway, caller.user, row, answer)


def _check_edit(arguments: Json, row: DescribedInterrupt, project: Project) -> None:
    """A tool of the project may refuse more than its schema does, such as a date that is none."""
    about = row.body["metadata"]
    errors = schema_errors(arguments, about.get("parameters", {}))
    tool = project.resolve_tool(about.get("delegates", [row.agent])[-1], about["tool"])
    if not errors and tool and tool.validate and tool.parameters == about.get("parameters"):
        try:
            tool.validate(arguments)
        except ToolError as refusal:
            errors = [str(refusal)]
    if errors:
        raise InvalidRequest(f"editedArgs: {'; '.join(errors)}", code="invalid_arguments")


@router.delete("/approvals/{approval}", status_code=202)
async def dismiss_approval(
    caller: Caller,
    database: Given[Database],
    questions: Given[Questions],
    gateway: Given[Gateway],
    approval: str,
) -> Accepted:
    """Leave it unanswered. The agent is told so and goes on, if there still is such an agent."""
    user = caller.user
    row = await questions.get(user, approval)
    try:
        return await _answer(questions, gateway, user, row, {"status": "cancelled"})
    except PerdureError as error:
        if error.code not in AGENT_GONE or not (user.admin or row.requester == user.id):
            raise
    await database.read(interrupts.get, user, approval, "contribute")
    await database.write(withdraw, row.thread_key, [approval], user)
    return Accepted(run_id=row.run_id or "", thread_id=row.thread_id)


async def _answer(
    questions: Questions, gateway: Gateway, user: User, row: DescribedInterrupt, answer: Json
) -> Accepted:
    if row.wait:
        answered = await questions.answer(user, row, answer)
        return Accepted(run_id=answered.run_id, thread_id=answered.thread_id)
    resume = [{"interruptId": row.id, **answer}]
    run = await gateway.submit(
        Submission(row.agent, user, thread_id=row.thread_id, resume=resume, resume_in_part=True)
    )
    return Accepted(run_id=run.id, thread_id=run.thread_id)
