"""Sending what is due. Every replica does, and a lease gives each delivery to one at a time."""

import asyncio
import logging
import random
import time
from collections import Counter
from contextlib import suppress

import httpx2

from perdure.core.chores import Chores
from perdure.core.host import Environ
from perdure.core.settings import Settings
from perdure.core.values import Json, dumps, iso_time, new_id, now_ms
from perdure.core.webhooks import NoticeType
from perdure.features.webhooks import store
from perdure.features.webhooks.endpoints import Endpoint
from perdure.features.webhooks.store import Attempt, DeliveryRow
from perdure.net.client import OutboundClient, read_at_most
from perdure.store.database import Database

logger = logging.getLogger("perdure")

TIMEOUT_SECONDS = 10
LEASE_MS = 15_000
AT_ONCE = 32  # For each endpoint, so that a slow one holds up no other.
FIRST_RETRY_MS, LONGEST_RETRY_MS = 1000, 4 * 3600 * 1000
SOONEST_SECONDS, IDLE_SECONDS = 0.05, 5.0
TIDY_SECONDS = 3600


class Sender:
    table = store.webhook_deliveries

    def __init__(self, settings: Settings, environ: Environ, database: Database) -> None:
        endpoints = (Endpoint.of(webhook, environ) for webhook in settings.webhooks)
        self.endpoints = {each.id: each for each in endpoints}
        self._database, self._loop = database, asyncio.get_running_loop()
        self._nudged, self._nudged_at = asyncio.Event(), 0.0
        self._sending: dict[asyncio.Task[Attempt], str] = {}  # To its endpoint.

    def wants(self, kind: NoticeType) -> bool:
        return any(kind in each.kinds for each in self.endpoints.values())

    def rows(self, kind: NoticeType, data: Json) -> list[Json]:
        now = now_ms()
        event = {
            "event_id": f"msg_{new_id()}",
            "tenant": data["tenant"],
            "owner": data["user"],
            "type": kind,
            "body": dumps({"type": kind, "timestamp": iso_time(now), "data": data}),
            "attempts": 0,
            "due_at": now,
            "tried_until": now + store.DAY_MS,
            "created_at": now,
        }
        self._loop.call_soon_threadsafe(self.nudge)
        takers = (each for each in self.endpoints.values() if kind in each.kinds)
        return [event | {"id": new_id(), "endpoint": e.id, "host": e.host} for e in takers]

    def nudge(self) -> None:
        self._nudged_at = time.monotonic()
        self._nudged.set()

    def start(self, chores: Chores) -> None:
        self._client = OutboundClient(None, timeout=TIMEOUT_SECONDS)
        chores.closing.push_async_callback(self._stop)
        chores.poll(self._look, self._nudged)

    async def _look(self) -> float:
        """Returns the seconds until the next look."""
        await asyncio.sleep(SOONEST_SECONDS)  # So that one look serves many runs.
        await self._record_ended()
        busy = Counter(self._sending.values())
        room = {name: AT_ONCE - busy[name] for name in self.endpoints if busy[name] < AT_ONCE}
        upcoming, now = await self._database.read(store.next_due, room), now_ms()
        if due := {name: room[name] for name, due_at in upcoming.items() if due_at <= now}:
            for row in await self._database.write(store.claim, due, now + LEASE_MS):
                task = asyncio.create_task(self._attempt(row))
                task.add_done_callback(lambda _: self._nudged.set())
                self._sending[task] = row.endpoint
            return 0
        # A nudge comes before its commit, so looks follow it at pauses that double.
        pause = min(time.monotonic() - self._nudged_at, IDLE_SECONDS)
        return min([pause, *((due_at - now) / 1000 for due_at in upcoming.values())])

    async def _record_ended(self) -> None:
        if ended := [task for task in self._sending if task.done()]:
            await self._database.write(store.record, [task.result() for task in ended])
            for task in ended:
                del self._sending[task]

    async def _attempt(self, row: DeliveryRow) -> Attempt:
        if (error := await self._post(row)) is None:
            return Attempt(row, None, None)
        if now_ms() >= row.tried_until:
            logger.warning("Gave up the webhook %s to %s. %s", row.type, row.host, error)
            return Attempt(row, error, None)
        pause = min(FIRST_RETRY_MS * 4 ** (row.attempts - 1), LONGEST_RETRY_MS)
        again_at = now_ms() + round(pause * random.uniform(0.8, 1.2))
        return Attempt(row, error, min(again_at, row.tried_until))

    async def _post(self, row: DeliveryRow) -> str | None:
        """What went wrong, in words that hold nothing of the URL or the answer."""
        endpoint, body = self.endpoints[row.endpoint], row.body.encode()
        headers = endpoint.headers(row.event_id, body)
        try:
            async with (
                asyncio.timeout(TIMEOUT_SECONDS),
                self._client.stream("POST", endpoint.url, content=body, headers=headers) as answer,
            ):
                with suppress(httpx2.HTTPError):  # Read only so that the connection can be kept.
                    await read_at_most(answer, 1 << 16)
                return None if answer.is_success else f"It answered {answer.status_code}."
        except (TimeoutError, httpx2.TimeoutException):
            return f"It did not answer in {TIMEOUT_SECONDS} s."
        except Exception as error:
            return f"It could not be reached ({type(error).__name__})."

    async def _stop(self) -> None:
        """What is cut short is sent again when its lease ends."""
        if self._sending:
            await asyncio.wait(self._sending, timeout=1)
            with suppress(Exception):
                await asyncio.wait_for(self._record_ended(), 1)
        for task in self._sending:
            task.cancel()
        await self._client.aclose()


async def subscribe(sender: Sender, database: Database) -> None:
    if sender.endpoints:
        database.subscribe(sender)


def start_sending(sender: Sender, database: Database, chores: Chores) -> None:
    async def tidy() -> None:
        await asyncio.sleep(TIDY_SECONDS / 60)  # Not while the server starts.
        await database.write(store.tidy)

    chores.every(TIDY_SECONDS, tidy)
    if sender.endpoints:
        sender.start(chores)
