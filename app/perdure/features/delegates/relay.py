"""A delegate's log, copied into its caller's as sub-agent events."""

import json
from contextlib import aclosing
from typing import cast

from perdure.cluster.runs import Runs
from perdure.core.events import ENDINGS, Event, EventType
from perdure.core.slots import Slot
from perdure.core.usage import Usage
from perdure.core.values import Json
from perdure.features.delegates.transcript import Transcript
from perdure.run import events
from perdure.run.context import Call
from perdure.store import messages, runs
from perdure.store.rows import DescribedRun

# A delegate's state is its own.
UNRELAYED = frozenset({EventType.RUN_STARTED, EventType.STATE_SNAPSHOT, EventType.STATE_DELTA})
# A caller that only waits is not what crashes, as long as its delegate gets on.
PROGRESS = frozenset({EventType.TOOL_CALL_END, EventType.TOOL_CALL_RESULT})
RELAYED = Slot[dict[str, int]]("relayed", lasts="turn")  # The last event copied, by run.


class Relay:
    """How far it has got is committed with what it has copied, so a takeover repeats nothing."""

    def __init__(
        self, call: Call, child: DescribedRun, name: str, transcript: Transcript, runs: Runs
    ) -> None:
        self.child, self._call, self._run = child, call, call.run
        self._name, self._transcript, self._following = name, transcript, runs.following
        self._tag = {"subagentRunId": child.id}
        self._copied = RELAYED.setdefault(call.run, {})

    async def to_the_end(self) -> None:
        run, child = self._run, self.child
        if child.id not in self._copied:
            self._copied[child.id] = 0
            about = {"name": self._name, "parentToolCallId": self._call.id}
            self._emit({"type": EventType.SUBAGENT_STARTED, **self._tag, **about})
            run.record.save()
        following = self._following.entries(child.key, self._copied[child.id])
        async with aclosing(following) as batches:
            async for batch in batches:
                for entry in batch:
                    event = json.loads(entry.body)
                    if entry.type == EventType.MESSAGES_SNAPSHOT:
                        run.record.save()  # Before each wait, since a commit may come during it.
                        await self._take_back(event)
                    elif entry.type in ENDINGS:
                        run.record.save()
                        await self._count_usage()
                        self._end(event)
                    elif entry.type not in UNRELAYED:
                        self._copy(event)
                    if entry.type in PROGRESS:
                        run.record.note_progress()
                    self._copied[child.id] = entry.seq
                run.record.save()

    def question(self, asked: Json) -> Json:
        """The delegate's interrupt, as its caller raises it."""
        path = [self._name, *asked["metadata"].get("delegates", ())]
        own = {
            "id": self._call.derived_id(asked["id"]),
            "toolCallId": self._unique(asked["toolCallId"]),
            "metadata": asked["metadata"] | {"delegates": path},
        }
        return self._tag | asked | own

    def _unique(self, call_id: str) -> str:
        """Some models number their calls, so two threads can hold the same id."""
        return f"{self.child.thread_id[:8]}-{call_id}"

    def _emit(self, event: Json) -> None:
        self._transcript.see(event)
        self._run.record.emit(cast(Event, event))

    def _copy(self, event: Json) -> None:
        if event["type"] == EventType.CUSTOM and event["name"] == "perdure.runtime_context":
            return
        for field in event.keys() & {"toolCallId", "parentToolCallId"}:
            event[field] = self._unique(event[field])
        if event["type"] == EventType.SUBAGENT_STARTED:
            event.setdefault("parentSubagentRunId", self.child.id)
        elif waits_for := event.get("outcome", {}).get("interruptIds"):
            event["outcome"]["interruptIds"] = [*map(self._call.derived_id, waits_for)]
        elif event.get("activityType") == "progress":
            event["messageId"] = self._unique(event["messageId"])
            event["content"]["toolCallId"] = self._unique(event["content"]["toolCallId"])
        self._emit(self._tag | event)

    async def _take_back(self, snapshot: Json) -> None:
        """A delegate that was taken over withdraws its unfinished message with a snapshot."""
        place = self.child.thread_key, snapshot["head"]
        history = map(messages.from_row, await self._run.database.read(messages.branch, *place))
        kept = [*events.to_agui(history), *snapshot["extra"]]
        if self._transcript.keep_only(self.child.id, kept):
            self._run.record.snapshot()

    def _end(self, ending: Json) -> None:
        outcome = ending.get("outcome", {})
        if ending["type"] == EventType.RUN_ERROR:
            told = {
                "type": EventType.SUBAGENT_ERROR,
                "message": ending["message"],
                "code": ending["code"],
            }
        elif outcome["type"] == "cancelled":
            told = dict(events.delegate_stopped())
        elif outcome["type"] == "interrupt":
            ids = [self._call.derived_id(asked["id"]) for asked in outcome["interrupts"]]
            told = {"type": EventType.SUBAGENT_FINISHED, "outcome": {"type": "suspended"}}
            told["outcome"]["interruptIds"] = ids
        elif "waiting" in ending["metadata"]:
            told = {"type": EventType.SUBAGENT_FINISHED, "outcome": {"type": "suspended"}}
        else:
            told = {"type": EventType.SUBAGENT_FINISHED, "outcome": {"type": "success"}}
            told |= {"result": ending["result"]} if "result" in ending else {}
        self._emit(told | self._tag)

    async def _count_usage(self) -> None:
        """From the run's row, since the event gives no cost for each model."""
        child = await self._run.database.read(runs.by_key, self.child.key)
        by_model = child.outcome.get("usageByModel", {}) if child and child.outcome else {}
        for model, used in by_model.items():
            self._run.record.add_usage(model, Usage.load(used))
