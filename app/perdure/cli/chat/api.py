"""Calls to a server, and streams that find their place again after a lost connection."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from urllib.parse import quote, urlencode

import httpx2

from perdure.core.errors import BudgetExceeded, NotFound, PerdureError, Unavailable
from perdure.core.events import EventType
from perdure.core.values import Json

PATIENCE_SECONDS = 120
REFUSALS = {404: NotFound, **dict.fromkeys((429, 502, 503, 504), Unavailable)}
FRAME_BYTES = 1 << 28  # A snapshot holds a whole thread.


def path(*parts: str) -> str:
    return "api/" + "/".join(quote(part, safe="") for part in parts)


class Api:
    def __init__(self, http: httpx2.AsyncClient, notify: Callable[[str], None]) -> None:
        self._http, self._notify = http, notify

    async def call(self, method: str, where: str, body: Json | None = None) -> Json:
        try:
            response = await self._http.request(method, where, json=body)
        except httpx2.TransportError as error:
            raise Unavailable(
                f"The server at {self._http.base_url} cannot be reached: {error}"
            ) from None
        _raise_refusal(response)
        if response.headers.get("content-type") != "application/json":
            raise PerdureError(f"What answers at {self._http.base_url} is not Perdure.")
        answer: Json = response.json()
        return answer

    async def items_of(self, listing: str, thread_id: str) -> list[Json]:
        """The newest that are this thread's."""
        query = urlencode({"threadId": thread_id})
        return list((await self.call("GET", f"{path(listing)}?{query}"))["items"])

    async def write_retrying(self, where: str, body: Json) -> Json:
        """A POST that is safe to repeat, sent until it is answered."""
        patience = _Patience(self._notify)
        while True:
            try:
                return await self.call("POST", where, body)
            except Unavailable as error:
                await patience.wait(error)

    async def events(
        self, method: str, where: str, body: Json | None = None
    ) -> AsyncIterator[Json]:
        """Each event once. Until one has an id the request is repeated, which starts no run."""
        run_id, last_id, ended, patience = "", "", False, _Patience(self._notify)
        while True:
            refusal = None
            if last_id:
                method, where, body = (
                    "GET",
                    f"{path('runs', run_id, 'events')}?after={last_id}",
                    None,
                )
            try:
                async with self._http.stream(method, where, json=body) as response:
                    if not response.is_success:
                        await response.aread()
                        _raise_refusal(response)
                    async for frame in httpx2.EventSource(response, max_event_size=FRAME_BYTES):
                        event = json.loads(frame.data)
                        run_id, last_id = event.get("runId", run_id), frame.id or last_id
                        ended = event["type"] in (EventType.RUN_FINISHED, EventType.RUN_ERROR)
                        patience.lost_at = None
                        yield event
            except httpx2.TransportError:
                pass
            except Unavailable as error:
                refusal = error
            if ended:
                return
            await patience.wait(refusal)


class _Patience:
    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self.lost_at: float | None = None

    async def wait(self, cause: Unavailable | None) -> None:
        """Until the next attempt. Raises Unavailable once there have been enough."""
        if self.lost_at is None:
            self.lost_at = time.monotonic()
            self._notify(f"Reconnecting… {cause.message}" if cause else "Reconnecting…")
        elif time.monotonic() - self.lost_at > PATIENCE_SECONDS:
            raise Unavailable(
                "The server stays away. What you sent may have arrived, and then goes on when the "
                "server is back, so look at the thread before you send it again."
            )
        await asyncio.sleep(0.5)


def _raise_refusal(response: httpx2.Response) -> None:
    if response.is_success:
        return
    kind = REFUSALS.get(response.status_code, PerdureError)
    if response.headers.get("content-type") == "application/problem+json":
        problem = response.json()
        lasts = problem.get("code") == BudgetExceeded.code  # Trying again would not help.
        raise (PerdureError if lasts else kind)(problem["detail"])
    raise kind(f"{response.url} answered with HTTP {response.status_code}.")
