"""Rating an answer, and reading the ratings."""

from typing import Annotated, Literal

from fastapi import Query
from pydantic import Field, StrictInt, field_validator

from perdure.core.values import iso_time
from perdure.features.feedback import store
from perdure.store.database import Database
from perdure.web.routing import Body, Caller, Given, Listing, Paged, Resource, api, listing_of

router = api("feedback")

LONGEST_COMMENT = 10_000
OF_MESSAGE = "/threads/{thread}/messages/{message}/feedback"


class NewRating(Body):
    score: StrictInt = Field(json_schema_extra={"enum": [1, -1]})
    comment: str | None = Field(default=None, max_length=LONGEST_COMMENT)

    @field_validator("score")
    @classmethod
    def _up_or_down(cls, score: int) -> int:
        if abs(score) != 1:
            raise ValueError("must be 1 or -1")
        return score


class Rating(Resource):
    thread_id: str
    thread_title: str
    message_id: str
    run_id: str | None
    agent: str
    version: str | None
    user: str
    score: Literal[1, -1]
    comment: str | None
    updated_at: str

    @classmethod
    def of(cls, row: store.RatingRow) -> "Rating":
        same = {name: getattr(row, name) for name in row.__slots__ if name in cls.model_fields}
        return cls.model_validate(
            same | {"user": row.owner, "updated_at": iso_time(row.updated_at)}
        )


class RatingCount(Resource):
    agent: str
    version: str | None
    up: int
    down: int


@router.put(OF_MESSAGE)
async def rate_answer(
    caller: Caller, database: Given[Database], thread: str, message: str, body: NewRating
) -> Rating:
    """It takes the place of the caller's earlier rating of this answer."""
    comment = (body.comment or "").strip() or None
    row = await database.write(store.rate, caller.user, thread, message, body.score, comment)
    return Rating.of(row)


@router.delete(OF_MESSAGE, status_code=204)
async def withdraw_rating(
    caller: Caller, database: Given[Database], thread: str, message: str
) -> None:
    await database.write(store.withdraw, caller.user, thread, message)


@router.get("/feedback")
async def list_ratings(
    caller: Caller,
    database: Given[Database],
    paging: Paged,
    agent: str | None = None,
    version: str | None = None,
    user: str | None = None,
    score: Literal["1", "-1"] | None = None,
    thread: Annotated[str | None, Query(alias="threadId")] = None,
) -> Listing[Rating]:
    """The caller's own, or for an admin the tenant's, newest first."""
    equal = {"agent": agent, "version": version, "owner": user, "score": score and int(score)}
    page = await database.read(store.listing, caller.user, paging, thread, **equal)
    return listing_of(page, Rating.of)


@router.get("/feedback/counts")
async def list_rating_counts(
    caller: Caller, database: Given[Database], agent: str | None = None
) -> Listing[RatingCount]:
    """For each version of each agent."""
    found = await database.read(store.tallies, caller.user, agent=agent)
    return Listing(items=[RatingCount.model_validate(row, from_attributes=True) for row in found])
