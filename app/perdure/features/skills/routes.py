"""The skills that a tenant stores, and those that an agent has learned."""

from typing import Annotated, Self

from fastapi import Depends, Path
from pydantic import Field

from perdure.core.values import iso_time
from perdure.features.skills.access import ShelfAccess, Shelves
from perdure.features.skills.store import SkillRow
from perdure.web.routing import Body, Caller, Given, Listing, Paged, Resource, api, listing_of

router = api("skills")


class Revision(Body):
    definition: str


class NewSkill(Revision):
    id: str


class SeenSkill(Body):
    version: int | None = Field(default=None, description="409 if it is no longer the latest.")


class SkillVersion(Resource):
    id: str
    version: int
    description: str
    instructions: str
    shared: bool
    deleted: bool
    author: str
    run_id: str | None
    created_at: str

    @classmethod
    def of(cls, row: SkillRow) -> Self:
        return cls(
            id=row.name,
            version=row.version,
            description=row.description,
            instructions=row.instructions,
            shared=not row.owner,
            deleted=row.deleted,
            author=row.author,
            run_id=row.run_id,
            created_at=iso_time(row.created_at),
        )


async def _stored(caller: Caller, shelves: Given[Shelves]) -> ShelfAccess:
    return shelves.of_tenant(caller.user)


async def _learned(
    caller: Caller, shelves: Given[Shelves], agent: str, shared: bool = False
) -> ShelfAccess:
    return await shelves.of_agent(caller.user, agent, shared)


Stored = Annotated[ShelfAccess, Depends(_stored)]
Learned = Annotated[ShelfAccess, Depends(_learned)]
Version = Annotated[int, Path(ge=1, lt=2**31)]


@router.get("/skills")
async def list_skills(skills: Stored, paging: Paged) -> Listing[SkillVersion]:
    return listing_of(await skills.listing(paging), SkillVersion.of)


@router.post("/skills", status_code=201)
async def create_skill(skills: Stored, body: NewSkill) -> SkillVersion:
    """`definition` is the text of a SKILL.md."""
    return SkillVersion.of(await skills.create(body.id, body.definition))


@router.get("/skills/{skill}")
async def get_skill(skills: Stored, skill: str) -> SkillVersion:
    return SkillVersion.of(await skills.get(skill))


@router.put("/skills/{skill}")
async def revise_skill(skills: Stored, skill: str, body: Revision) -> SkillVersion:
    return SkillVersion.of(await skills.revise(skill, body.definition))


@router.delete("/skills/{skill}", status_code=204)
async def delete_skill(skills: Stored, skill: str) -> None:
    await skills.delete(skill)


@router.get("/skills/{skill}/versions")
async def list_skill_versions(skills: Stored, skill: str, paging: Paged) -> Listing[SkillVersion]:
    return listing_of(await skills.versions(skill, paging), SkillVersion.of)


@router.post("/skills/{skill}/versions/{version}/restore")
async def restore_skill(skills: Stored, skill: str, version: Version) -> SkillVersion:
    return SkillVersion.of(await skills.restore(skill, version))


@router.get("/agents/{agent}/skills")
async def list_learned_skills(skills: Learned, paging: Paged) -> Listing[SkillVersion]:
    """The caller's own, and the shared ones."""
    return listing_of(await skills.listing(paging), SkillVersion.of)


@router.get("/agents/{agent}/skills/{skill}")
async def get_learned_skill(skills: Learned, skill: str) -> SkillVersion:
    return SkillVersion.of(await skills.get(skill))


@router.delete("/agents/{agent}/skills/{skill}", status_code=204)
async def delete_learned_skill(skills: Learned, skill: str) -> None:
    await skills.delete(skill)


@router.get("/agents/{agent}/skills/{skill}/versions")
async def list_learned_skill_versions(
    skills: Learned, skill: str, paging: Paged
) -> Listing[SkillVersion]:
    return listing_of(await skills.versions(skill, paging), SkillVersion.of)


@router.post("/agents/{agent}/skills/{skill}/versions/{version}/restore")
async def restore_learned_skill(skills: Learned, skill: str, version: Version) -> SkillVersion:
    return SkillVersion.of(await skills.restore(skill, version))


@router.post("/agents/{agent}/skills/{skill}/share")
async def share_learned_skill(
    skills: Learned, skill: str, seen: SeenSkill | None = None
) -> SkillVersion:
    """Give everyone in the tenant a copy of the caller's own."""
    return SkillVersion.of(await skills.share(skill, seen.version if seen else None))
