"""Tasks."""

from datetime import UTC, datetime
from typing import Annotated
from uuid import UUID, uuid4

from fastapi import Response
from pydantic import AwareDatetime, Field, StrictBool, StrictInt, StringConstraints

from perdure.core.values import Json
from perdure.features.tasks import store as tasks
from perdure.features.tasks.people import Tasks, describe
from perdure.web.problems import JsonResponse
from perdure.web.routing import Body, Caller, Paged, api, listed

router = api("tasks")

Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=256)]
Note = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]


class NewTask(Body):
    id: UUID = Field(default_factory=uuid4)
    title: Line
    agent: str
    details: str | None = Field(default=None, max_length=100_000)
    after: list[Line] = Field(default=[], max_length=100)
    checker: Line | None = None
    wake: StrictBool = True
    deadline: AwareDatetime | None = Field(default=None, lt=datetime(9999, 1, 1, tzinfo=UTC))


class Decision(Body):
    round: StrictInt | None = Field(
        default=None, description="As it was read. If the task is in another, this is a 409."
    )


class Rejection(Decision):
    reason: Note


class Unblocking(Decision):
    note: Note | None = None
    agent: str | None = None


def _of(caller: Caller) -> Tasks:
    return Tasks(caller.runtime, caller.user)


def _seen(body: Decision | None) -> int | None:
    return body.round if body else None


@router.post("/tasks", status_code=201)
async def create_task(caller: Caller, body: NewTask) -> Response:
    """The same `id` again gives the same task."""
    deadline = round(body.deadline.timestamp() * 1000) if body.deadline else None
    values: Json = body.model_dump(mode="json") | {
        "details": body.details or "",
        "deadline": deadline,
    }
    return JsonResponse(describe(await _of(caller).create(**values)), 201)


@router.get("/tasks")
async def list_tasks(
    caller: Caller, paging: Paged, agent: str | None = None, status: tasks.Status | None = None
) -> Response:
    read = caller.runtime.database.read
    return listed(
        await read(tasks.listing, caller.user, paging, agent=agent, status=status), describe
    )


@router.get("/tasks/{task}")
async def get_task(caller: Caller, task: str) -> Response:
    return JsonResponse(describe(await caller.runtime.database.read(tasks.get, caller.user, task)))


@router.delete("/tasks/{task}", status_code=204)
async def delete_task(caller: Caller, task: str) -> Response:
    """Its run is cancelled. Its thread stays."""
    await _of(caller).delete(task)
    return Response(status_code=204)


@router.post("/tasks/{task}/approve")
async def approve_task(caller: Caller, task: str, body: Decision | None = None) -> Response:
    return JsonResponse(describe(await _of(caller).approve(task, _seen(body))))


@router.post("/tasks/{task}/reject")
async def reject_task(caller: Caller, task: str, body: Rejection) -> Response:
    """Send the result back. The agent gets the reason, on the same thread."""
    return JsonResponse(describe(await _of(caller).reject(task, body.round, body.reason)))


@router.post("/tasks/{task}/unblock")
async def unblock_task(caller: Caller, task: str, body: Unblocking | None = None) -> Response:
    """Have a stuck task tried again, with a note for the agent or by another agent."""
    body = body or Unblocking()
    moved = await _of(caller).unblock(task, body.round, body.note, body.agent)
    return JsonResponse(describe(moved))


@router.post("/tasks/{task}/skip")
async def skip_task(caller: Caller, task: str, body: Decision | None = None) -> Response:
    """Its run is cancelled, and the tasks that waited for it go on."""
    return JsonResponse(describe(await _of(caller).skip(task, _seen(body))))


@router.post("/tasks/{task}/wake")
async def wake_task(caller: Caller, task: str, body: Decision | None = None) -> Response:
    """Start a ready task that has `wake: false`, or has been ready for over 24 hours."""
    return JsonResponse(describe(await _of(caller).wake(task, _seen(body))))
