"""Making, pausing and firing automations. A tick is taken in the transaction that makes its run."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

import sqlalchemy as sa

from perdure.cluster.agents import Agents
from perdure.cluster.routing import Routing
from perdure.cluster.runs import Runs
from perdure.core.chores import Chores
from perdure.core.errors import Conflict, InvalidRequest, TooLarge, Unavailable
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
        settings, now = self._settings, now_ms()
        if not plan.input.strip():
            raise InvalidRequest("input: must not be empty.")
        if len(plan.input) > MAX_INPUT:
            raise TooLarge(f"input: the limit is {MAX_INPUT:,} characters.")
        timezone = times.zone(plan.timezone or "UTC").key
        cron, at = None, None
        if plan.cron and not plan.at:
            cron = plan.cron.strip()
            first = times.first_tick(cron, timezone, now, settings.automation_min_seconds)
        elif plan.at and not plan.cron:
            first = at = times.moment(plan.at.strip(), timezone)
            if at <= (earliest := now + round(plan.notice_seconds * 1000)):
                raise InvalidRequest(f"at: must be later than {iso_time(earliest)}.")
        else:
            raise InvalidRequest("Give either `cron` or `at`.")
        values = {n: getattr(plan, n) for n in ("id", "agent", "input", "options", "made_in")}
        values |= {"cron": cron, "at": at, "timezone": timezone, "next_at": first}
        made = await self._database.write(store.create, user, settings.max_automations, **values)
        self.nudged.set()
        return made

    async def switch(self, user: User, automation_id: str, on: bool) -> AutomationRow:
        """Pause or resume. A single run whose time came during the pause starts on resuming."""

        def change(db: sa.Connection) -> AutomationRow:
            automation = store.get(db, user, automation_id, lock=True)
            if automation.status == "finished":
                raise Conflict("This automation has fired for the last time.")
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
