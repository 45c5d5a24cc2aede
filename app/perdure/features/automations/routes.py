"""Runs on a schedule."""

from uuid import UUID, uuid4

from fastapi import Response
from pydantic import Field

from perdure.features.automations import store as automations
from perdure.features.automations.scheduler import Plan, Scheduler, describe, describe_firing
from perdure.web.problems import JsonResponse
from perdure.web.routing import Body, Caller, Paged, api, listed

router = api("automations")


class NewAutomation(Body):
    id: UUID = Field(default_factory=uuid4)
    agent: str
    input: str
    cron: str | None = None
    at: str | None = None
    timezone: str | None = None


@router.post("/automations", status_code=201)
async def create_automation(caller: Caller, body: NewAutomation) -> Response:
    """The same `id` again gives the same automation."""
    plan = Plan(**body.model_dump(mode="json"))
    made = await caller.runtime.service(Scheduler).create(caller.user, plan)
    return JsonResponse(describe(made), 201)


@router.get("/automations")
async def list_automations(caller: Caller, paging: Paged, agent: str | None = None) -> Response:
    page = await caller.runtime.database.read(automations.listing, caller.user, paging, agent)
    return listed(page, describe)


@router.get("/automations/{automation}")
async def get_automation(caller: Caller, automation: str) -> Response:
    row = await caller.runtime.database.read(automations.get, caller.user, automation)
    return JsonResponse(describe(row))


@router.delete("/automations/{automation}", status_code=204)
async def delete_automation(caller: Caller, automation: str) -> Response:
    """With its history. Its threads stay, and a run in progress goes on."""
    await caller.runtime.database.write(automations.delete, caller.user, automation)
    return Response(status_code=204)


@router.post("/automations/{automation}/pause")
async def pause_automation(caller: Caller, automation: str) -> Response:
    row = await caller.runtime.service(Scheduler).switch(caller.user, automation, on=False)
    return JsonResponse(describe(row))


@router.post("/automations/{automation}/resume")
async def resume_automation(caller: Caller, automation: str) -> Response:
    row = await caller.runtime.service(Scheduler).switch(caller.user, automation, on=True)
    return JsonResponse(describe(row))


@router.get("/automations/{automation}/history")
async def list_firings(caller: Caller, automation: str, paging: Paged) -> Response:
    page = await caller.runtime.database.read(automations.history, caller.user, automation, paging)
    return listed(page, describe_firing)
