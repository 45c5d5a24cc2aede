"""The skills that a tenant stores, and those that an agent has learned."""

from typing import Annotated

from fastapi import Depends, Path, Response

from perdure.features.skills.store import Shelf
from perdure.features.skills.stored import Keeper, describe
from perdure.web.problems import JsonResponse
from perdure.web.routing import Body, Caller, Paged, api, listed

router = api("skills")


class Revision(Body):
    definition: str


class NewSkill(Revision):
    id: str


async def _stored(caller: Caller) -> Keeper:
    return Keeper(caller.runtime, caller.user, Shelf(caller.user.tenant))


async def _learned(caller: Caller, agent: str, shared: bool = False) -> Keeper:
    return await Keeper.of_agent(caller.runtime, caller.user, agent, shared)


Stored = Annotated[Keeper, Depends(_stored)]
Learned = Annotated[Keeper, Depends(_learned)]
Version = Annotated[int, Path(ge=1, lt=2**31)]


@router.get("/skills")
async def list_skills(skills: Stored, paging: Paged) -> Response:
    return listed(await skills.listing(paging), describe)


@router.post("/skills", status_code=201)
async def create_skill(skills: Stored, body: NewSkill) -> Response:
    """`definition` is the text of a SKILL.md."""
    return JsonResponse(describe(await skills.create(body.id, body.definition)), 201)


@router.get("/skills/{skill}")
async def get_skill(skills: Stored, skill: str) -> Response:
    return JsonResponse(describe(await skills.get(skill)))


@router.put("/skills/{skill}")
async def revise_skill(skills: Stored, skill: str, body: Revision) -> Response:
    return JsonResponse(describe(await skills.revise(skill, body.definition)))


@router.delete("/skills/{skill}", status_code=204)
async def delete_skill(skills: Stored, skill: str) -> None:
    await skills.delete(skill)


@router.get("/skills/{skill}/versions")
async def list_skill_versions(skills: Stored, skill: str, paging: Paged) -> Response:
    return listed(await skills.versions(skill, paging), describe)


@router.post("/skills/{skill}/versions/{version}/restore")
async def restore_skill(skills: Stored, skill: str, version: Version) -> Response:
    return JsonResponse(describe(await skills.restore(skill, version)))


@router.get("/agents/{agent}/skills")
async def list_learned_skills(skills: Learned, paging: Paged) -> Response:
    """The caller's own, and the shared ones."""
    return listed(await skills.listing(paging), describe)


@router.get("/agents/{agent}/skills/{skill}")
async def get_learned_skill(skills: Learned, skill: str) -> Response:
    return JsonResponse(describe(await skills.get(skill)))


@router.delete("/agents/{agent}/skills/{skill}", status_code=204)
async def delete_learned_skill(skills: Learned, skill: str) -> None:
    await skills.delete(skill)


@router.get("/agents/{agent}/skills/{skill}/versions")
async def list_learned_skill_versions(skills: Learned, skill: str, paging: Paged) -> Response:
    return listed(await skills.versions(skill, paging), describe)


@router.post("/agents/{agent}/skills/{skill}/versions/{version}/restore")
async def restore_learned_skill(skills: Learned, skill: str, version: Version) -> Response:
    return JsonResponse(describe(await skills.restore(skill, version)))


@router.post("/agents/{agent}/skills/{skill}/share")
async def share_learned_skill(skills: Learned, skill: str) -> Response:
    """Give everyone in the tenant a copy of the caller's own."""
    return JsonResponse(describe(await skills.share(skill)))
