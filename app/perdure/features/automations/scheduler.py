"""Making, pausing and firing automations. A tick is taken in the transaction that makes its run."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypedDict

import sqlalchemy as sa

from perdure.cluster.agents import Agents
from perdure.cluster.routing import Routing
from perdure.cluster.runs import Runs
from perdure.core.chores import Chores
from perdure.core.errors import Conflict, Forbidden, InvalidRequest, TooLarge, Unavailable
from perdure.core.identity import User
from perdure.core.messages import Message
from perdure.core.settings import Settings
from perdure.core.slots import Option
from perdure.core.values import Json, iso_time, new_id, now_ms
from perdure.features.automations import store, times
from perdure.features.automations.store import AutomationRow
from perdure.run.submission import Submission
from perdure.store import audit
from perdure.store.database import Database
from perdure.toolkit.postponing import Postponed
from perdure.toolkit.unattended import BATCH, IDLE_SECONDS, Unattended

MAX_INPUT = 100_000
POSTPONED_SECONDS = 1.0
OVERLAP = "Its previous run had not finished."
FINISHED = "This automation has fired for the last time."
AUTOMATION = Option[str]("automation")  # The id of the one that started the run.


@dataclass(frozen=True, slots=True)
class Plan:
    agent: str
    input: str
    cron: str | None = None
    at: str | None = None
    timezone: str | None = None
    id: str = field(default_factory=new_id)
    options: Json = field(default_factory=dict)
    made_in: str | None = None
    notice_seconds: float = 0  # How far off `at` must be.


class Timing(TypedDict):
    cron: str | None
    at: int | None
    timezone: str
    next_at: int


def _check_input(text: str) -> None:
    if not text.strip():
        raise InvalidRequest("input: must not be empty.")
    if len(text) > MAX_INPUT:
        raise TooLarge(f"input: the limit is {MAX_INPUT:,} characters.")


def _next_tick(automation: AutomationRow) -> int | None:
    """From now, so that the ticks which were missed are not made up for."""
    if automation.cron is None:
        return None
    return next(times.ticks(automation.cron, automation.timezone, now_ms()), None)


class Scheduler:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        agents: Agents,
        runs: Runs,
        routing: Routing,
        unattended: Unattended,
    ) -> None:
        self._database, self._settings, self._agents = database, settings, agents
        self._runs, self._unattended = runs, unattended
        self._postponed = Postponed(routing, store.automations)
        self.nudged = asyncio.Event()

    async def create(self, user: User, plan: Plan) -> AutomationRow:
        await self._agents.get(user, plan.agent)
        _check_input(plan.input)
        values = {n: getattr(plan, n) for n in ("id", "agent", "input", "options", "made_in")}
        is_retry = await self._database.read(store.exists, user.tenant, plan.id)
        notice = None if is_retry else plan.notice_seconds  # Its time may have passed since.
        values |= self.timing(plan.cron, plan.at, plan.timezone, notice)
        limit = self._settings.max_automations
        made = await self._database.write(store.create, user, limit, **values)
        self.nudged.set()
        return made

    def timing(
        self, cron: str | None, at: str | None, zone: str | None, notice_seconds: float | None = 0
    ) -> Timing:
        timezone, now = times.zone(zone or "UTC").key, now_ms()
        if cron and not at:
            cron = cron.strip()
            first = times.first_tick(cron, timezone, now, self._settings.automation_min_seconds)
            return Timing(cron=cron, at=None, timezone=timezone, next_at=first)
        if at and not cron:
            first = times.moment(at.strip(), timezone)
            earliest = now + round((notice_seconds or 0) * 1000)
            if notice_seconds is not None and first <= earliest:
                raise InvalidRequest(f"at: must be later than {iso_time(earliest)}.")
            return Timing(cron=None, at=first, timezone=timezone, next_at=first)
        raise InvalidRequest("Give either `cron` or `at`.")

    async def edit(self, user: User, automation_id: str, changes: Json) -> AutomationRow:
        """`changes` has any of `agent`, `input`, `cron`, `at` and `timezone`."""
        if "agent" in changes:
            await self._agents.get(user, changes["agent"])
        if "input" in changes:
            _check_input(changes["input"])

        def change(db: sa.Connection) -> AutomationRow:
            known = store.get(db, user, automation_id, lock=True)
            if known.owner != user.id:
                raise Forbidden(f"It runs as {known.owner}, so only they can change it.")
            if known.status == "finished":
                raise Conflict(FINISHED)
            values = {name: changes[name] for name in changes.keys() & {"agent", "input"}}
            if changes.keys() & {"cron", "at", "timezone"}:
                kept: Json = {"cron": known.cron, "at": known.at and iso_time(known.at)}
                when = changes if changes.keys() & kept else kept
                zone = changes.get("timezone", known.timezone)
                values |= self.timing(when.get("cron"), when.get("at"), zone)
            if known.status == "paused":
                values["next_at"] = None
            audit.record(db, user, "automation.edit", known.id, changed=sorted(changes))
            return store.update(db, known, changed_after=known.fired, **values)

        changed = await self._database.write(change)
        self.nudged.set()
        return changed

    async def switch(self, user: User, automation_id: str, on: bool) -> AutomationRow:
        """Pause or resume. A single run whose time came during the pause starts on resuming."""

        def change(db: sa.Connection) -> AutomationRow:
            automation = store.get(db, user, automation_id, lock=True)
            if automation.status == "finished":
                raise Conflict(FINISHED)
            audit.record(db, user, "automation.resume" if on else "automation.pause", automation.id)
            if not on:
                return store.update(db, automation, status="paused", next_at=None)
            next_at = automation.next_at or automation.at or _next_tick(automation)
            return store.update(db, automation, status="active", next_at=next_at)

        changed = await self._database.write(change)
        self.nudged.set()
        return changed

    async def look(self) -> float:
        if self._runs.draining:
            return IDLE_SECONDS
        upcoming = await self._database.read(store.upcoming, BATCH, self._postponed.others())
        now = now_ms()
        due = [automation for automation in upcoming if (automation.next_at or 0) <= now]
        for automation in due:
            if automation not in self._postponed:
                with suppress(Conflict):  # Another replica took the tick.
                    await self._fire(automation)
        if self._postponed.rotate_tenants(due, len(due) == BATCH) or due:
            return 0
        longest = POSTPONED_SECONDS if self._postponed else IDLE_SECONDS
        return min(((upcoming[0].next_at or 0) - now) / 1000, longest) if upcoming else longest

    async def _fire(self, automation: AutomationRow) -> None:
        def record(db: sa.Connection, /, **firing: object) -> None:
            store.record_firing(db, automation, _next_tick(automation), **firing)

        if await self._database.read(store.still_running, automation):
            await self._database.write(record, outcome="skipped", reason=OVERLAP)
            return
        thread_id = new_id()
        try:
            submission = Submission(
                automation.agent,
                await self._unattended.acting_for(automation.owner, automation.tenant),
                [Message("user", automation.input)],
                thread_id,
                options=automation.options | AUTOMATION.given(automation.id),
                background=True,
                also=lambda db, run: record(
                    db, outcome="started", run_id=run.id, thread_id=thread_id
                ),
            )
            await self._runs.submit(submission)
        except Unavailable:  # The server's trouble: the tick is still there afterwards.
            raise
        except Exception as error:
            if await self._postponed.takes(automation, error):
                return
            await self._database.write(
                record, outcome="refused", reason=self._unattended.explained(error)
            )


def start(scheduler: Scheduler, chores: Chores) -> None:
    chores.poll(scheduler.look, scheduler.nudged)
