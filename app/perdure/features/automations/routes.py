"""Runs on a schedule."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated
from uuid import UUID, uuid4

from fastapi import Depends
from pydantic import Field

from perdure.cluster.agents import Agents
from perdure.core.identity import User
from perdure.features.automations import store
from perdure.features.automations.resources import Automation, Firing, Schedule, Trouble
from perdure.features.automations.scheduler import Plan, Scheduler
from perdure.features.automations.store import AutomationRow
from perdure.store.database import Database
from perdure.web.routing import Body, Caller, Given, Listing, Paged, api

router = api("automations")


class NewAutomation(Body):
    id: UUID = Field(default_factory=uuid4)
    agent: str
    input: str
    cron: str | None = None
    at: str | None = None
    timezone: str | None = None


class AutomationChange(Body):
    """What is left out stays as it is. `cron` and `at` take each other's place."""

    agent: str | None = None
    input: str | None = None
    cron: str | None = None
    at: str | None = None
    timezone: str | None = None


@dataclass(frozen=True, slots=True)
class Describer:
    user: User
    database: Database
    agents: Agents

    async def every(self, rows: Sequence[AutomationRow]) -> list[Automation]:
        """An admin may use every agent, so is told only of those that are gone."""
        usable = {agent.id for agent in await self.agents.listing(self.user)}
        last = await self.database.read(store.setbacks, [row.key for row in rows])
        return [
            Automation.shown(
                row,
                Trouble.of(
                    row.agent, row.agent in usable or row.status == "finished", last.get(row.key)
                ),
            )
            for row in rows
        ]

    async def one(self, row: AutomationRow) -> Automation:
        return (await self.every([row]))[0]


async def _describer(caller: Caller, database: Given[Database], agents: Given[Agents]) -> Describer:
    return Describer(caller.user, database, agents)


Describe = Annotated[Describer, Depends(_describer)]


@router.post("/automations", status_code=201)
async def create_automation(
    caller: Caller, scheduler: Given[Scheduler], describe: Describe, body: NewAutomation
) -> Automation:
    """The same `id` again gives the same automation."""
    plan = Plan(**body.model_dump(mode="json"))
    return await describe.one(await scheduler.create(caller.user, plan))


@router.get("/automations")
async def list_automations(
    caller: Caller,
    database: Given[Database],
    describe: Describe,
    paging: Paged,
    agent: str | None = None,
) -> Listing[Automation]:
    page = await database.read(store.listing, caller.user, paging, agent)
    return Listing(items=await describe.every(page.rows), next_cursor=page.next_cursor)


@router.get("/schedule")
async def preview_schedule(
    caller: Caller,
    scheduler: Given[Scheduler],
    cron: str | None = None,
    at: str | None = None,
    timezone: str | None = None,
) -> Schedule:
    """When an automation with these would fire."""
    timing = scheduler.timing(cron, at, timezone)
    return Schedule.starting(timing["next_at"], timing["cron"], timing["timezone"])


@router.get("/automations/{automation}")
async def get_automation(
    caller: Caller, database: Given[Database], describe: Describe, automation: str
) -> Automation:
    return await describe.one(await database.read(store.get, caller.user, automation))


@router.patch("/automations/{automation}")
async def edit_automation(
    caller: Caller,
    scheduler: Given[Scheduler],
    describe: Describe,
    automation: str,
    body: AutomationChange,
) -> Automation:
    """For its creator alone, as whom it runs."""
    changes = body.model_dump(exclude_none=True)
    return await describe.one(await scheduler.edit(caller.user, automation, changes))


@router.delete("/automations/{automation}", status_code=204)
async def delete_automation(caller: Caller, database: Given[Database], automation: str) -> None:
    """With its history. Its threads stay, and a run in progress goes on."""
    await database.write(store.delete, caller.user, automation)


@router.post("/automations/{automation}/pause")
async def pause_automation(
    caller: Caller, scheduler: Given[Scheduler], describe: Describe, automation: str
) -> Automation:
    return await describe.one(await scheduler.switch(caller.user, automation, on=False))


@router.post("/automations/{automation}/resume")
async def resume_automation(
    caller: Caller, scheduler: Given[Scheduler], describe: Describe, automation: str
) -> Automation:
    return await describe.one(await scheduler.switch(caller.user, automation, on=True))


@router.get("/automations/{automation}/history")
async def list_firings(
    caller: Caller, database: Given[Database], automation: str, paging: Paged
) -> Listing[Firing]:
    page = await database.read(store.history, caller.user, automation, paging)
    return Listing(items=[*map(Firing.of, page.rows)], next_cursor=page.next_cursor)
