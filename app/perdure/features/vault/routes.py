"""A person's own secrets. No route returns a value."""

from typing import Annotated, Self

from fastapi import Path, Response
from pydantic import Field, StrictBool, model_validator

from perdure.core.mcp import Url
from perdure.features.memories.masking import mask_stored
from perdure.features.vault import store as vault
from perdure.features.vault.secrets import Secrets
from perdure.web.problems import JsonResponse
from perdure.web.routing import Body, Caller, Paged, api

router = api("vault")

NAME = r"^[A-Za-z0-9_.-]{1,100}$"
Value = Annotated[str, Field(max_length=16_384, pattern=r"\S")]


class NewSecret(Body):
    name: str = Field(pattern=NAME)
    value: Value = Field(repr=False)
    agents: list[str] = Field([], max_length=100)
    lend: list[str] = Field([], max_length=100, description="Agents whose users all get it.")


class Secret(Body):
    value: Value | None = Field(None, repr=False)
    agents: list[str] | None = Field(None, max_length=100)
    lend: list[str] = Field([], max_length=100, description="Agents whose users all get it.")
    urls: list[Url] | None = Field(
        None, max_length=100, description="The MCP servers to which a stored agent may send it."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.agents is None and (self.value is None or self.lend or self.urls is not None):
            raise ValueError("give `agents`, or `value` alone to replace the value")
        return self


class AssignmentChange(Body):
    lent: StrictBool | None = None
    add_urls: list[Url] = Field([], max_length=100)
    remove_urls: list[str] = Field([], max_length=100)


@router.post("/vault", status_code=201)
async def add_secret(caller: Caller, body: NewSecret) -> Response:
    """Unlike PUT, it never replaces one."""
    added = await caller.runtime.service(Secrets).put(
        caller.user, body.name, body.value, body.agents, body.lend, None, replace=False
    )
    await mask_stored(caller.runtime, caller.user)
    return JsonResponse(added, 201)


@router.get("/vault")
async def list_secrets(caller: Caller, paging: Paged) -> Response:
    return JsonResponse(await caller.runtime.database.read(vault.listing, caller.user, paging))


@router.get("/vault/{name}")
async def get_secret(caller: Caller, name: str) -> Response:
    return JsonResponse(await caller.runtime.database.read(vault.get, caller.user, name))


@router.put("/vault/{name}")
async def put_secret(
    caller: Caller, name: Annotated[str, Path(pattern=NAME)], body: Secret
) -> Response:
    """Without `value` the value stays, and without `agents` the assignments do."""
    secrets = caller.runtime.service(Secrets)
    saved = await secrets.put(caller.user, name, body.value, body.agents, body.lend, body.urls)
    if body.value is not None:
        await mask_stored(caller.runtime, caller.user)
    return JsonResponse(saved)


@router.delete("/vault/{name}", status_code=204)
async def delete_secret(caller: Caller, name: str) -> Response:
    await caller.runtime.database.write(vault.delete, caller.user, name)
    return Response(status_code=204)


@router.put("/vault/{name}/agents/{agent}")
async def assign_secret(caller: Caller, name: str, agent: str) -> Response:
    """For the caller's own runs. An assignment that exists stays as it is."""
    return JsonResponse(await caller.runtime.service(Secrets).assign(caller.user, name, agent))


@router.patch("/vault/{name}/agents/{agent}")
async def change_assignment(
    caller: Caller, name: str, agent: str, body: AssignmentChange
) -> Response:
    """What is not given stays as it is."""
    change = vault.Change(body.lent, body.add_urls, body.remove_urls)
    secrets = caller.runtime.service(Secrets)
    return JsonResponse(await secrets.change(caller.user, name, agent, change))


@router.delete("/vault/{name}/agents/{agent}", status_code=204)
async def unassign_secret(caller: Caller, name: str, agent: str) -> Response:
    await caller.runtime.database.write(vault.take_from, caller.user, name, agent)
    return Response(status_code=204)
