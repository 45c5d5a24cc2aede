"""Making, pausing and firing automations. A tick is taken in the transaction that makes its run."""

from contextlib import suppress
from dataclasses import dataclass, field

import sqlalchemy as sa

from perdure.cluster.runtime import Runtime
from perdure.core.errors import Conflict, InvalidRequest, TooLarge, Unavailable
from perdure.core.identity import User
from perdure.core.messages import Message
from perdure.core.values import Json, iso_time, new_id, now_ms
from perdure.features.automations import store, times
from perdure.run.submission import Submission
from perdure.store import audit
from perdure.store.tables import Row
from perdure.toolkit.postponing import Postponed
from perdure.toolkit.watch import BATCH, IDLE_SECONDS, Watch

MAX_INPUT = 100_000
POSTPONED_SECONDS = 1.0
OVERLAP = "Its previous run had not finished."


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


def describe(automation: Row) -> Json:
    named = ("id", "agent", "input", "cron", "timezone", "status")
    return {name: automation._mapping[name] for name in named} | {
        "at": automation.at and iso_time(automation.at),
        "nextAt": automation.next_at and iso_time(automation.next_at),
        "user": automation.owner,
        "madeInThreadId": automation.made_in,
        "createdAt": iso_time(automation.created_at),
    }


def describe_firing(firing: Row) -> Json:
    error = (firing.ending or {}).get("error")
    return {
        "number": firing.number,
        "dueAt": iso_time(firing.due_at),
        "firedAt": iso_time(firing.created_at),
        "status": firing.run_status or firing.outcome,
        "reason": error["message"] if error else firing.reason,
        "runId": firing.run_id,
        "threadId": firing.thread_id,
    }


def _next_tick(automation: Row) -> int | None:
    """From now, so that the ticks which were missed are not made up for."""
    if automation.cron is None:
        return None
    return next(times.ticks(automation.cron, automation.timezone, now_ms()), None)


class Scheduler(Watch):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._postponed = Postponed(runtime, store.automations)

    async def create(self, user: User, plan: Plan) -> Row:
        await self.runtime.agents.get(user, plan.agent)
        settings, now = self.runtime.settings, now_ms()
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
        made = await self.database.write(store.create, user, settings.max_automations, **values)
        self.nudge()
        return made

    async def switch(self, user: User, automation_id: str, on: bool) -> Row:
        """Pause or resume. A single run whose time came during the pause starts on resuming."""

        def change(db: sa.Connection) -> Row:
            automation = store.get(db, user, automation_id, lock=True)
            if automation.status == "finished":
                raise Conflict("This automation has fired for the last time.")
            audit.record(db, user, "automation.resume" if on else "automation.pause", automation.id)
            if not on:
                return store.update(db, automation, status="paused", next_at=None)
            next_at = automation.next_at or automation.at or _next_tick(automation)
            return store.update(db, automation, status="active", next_at=next_at)

        changed = await self.database.write(change)
        self.nudge()
        return changed

    async def look(self) -> float:
        upcoming = await self.database.read(store.upcoming, BATCH, self._postponed.others())
        now = now_ms()
        due = [automation for automation in upcoming if automation.next_at <= now]
        for automation in due:
            if automation not in self._postponed:
                with suppress(Conflict):  # Another replica took the tick.
                    await self._fire(automation)
        if self._postponed.take_turns(due, len(due) == BATCH) or due:
            return 0
        longest = POSTPONED_SECONDS if self._postponed else IDLE_SECONDS
        return min(float(upcoming[0].next_at - now) / 1000, longest) if upcoming else longest

    async def _fire(self, automation: Row) -> None:
        def record(db: sa.Connection, /, **firing: object) -> None:
            store.record_firing(db, automation, _next_tick(automation), **firing)

        if await self.database.read(store.still_running, automation):
            await self.database.write(record, outcome="skipped", reason=OVERLAP)
            return
        thread_id = new_id()
        try:
            submission = Submission(
                automation.agent,
                await self.creator(automation),
                [Message("user", automation.input)],
                thread_id,
                options={**automation.options, "automation": automation.id},
                background=True,
                also=lambda db, run: record(
                    db, outcome="started", run_id=run.id, thread_id=thread_id
                ),
            )
            await self.runtime.submit(submission)
        except Unavailable:  # The server's trouble: the tick is still there afterwards.
            raise
        except Exception as error:
            if await self._postponed.takes(automation, error):
                return
            await self.database.write(record, outcome="refused", reason=self.explained(error))
