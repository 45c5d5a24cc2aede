"""Probes for whatever starts and balances replicas. They need no credentials."""

import asyncio
from typing import Literal

from fastapi import APIRouter

from perdure.cluster.runs import Runs
from perdure.core.errors import Unavailable
from perdure.run.journal import Journal
from perdure.store.database import Database, ping
from perdure.web.routing import Given, Resource

router = APIRouter(tags=["health"])

PING_SECONDS = 2


class Health(Resource):
    status: Literal["ok"] = "ok"


@router.get("/healthz")
async def health() -> Health:
    """The process answers."""
    return Health()


@router.get("/readyz")
async def readiness(
    runs: Given[Runs], database: Given[Database], journal: Given[Journal]
) -> Health:
    """It takes runs: the database answers, steps are being stored, and it is not stopping."""
    if runs.draining:
        raise Unavailable("This server is stopping.", code="shutting_down")
    try:
        await asyncio.wait_for(database.read(ping), PING_SECONDS)
    except TimeoutError:
        raise Unavailable("The database does not answer.") from None
    if journal.waited_seconds > PING_SECONDS:
        raise Unavailable("The database does not store what runs do.")
    return Health()
