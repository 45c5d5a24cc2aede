"""The people of one tenant: they ask for work, watch it, and answer what it asks of them."""

import asyncio
import uuid
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.proof import effects
from benchmarks.proof.client import Client, Log, Refused
from benchmarks.proof.effects import Effect
from benchmarks.proof.work import ANSWER, Json, Work

LOOK_SECONDS, LONGEST_PAUSE_SECONDS = 0.2, 2
FARTHEST_JUMP_SECONDS = 3600


class Customer:
    def __init__(self, work: Work, client: Client, ledger: Path) -> None:
        self.work, self.client, self.ledger = work, client, ledger
        self.accepted: set[str] = set()  # The runs that a replica said it had.
        self.streamed = defaultdict[str, Log](list)
        self.is_served = False
        self.is_away = False  # Then questions stay open.
        self._watched: set[str] = set()
        self._signalled: set[str] = set()
        self.ids = {"id": str(uuid.uuid5(uuid.NAMESPACE_OID, work.tenant))}  # For safe retries.

    async def visit(self) -> None:
        """Until the work is done. If it never is, neither is this."""
        work = self.work
        if work.signals_early:
            await self._signal([to for tool, to in work.calls if tool == "refund"])
        refused = sum(await asyncio.gather(*map(self._ask, range(work.runs))))
        pause = LOOK_SECONDS
        while True:
            runs = [run for run in await self.client.items("/runs") if not run["parentRunId"]]
            for run in (new := [run for run in reversed(runs) if run["id"] not in self._watched]):
                await self._watch(run["id"])
            if refused + len({r["threadId"] for r in runs if self._is_last(r)}) == work.runs:
                self.is_served = True
                return
            if new or (not self.is_away and await self._answer({run["status"] for run in runs})):
                pause = LOOK_SECONDS
            else:
                await asyncio.sleep(pause)
                pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    async def _ask(self, number: int) -> bool:
        """Whether it was refused for its budget."""
        work, post, name = self.work, self.client.post, f"run-{number}"
        ids, agent = {"threadId": name, "runId": name}, {**self.ids, "agent": "assistant"}
        try:
            if work.way == "chat":
                message = {"id": "m", "role": "user", "content": work.script}
                await self._watch(name, {"messages": [message], **ids})
            elif work.way == "background":
                await post("/agents/assistant/runs", {"input": work.script, **ids})
                self.accepted.add(name)
            elif work.way == "task":
                await post("/tasks", {"title": "Bills", "details": work.script, **agent})
            else:
                await self._schedule(agent | {"input": work.script})
        except Refused as refusal:
            if refusal.code != "budget_exceeded":
                raise
            return all(run["id"] != name for run in await self.client.items("/runs"))
        return False

    async def _schedule(self, automation: Json) -> None:
        for seconds in (1, 10, 60, FARTHEST_JUMP_SECONDS + 60):
            at = datetime.now(UTC) + timedelta(seconds=seconds)
            try:
                await self.client.post("/automations", automation | {"at": at.isoformat()})
                return
            except Refused as refusal:  # It has passed, by that replica's clock.
                if refusal.code != "invalid_request":
                    raise
        await self.client.post("/automations", automation | {"at": _just_after_all_jumps()})

    async def _watch(self, run_id: str, start: Json | None = None) -> None:
        await self.client.stream(run_id, self.streamed[run_id], start)
        self.accepted.add(run_id)
        self._watched.add(run_id)

    def _is_last(self, run: Json) -> bool:
        events = [event for _, event in self.streamed[run["id"]] if "subagentRunId" not in event]
        texts = defaultdict[str, str](str)
        for event in events:
            if event["type"] == "TEXT_MESSAGE_CONTENT":
                texts[event["messageId"]] += event["delta"]
        return ANSWER in texts.values() or any(event["type"] == "RUN_ERROR" for event in events)

    async def _answer(self, statuses: set[str]) -> bool:
        """Whether there was anything to answer."""
        asked = {
            question["id"]: (user, question)
            for user, status in (("ann", "interrupted"), ("meg", "waiting"))
            if status in statuses
            for question in await self.client.items("/approvals", user)
        }
        for user, question in asked.values():
            try:
                await self.client.post(f"/approvals/{question['id']}", self._decide(question), user)
            except Refused as refusal:
                if refusal.code != "already_answered":
                    raise
        waits = [] if asked or "waiting" not in statuses else await self.client.items("/waits")
        keys = [a["name"] for wait in waits for a in wait["waitsFor"] if a["kind"] == "signal"]
        return await self._signal(keys) or bool(asked)

    def _decide(self, question: Json) -> Json:
        about = question["metadata"]
        to = about["arguments"].get("to", "")
        if question["reason"] == "unknown_outcome":  # They ask the bank.
            done = {(each.name, each.to) for each in effects.read(self.ledger, self.work.tenant)}
            happened = (about["action"], to) in done
            return {"answer": "happened", "result": "done"} if happened else {"answer": "again"}
        if to not in self.work.denied:
            effects.write(self.ledger, Effect("approval", to, question["id"]))
        return {"approved": to not in self.work.denied}

    async def _signal(self, keys: list[str]) -> bool:
        new = set(keys) - self._signalled  # A signal that was taken is never sent again.
        for key in sorted(new):
            await self.client.post(f"/signals/{key}", "settled", "root")
            self._signalled.add(key)
        return bool(new)


def _just_after_all_jumps() -> str:
    return (datetime.now(UTC) + timedelta(seconds=2 * FARTHEST_JUMP_SECONDS + 3)).isoformat()
