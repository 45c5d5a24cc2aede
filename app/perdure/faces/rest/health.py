"""Probes for whatever starts and balances replicas. They need no credentials."""

import asyncio

from fastapi import APIRouter, Request, Response

from perdure.core.errors import Unavailable
from perdure.store.database import ping
from perdure.web.problems import JsonResponse
from perdure.web.route import SERVER

router = APIRouter(tags=["health"])

PING_SECONDS = 2


@router.get("/healthz")
async def health() -> Response:
    """The process answers."""
    return JsonResponse({"status": "ok"})


@router.get("/readyz")
async def readiness(request: Request) -> Response:
    """It takes runs: the database answers, steps are being stored, and it is not stopping."""
    runtime = await request.scope[SERVER].runtime()
    if runtime.dispatcher.draining:
        raise Unavailable("This server is stopping.", code="shutting_down")
    try:
        await asyncio.wait_for(runtime.database.read(ping), PING_SECONDS)
    except TimeoutError:
        raise Unavailable("The database does not answer.") from None
    if runtime.journal.waited_seconds > PING_SECONDS:
        raise Unavailable("The database does not store what runs do.")
    return JsonResponse({"status": "ok"})
