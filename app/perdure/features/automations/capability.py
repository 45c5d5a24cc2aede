"""`dynamic-automations`: an agent schedules runs of its own, for the person it works for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from perdure.core.errors import ToolError
from perdure.core.tools import Tool
from perdure.core.values import Json
from perdure.features.automations import store, tools
from perdure.features.automations.scheduler import Plan, Scheduler, describe
from perdure.run.capability import Capability
from perdure.run.context import Call
from perdure.run.run import Run
from perdure.store.tables import Row

SHOWN = ("id", "input", "cron", "at", "timezone", "status", "nextAt")


def _shown(automation: Row) -> Json:
    return {name: value for name, value in describe(automation).items() if name in SHOWN}


class Scheduling(Capability):
    def __init__(self, run: Run, needs_approval: bool) -> None:
        self._run, self._asks = run, needs_approval
        self._any = bool(
            run.record.checkpoint.started
        )  # A deletion that a crash caught is made again.

    async def load(self) -> Sequence[Row]:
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
        run, options = self._run, self._run.options
        # Or a run could schedule its successor at once, and so get round the limit on how often.
        notice = run.settings.automation_min_seconds if "automation" in options else 0
        plan = Plan(
            run.agent.id,
            **{"timezone": options.get("time_zone"), **arguments},
            id=call.idempotency_key,
            options={"project": options["project"]} if options.get("project") else {},
            made_in=run.thread_id,
            notice_seconds=notice,
        )
        made = await run.runtime.service(Scheduler).create(run.user, plan)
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


async def automations(run: Run) -> Capability | None:
    config = run.agent.dynamic_automations
    if config is None or not config.dynamic:
        return None
    # A delegate's later run would be free of the restrictions that its caller put on it.
    if not run.runtime.durable or run.options.get("inline") or run.row.parent is not None:
        run.warn("dynamic-automations is off here: it needs a served agent that is no delegate.")
        return None
    scheduling = Scheduling(run, config.approval)
    await scheduling.load()
    return scheduling
