"""Tasks."""

from datetime import UTC, datetime
from typing import Annotated
from uuid import UUID, uuid4

from fastapi import Depends
from pydantic import AwareDatetime, Field, StrictBool, StrictInt, StringConstraints

from perdure.cluster.agents import Agents
from perdure.core.values import Json
from perdure.features.tasks import store
from perdure.features.tasks.holdups import holdups
from perdure.features.tasks.people import Tasks
from perdure.features.tasks.resources import Task
from perdure.features.tasks.starter import TaskStarter
from perdure.store.database import Database
from perdure.web.routing import Body, Caller, Given, Listing, Paged, api, listing_of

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


async def _tasks_of(
    caller: Caller, database: Given[Database], agents: Given[Agents], starter: Given[TaskStarter]
) -> Tasks:
    return Tasks(caller.user, database, agents, starter)


CallersTasks = Annotated[Tasks, Depends(_tasks_of)]


def _seen(body: Decision | None) -> int | None:
    return body.round if body else None


@router.post("/tasks", status_code=201)
async def create_task(
    tasks: CallersTasks, caller: Caller, database: Given[Database], body: NewTask
) -> Task:
    """The same `id` again gives the same task."""
    deadline = round(body.deadline.timestamp() * 1000) if body.deadline else None
    values: Json = body.model_dump(mode="json") | {
        "details": body.details or "",
        "deadline": deadline,
    }
    row = await tasks.create(**values)
    return Task.of(row, (await database.read(holdups, caller.user, [row]))[row.key])


@router.get("/tasks")
async def list_tasks(
    caller: Caller,
    database: Given[Database],
    paging: Paged,
    agent: str | None = None,
    status: store.Status | None = None,
) -> Listing[Task]:
    page = await database.read(store.listing, caller.user, paging, agent=agent, status=status)
    held = await database.read(holdups, caller.user, page.rows)
    return listing_of(page, lambda row: Task.of(row, held[row.key]))


@router.get("/tasks/{task}")
async def get_task(caller: Caller, database: Given[Database], task: str) -> Task:
    row = await database.read(store.get, caller.user, task)
    return Task.of(row, (await database.read(holdups, caller.user, [row]))[row.key])


@router.delete("/tasks/{task}", status_code=204)
async def delete_task(tasks: CallersTasks, task: str) -> None:
    """Its run is cancelled. Its thread stays."""
    await tasks.delete(task)


@router.post("/tasks/{task}/approve")
async def approve_task(tasks: CallersTasks, task: str, body: Decision | None = None) -> Task:
    return Task.of(await tasks.approve(task, _seen(body)))


@router.post("/tasks/{task}/reject")
async def reject_task(tasks: CallersTasks, task: str, body: Rejection) -> Task:
    """Send the result back. The agent gets the reason, on the same thread."""
    return Task.of(await tasks.reject(task, body.round, body.reason))


@router.post("/tasks/{task}/unblock")
async def unblock_task(tasks: CallersTasks, task: str, body: Unblocking | None = None) -> Task:
    """Have a stuck task tried again, with a note for the agent or by another agent."""
    body = body or Unblocking()
    moved = await tasks.unblock(task, body.round, body.note, body.agent)
    return Task.of(moved)


@router.post("/tasks/{task}/skip")
async def skip_task(tasks: CallersTasks, task: str, body: Decision | None = None) -> Task:
    """Its run is cancelled, and the tasks that waited for it go on."""
    return Task.of(await tasks.skip(task, _seen(body)))


@router.post("/tasks/{task}/wake")
async def wake_task(tasks: CallersTasks, task: str, body: Decision | None = None) -> Task:
    """Start a ready task that has `wake: false`, or has been ready for over 24 hours."""
    return Task.of(await tasks.wake(task, _seen(body)))
