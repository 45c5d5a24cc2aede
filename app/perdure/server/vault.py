"""A person's own secrets. No route returns a value."""

from typing import Annotated, Self

from fastapi import Path, Response
from pydantic import Field, model_validator

from perdure.capabilities.vault import Secrets
from perdure.core.mcp import Url
from perdure.server.routing import Body, Caller, Paged, api
from perdure.store import vault
from perdure.web.problems import JsonResponse

router = api("vault")


class Secret(Body):
    value: str | None = Field(None, max_length=16_384, pattern=r"\S", repr=False)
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


@router.get("/vault")
async def list_secrets(caller: Caller, paging: Paged) -> Response:
    return JsonResponse(await caller.runtime.database.read(vault.listing, caller.user, paging))


@router.get("/vault/{name}")
async def get_secret(caller: Caller, name: str) -> Response:
    return JsonResponse(await caller.runtime.database.read(vault.get, caller.user, name))


@router.put("/vault/{name}")
async def put_secret(
    caller: Caller, name: Annotated[str, Path(pattern=r"^[A-Za-z0-9_.-]{1,100}$")], body: Secret
) -> Response:
    """Without `value` the value stays, and without `agents` the assignments do."""
    secrets = caller.runtime.service(Secrets)
    return JsonResponse(
        await secrets.put(caller.user, name, body.value, body.agents, body.lend, body.urls)
    )


@router.delete("/vault/{name}", status_code=204)
async def delete_secret(caller: Caller, name: str) -> Response:
    await caller.runtime.database.write(vault.delete, caller.user, name)
    return Response(status_code=204)
