"""Runs on a schedule."""

from uuid import UUID, uuid4

from pydantic import Field

from perdure.features.automations import store
from perdure.features.automations.resources import Automation, Firing
from perdure.features.automations.scheduler import Plan, Scheduler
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


@router.post("/automations", status_code=201)
async def create_automation(
    caller: Caller, scheduler: Given[Scheduler], body: NewAutomation
) -> Automation:
    """The same `id` again gives the same automation."""
    return Automation.of(await scheduler.create(caller.user, Plan(**body.model_dump(mode="json"))))


@router.get("/automations")
async def list_automations(
    caller: Caller, database: Given[Database], paging: Paged, agent: str | None = None
) -> Listing[Automation]:
    page = await database.read(store.listing, caller.user, paging, agent)
    return Listing(items=[*map(Automation.of, page.rows)], next_cursor=page.next_cursor)


@router.get("/automations/{automation}")
async def get_automation(caller: Caller, database: Given[Database], automation: str) -> Automation:
    return Automation.of(await database.read(store.get, caller.user, automation))


@router.delete("/automations/{automation}", status_code=204)
async def delete_automation(caller: Caller, database: Given[Database], automation: str) -> None:
    """With its history. Its threads stay, and a run in progress goes on."""
    await database.write(store.delete, caller.user, automation)


@router.post("/automations/{automation}/pause")
async def pause_automation(
    caller: Caller, scheduler: Given[Scheduler], automation: str
) -> Automation:
    return Automation.of(await scheduler.switch(caller.user, automation, on=False))


@router.post("/automations/{automation}/resume")
async def resume_automation(
    caller: Caller, scheduler: Given[Scheduler], automation: str
) -> Automation:
    return Automation.of(await scheduler.switch(caller.user, automation, on=True))


@router.get("/automations/{automation}/history")
async def list_firings(
    caller: Caller, database: Given[Database], automation: str, paging: Paged
) -> Listing[Firing]:
    page = await database.read(store.history, caller.user, automation, paging)
    return Listing(items=[*map(Firing.of, page.rows)], next_cursor=page.next_cursor)
