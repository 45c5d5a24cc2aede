"""Going on with waiting calls. Every replica looks for those that are due, and one gets each."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from perdure.cluster.dispatch import Dispatcher
from perdure.core.errors import InvalidRequest, TooLarge
from perdure.core.identity import LOCAL_USER, User
from perdure.core.settings import Settings
from perdure.core.values import dumps, new_id, now_ms
from perdure.run import stopping
from perdure.run.actions import MAX_VALUE_BYTES
from perdure.run.durable import MAX_NAME_LENGTH
from perdure.run.options import CLIENT_TOOLS, INLINE
from perdure.run.resume import options_to_pass_on
from perdure.store import audit, interrupts, runs, signals, waits
from perdure.store.database import Database
from perdure.store.rows import RunRow
from perdure.store.waits import Wait

IDLE_SECONDS = 5.0  # Bounds the delay for a wait that another replica stored and then left.
BATCH = 50
PRUNE_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class RunColumns:
    """What features compute for each new run. See `runs.create`."""

    by_name: Mapping[str, sa.ColumnElement[Any]]


class Waits:
    def __init__(
        self, database: Database, settings: Settings, dispatcher: Dispatcher, columns: RunColumns
    ) -> None:
        self._database, self._settings = database, settings
        self._dispatcher, self._columns = dispatcher, columns

    async def signal(self, tenant: str, key: str, payload: object, by: User | None = None) -> bool:
        """Whether it is the first for its key."""
        first = await self._database.write(send_signal, self._settings, tenant, key, payload, by)
        self._dispatcher.waits_changed.set()
        return first

    async def prune(self) -> None:
        kept = self._dispatcher.kept_for_waits
        earlier = set(kept)  # Their rows will have been stored by the end of the pause.
        await asyncio.sleep(PRUNE_SECONDS / 60)  # Not while the server starts.
        await self._database.write(signals.remove_expired)
        for stopped in earlier and earlier - await self._database.read(waits.still_open, earlier):
            kept.pop(stopped, None)

    async def look(self) -> float:
        """Returns the seconds until the next look."""
        if self._dispatcher.draining:
            return IDLE_SECONDS
        upcoming, now = await self._database.read(waits.next_due, BATCH), now_ms()
        due = [wait_id for wait_id, due_at in upcoming if due_at <= now]
        for wait_id in due:
            if await self._database.write(self._advance_if_due, wait_id):
                self._dispatcher.nudge()
        if due:
            return 0
        return min((upcoming[0][1] - now) / 1000, IDLE_SECONDS) if upcoming else IDLE_SECONDS

    def _advance_if_due(self, db: sa.Connection, wait_id: str) -> RunRow | None:
        wait = lock(db, wait_id)
        is_due = wait and wait.due_at is not None and wait.due_at <= now_ms()
        return self.advance(db, wait) if wait and is_due else None

    def advance(self, db: sa.Connection, wait: Wait) -> RunRow | None:
        """Queue the run that goes on with a locked wait, if it can go on."""
        if wait.status != "waiting":
            return None
        if not _can_go_on(db, wait):
            ends = [each["until"] for each in wait.awaits if each["until"] is not None]
            waits.update(db, wait, due_at=min(ends, default=None))
            return None
        if wait.thread_key != wait.top:  # A delegate runs only within its caller's call.
            waits.update(db, wait, status="ready", due_at=None)
            caller = (caller_id := stopping.tell_caller(db, wait)) and lock(db, caller_id)
            return self.advance(db, caller) if caller else None
        earlier = runs.by_key(db, wait.run_key)
        assert earlier is not None
        options = options_to_pass_on(earlier)
        options.pop(CLIENT_TOOLS.name, None)  # No client is there to run them.
        inline = bool(INLINE.get(earlier))
        run = runs.create(
            db,
            runs.owner_of(earlier),
            self._columns.by_name,
            id=new_id(),
            thread_key=wait.thread_key,
            thread_owner=earlier.thread_owner,
            agent=earlier.agent,
            version=earlier.version,
            continues=earlier.key,
            status="queued",
            background=not inline,
            inbox=False,
            executor=earlier.executor if inline else None,
            options=options,
            input=[],
        )
        assert run is not None
        stopping.hand_over(db, wait, run)
        return run


def send_signal(
    db: sa.Connection,
    settings: Settings,
    tenant: str,
    key: str,
    payload: object,
    by: User | None = None,
) -> bool:
    if not 0 < len(key) <= MAX_NAME_LENGTH:
        raise InvalidRequest(f"A signal's key must have 1 to {MAX_NAME_LENGTH} characters.")
    if len((text := dumps(payload)).encode()) > MAX_VALUE_BYTES:
        raise TooLarge(f"A signal's payload may have {MAX_VALUE_BYTES >> 10} KiB.")
    if by and by != LOCAL_USER:
        audit.record(db, by, "signal.send", key)
    return signals.send(db, tenant, key, text, round(settings.signal_expiry_seconds * 1000))


def lock(db: sa.Connection, wait_id: str) -> Wait | None:
    """With what could end it, in the order in which their senders take these locks."""
    for wait in waits.find(db, id=wait_id):
        for name in sorted(each["name"] for each in wait.awaits if each["kind"] == "signal"):
            signals.hold(db, wait.tenant, name)
        waits.hold(db, wait_id)
        locked = next(iter(waits.find(db, id=wait_id, lock=True)), None)
        return locked if locked is None or locked.awaits == wait.awaits else lock(db, wait_id)
    return None


def _can_go_on(db: sa.Connection, wait: Wait) -> bool:
    now = now_ms()
    for each in wait.awaits:
        if each["until"] is not None and each["until"] <= now:
            return True
        if each["kind"] == "signal":
            if signals.in_time(db, wait.tenant, each["name"], each["since"], each["until"]):
                return True
        elif each["kind"] == "delegate":
            below = waits.of_delegate(db, wait.thread_key, wait.id)
            if not below or any(other.status == "ready" for other in below):
                return True
    asked = {each["question"] for each in wait.awaits if "question" in each}
    answered = (row.id for row in interrupts.of_wait(db, wait.id) if row.status != "open")
    return bool(asked) and not asked.isdisjoint(answered)
