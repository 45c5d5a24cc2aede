"""Playing a recording against today's agent, and saying what differs."""

import difflib
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from perdure import assembly
from perdure.cluster.answering import Questions
from perdure.cluster.runs import Runs
from perdure.core.errors import ModelError
from perdure.core.host import Host
from perdure.core.messages import Message
from perdure.core.model import ModelInfo, ModelRequest, Tariff
from perdure.core.reply import Reply
from perdure.core.tools import Tool, ToolResult
from perdure.core.values import Json, dumps
from perdure.replay.recording import Recording, Step, incoming, known_secrets, record
from perdure.run.capability import Capability, Stage
from perdure.run.context import Call, Pause
from perdure.run.run import Run
from perdure.run.submission import Submission
from perdure.store import interrupts, runs, threads
from perdure.store.database import Database
from perdure.store.rows import DescribedRun
from perdure.store.schema import memory_database
from perdure.web.feature import Feature, Features

NEED_MEMORIES = ("recall", "forget")
APPROVED = {"status": "resolved", "payload": {"approved": True}}


class Player(Capability):
    """The model, the tools and the person who approves, as they were."""

    def __init__(self, recording: Recording, real_tools: bool) -> None:
        self._recording, self._real_tools = recording, real_tools
        self._steps = list(recording.steps)
        self._due: Step | None = None
        self.calls = {call.id: call for step in recording.steps for call in step.calls}
        self.asked: set[str] = set()
        offered = frozenset(name for step in recording.steps for name in step.tools or ())
        name = "replay/recording"
        self.info = ModelInfo(name, 10**9, provider_tools=offered, tariffs=[Tariff.free(name)])

    async def join(self, run: Run) -> Capability:
        self._run, clock = run, self._recording.clock
        times = {"currentTimeUtc": clock, "currentDateUtc": clock[:10], "runStartedAtUtc": clock}
        run.record.metadata["runtimeContext"] |= times
        return self

    def tools(self) -> Iterator[Tool]:
        """Those that were offered because of earlier runs, which a replay does not have."""
        run, steps = self._run, self._recording.steps
        for name in (steps[0].tools if steps else None) or ():
            if run.agent.remember and name in NEED_MEMORIES:
                yield Tool(name, "", {}, source="feature")
            elif self._recording.history and (found := run.toolbox.in_catalogue(name)):
                yield found

    async def step(
        self, request: ModelRequest, proceed: Callable[[ModelRequest], Awaitable[Message]]
    ) -> Message:
        if not self._steps:
            error = self._recording.error or {
                "code": "replay",
                "message": "The recording has no more replies.",
            }
            raise ModelError(error["message"], code=error["code"])
        self._due = self._steps.pop(0)
        if self._due.inbox:
            self._take_inbox(self._due)
        return await proceed(request)

    async def stream(self, request: ModelRequest, reply: Reply) -> None:
        step, self._due = self._due or Step(text="Omitted."), None  # A summary is no step.
        reply.reasoning(step.reasoning)
        reply.text(step.text)
        for call in step.calls:
            reply.call(call.id, call.id, call.name)
            reply.arguments(
                call.id,
                call.arguments if isinstance(call.arguments, str) else dumps(call.arguments),
            )

    async def review(self, answer: Message) -> bool:
        if not self._steps or not self._steps[0].inbox:
            return True
        self._steps[0] = self._take_inbox(self._steps[0])
        return False

    def _take_inbox(self, step: Step) -> Step:
        for content in step.inbox:
            self._run.record.add_message(Message("user", content))
        return step.model_copy(update={"inbox": []})

    def approvals(self, interrupts: Sequence[Json]) -> list[Json]:
        """Each recorded decision lets its call through, to get its recorded result."""
        answers = []
        for asked in interrupts:
            recorded = self.calls.get(asked["toolCallId"])
            if (
                recorded
                and recorded.approval not in (None, "asked")
                and (recorded.waited or recorded.result is not None)
            ):
                self.asked.add(recorded.id)
                answers.append({"interruptId": asked["id"], **APPROVED})
        return answers

    async def call(
        self, call: Call, proceed: Callable[[Call], Awaitable[ToolResult]]
    ) -> ToolResult:
        recorded, tool = self.calls[call.id], call.tool
        if recorded.result is None and tool.asks_person:
            return await proceed(call)
        if recorded.waited and recorded.result is None and not self._steps:
            raise Pause
        own = recorded.waited or tool.source == "feature" or tool.asks_person
        if self._real_tools and not own and recorded.approval not in ("denied", "edited"):
            return await proceed(call)
        if tool.source == "feature" and tool.effect == "read" and not tool.delegates:
            result = await proceed(call)  # What it loads changes the later steps.
            if tool.name == "load_skill":
                return result
        return ToolResult(
            "No result was recorded." if recorded.result is None else recorded.result,
            recorded.failed,
        )


