"""Tasks."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import Response
from pydantic import AwareDatetime, Field, StrictBool, StringConstraints

from perdure.capabilities.tasks.people import Tasks, describe
from perdure.core.values import Json
from perdure.server.routing import Body, Caller, Paged, api, listed
from perdure.store import tasks
from perdure.web.problems import JsonResponse

router = api("tasks")

Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=256)]
Note = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]


class NewTask(Body):
    title: Line
    agent: str
    details: str | None = Field(default=None, max_length=100_000)
    after: list[Line] = Field(default=[], max_length=100)
    checker: Line | None = None
    wake: StrictBool = True
    deadline: AwareDatetime | None = Field(default=None, lt=datetime(9999, 1, 1, tzinfo=UTC))


class Rejection(Body):
    reason: Note


class Unblocking(Body):
    note: Note | None = None
    agent: str | None = None


def _of(caller: Caller) -> Tasks:
    return Tasks(caller.runtime, caller.user)


@router.post("/tasks", status_code=201)
async def create_task(caller: Caller, body: NewTask) -> Response:
    deadline = round(body.deadline.timestamp() * 1000) if body.deadline else None
    values: Json = body.model_dump() | {"details": body.details or "", "deadline": deadline}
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
async def approve_task(caller: Caller, task: str) -> Response:
    return JsonResponse(describe(await _of(caller).approve(task)))


@router.post("/tasks/{task}/reject")
async def reject_task(caller: Caller, task: str, body: Rejection) -> Response:
    """Send the result back. The agent gets the reason, on the same thread."""
    return JsonResponse(describe(await _of(caller).reject(task, body.reason)))


@router.post("/tasks/{task}/unblock")
async def unblock_task(caller: Caller, task: str, body: Unblocking | None = None) -> Response:
    """Have a stuck task tried again, with a note for the agent or by another agent."""
    body = body or Unblocking()
    return JsonResponse(describe(await _of(caller).unblock(task, body.note, body.agent)))


@router.post("/tasks/{task}/skip")
async def skip_task(caller: Caller, task: str) -> Response:
    """Its run is cancelled, and the tasks that waited for it go on."""
    return JsonResponse(describe(await _of(caller).skip(task)))


@router.post("/tasks/{task}/wake")
async def wake_task(caller: Caller, task: str) -> Response:
    """Start a ready task that has `wake: false`, or has been ready for over 24 hours."""
    return JsonResponse(describe(await _of(caller).wake(task)))
