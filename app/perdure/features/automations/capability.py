"""`dynamic-automations`: an agent schedules runs of its own, for the person it works for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from perdure.core.agent import AgentDefinition
from perdure.core.errors import ToolError
from perdure.core.tools import Tool
from perdure.core.values import Json
from perdure.features.automations import store, tools
from perdure.features.automations.resources import Automation
from perdure.features.automations.scheduler import AUTOMATION, Plan, Scheduler
from perdure.features.automations.store import AutomationRow
from perdure.run.capability import Capability
from perdure.run.context import Call
from perdure.run.options import INLINE, PROJECT, TIME_ZONE
from perdure.run.run import Run

SHOWN = {"id", "input", "cron", "at", "timezone", "status", "next_at"}


def _shown(automation: AutomationRow) -> Json:
    return Automation.shown(automation, None).model_dump(by_alias=True, include=SHOWN)


class Scheduling(Capability):
    def __init__(self, run: Run, scheduler: Scheduler, needs_approval: bool) -> None:
        self._run, self._scheduler, self._asks = run, scheduler, needs_approval
        # A deletion that a crash caught is made again.
        self._any = bool(run.record.checkpoint.started)

    async def load(self) -> Sequence[AutomationRow]:
        run = self._run
        rows = await run.database.read(store.unfinished, run.user)
        own = [row for row in rows if row.agent == run.agent.id]
        self._any |= bool(own)
        return own

    def tools(self) -> Iterable[Tool]:
        yield replace(tools.CREATE, run=self._create, approval=self._asks)
        if self._any:
            yield replace(tools.LIST, run=self._list)
            yield replace(tools.DELETE, run=self._delete, approval=self._asks)

    async def _create(self, arguments: Json, call: Call) -> Json:
        run = self._run
        # Or a run could schedule its successor at once, and so get round the limit on how often.
        notice = run.settings.automation_min_seconds if AUTOMATION.get(run) else 0
        plan = Plan(
            run.agent.id,
            **{"timezone": TIME_ZONE.get(run), **arguments},
            id=call.idempotency_key,
            options=PROJECT.given(PROJECT.get(run)),
            made_in=run.thread_id,
            notice_seconds=notice,
        )
        made = await self._scheduler.create(run.user, plan)
        self._any = True
        return _shown(made)

    async def _list(self, arguments: Json, call: Call) -> Json:
        return {"automations": [_shown(row) for row in await self.load()]}

    async def _delete(self, arguments: Json, call: Call) -> Json:
        named = arguments["id"]
        if any(row.id == named for row in await self.load()):
            await self._run.database.write(store.delete, self._run.user, named)
        elif not call.repeated:
            raise ToolError(f"You have no automation {named!r:.80} for this person.")
        return {"id": named, "deleted": True}


def schedules_itself(agent: AgentDefinition) -> bool:
    return bool(agent.dynamic_automations and agent.dynamic_automations.dynamic)


async def automations(run: Run, scheduler: Scheduler) -> Capability | None:
    if (config := run.agent.dynamic_automations) is None or not schedules_itself(run.agent):
        return None
    # A delegate's later run would be free of the restrictions that its caller put on it.
    if not run.replica.durable or INLINE.get(run) or run.row.parent is not None:
        run.warn("dynamic-automations is off here: it needs a served agent that is no delegate.")
        return None
    scheduling = Scheduling(run, scheduler, config.approval)
    await scheduling.load()
    return scheduling