async def replay(
    loaded: assembly.Loaded, file: Path, real_tools: bool = False, host: Host | None = None
) -> str:
    """A unified diff from the recording to what happens now, which is empty if they agree."""
    recorded = Recording.load(file)
    player = Player(recorded, real_tools)
    playing = Feature("replay", capabilities={Stage.FIT: player.join})
    loaded = replace(loaded, features=Features([*loaded.features.all, playing], loaded.settings))
    runtime = assembly.build(loaded, memory_database(), host or Host())
    runtime.models.stand_in = player
    async with runtime.running(durable=False):
        now = await _play(
            runtime, runtime.parts.get(Database), runtime.parts.get(Questions), recorded, player
        )
    for call in (call for step in now.steps for call in step.calls if call.id in player.asked):
        call.approval = player.calls[call.id].approval
    for call in (call for step in now.steps for call in step.calls):
        if (earlier := player.calls.get(call.id)) and earlier.waited:  # A replay waits for nothing.
            call.waited = True
            call.result = None if earlier.result is None else call.result
    for step, was in zip(now.steps, recorded.steps, strict=False):
        step.data = was.data
    secrets = known_secrets(loaded.settings, loaded.environ)
    before, after = (each.dump(secrets).splitlines(keepends=True) for each in (recorded, now))
    return "".join(difflib.unified_diff(before, after, f"{file} (recorded)", f"{file} (now)"))


async def _play(
    runs_here: Runs, database: Database, questions: Questions, recorded: Recording, player: Player
) -> Recording:
    submission = Submission(
        recorded.agent, recorded.user, incoming(recorded), options=recorded.options
    )
    while True:
        submitted = await runs_here.submit(submission)
        run = await _to_the_end(runs_here, database, questions, submitted.key, player)
        assert run.outcome is not None
        pending = (player.calls[call_id] for call_id in run.outcome["pendingToolCallIds"])
        results = [
            Message("tool", c.result, tool_call_id=c.id, failed=c.failed)
            for c in pending
            if c.result is not None
        ]
        answers = player.approvals(run.outcome["interrupts"])
        if not results and not answers:
            break
        submission = Submission(
            recorded.agent,
            recorded.user,
            results,
            run.thread_id,
            resume=answers,
            resume_in_part=True,
        )
    now = await database.read(record, run)
    await database.write(threads.delete, run.thread_key)
    return now


async def _to_the_end(
    runs_here: Runs, database: Database, questions: Questions, key: int, player: Player
) -> DescribedRun:
    """The last of the runs that follow from this one, as approvers decide what they decided."""
    while True:
        await runs_here.wait(key)
        run = await database.read(runs.by_key, key)
        assert run is not None
        asked = await database.read(interrupts.of_waits_on, run.thread_key)
        answers = player.approvals([row.body for row in asked if row.status == "open"])
        if not answers or run.status != "waiting":
            return run
        user = runs.owner_of(run)
        question = await questions.get(user, answers[0]["interruptId"])
        answered = await questions.take_answer(user, question, answers[0])
        key = (await database.read(runs.get, user, answered.run_id)).key
