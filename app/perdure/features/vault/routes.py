"""A person's own secrets. No route returns a value."""

from typing import Annotated, Self

from fastapi import Path
from pydantic import Field, StrictBool, model_validator

from perdure.core.mcp import Url
from perdure.core.values import iso_time
from perdure.features.vault import store
from perdure.features.vault.vault import Vault
from perdure.store.database import Database
from perdure.web.routing import Body, Caller, Given, Listing, Paged, Resource, api, listing_of

router = api("vault")

NAME = r"^[A-Za-z0-9_.-]{1,100}$"
Value = Annotated[str, Field(max_length=16_384, pattern=r"\S")]


class NewSecret(Body):
    name: str = Field(pattern=NAME)
    value: Value = Field(repr=False)
    agents: list[str] = Field([], max_length=100)
    lend: list[str] = Field([], max_length=100, description="Agents whose users all get it.")


class SecretChange(Body):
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


class Secret(Resource):
    name: str
    agents: list[str]
    lend: list[str]
    urls: list[str]
    urls_by_agent: dict[str, list[str]]
    updated_at: str

    @classmethod
    def of(cls, secret: store.Outline) -> Self:
        assignments = secret.assignments
        return cls(
            name=secret.name,
            agents=[each.agent for each in assignments],
            lend=[each.agent for each in assignments if each.lent],
            urls=sorted({url for each in assignments for url in each.urls}),
            urls_by_agent={each.agent: each.urls for each in assignments},
            updated_at=iso_time(secret.updated_at),
        )


@router.post("/vault", status_code=201)
async def add_secret(caller: Caller, vault: Given[Vault], body: NewSecret) -> Secret:
    """Unlike PUT, it never replaces one."""
    added = await vault.put(
        caller.user, body.name, body.value, body.agents, body.lend, None, replace=False
    )
    return Secret.of(added)


@router.get("/vault")
async def list_secrets(caller: Caller, database: Given[Database], paging: Paged) -> Listing[Secret]:
    return listing_of(await database.read(store.listing, caller.user, paging), Secret.of)


@router.get("/vault/{name}")
async def get_secret(caller: Caller, database: Given[Database], name: str) -> Secret:
    return Secret.of(await database.read(store.get, caller.user, name))


@router.put("/vault/{name}")
async def put_secret(
    caller: Caller,
    vault: Given[Vault],
    name: Annotated[str, Path(pattern=NAME)],
    body: SecretChange,
) -> Secret:
    """Without `value` the value stays, and without `agents` the assignments do."""
    saved = await vault.put(caller.user, name, body.value, body.agents, body.lend, body.urls)
    return Secret.of(saved)


@router.delete("/vault/{name}", status_code=204)
async def delete_secret(caller: Caller, database: Given[Database], name: str) -> None:
    await database.write(store.delete, caller.user, name)


@router.put("/vault/{name}/agents/{agent}")
async def assign_secret(caller: Caller, vault: Given[Vault], name: str, agent: str) -> Secret:
    """For the caller's own runs. An assignment that exists stays as it is."""
    return Secret.of(await vault.assign(caller.user, name, agent))


@router.patch("/vault/{name}/agents/{agent}")
async def change_assignment(
    caller: Caller, vault: Given[Vault], name: str, agent: str, body: AssignmentChange
) -> Secret:
    """What is not given stays as it is."""
    change = store.Change(body.lent, body.add_urls, body.remove_urls)
    return Secret.of(await vault.change(caller.user, name, agent, change))


@router.delete("/vault/{name}/agents/{agent}", status_code=204)
async def unassign_secret(caller: Caller, database: Given[Database], name: str, agent: str) -> None:
    await database.write(store.take_from, caller.user, name, agent)
