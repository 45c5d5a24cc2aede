"""`memory`, and the compaction that keeps each request inside the model's window."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import TypedDict

from perdure.core.agent import Memory
from perdure.core.errors import ModelError
from perdure.core.function_tool import as_tool
from perdure.core.messages import Message
from perdure.core.model import ModelRequest, RequestRefused
from perdure.core.slots import Slot
from perdure.core.tools import Tool
from perdure.features.history import results, summaries, window
from perdure.features.history.finished import mark_task_done, without_finished
from perdure.features.history.window import Room
from perdure.run import events
from perdure.run.capability import Capability, Outcome
from perdure.run.run import Run
from perdure.run.start import FLOOR
from perdure.store import messages


class Compaction(TypedDict):
    cut: int  # The number of the first message that is shown.
    summary: str  # Of what came before it.
    policy: list[object]


COMPACTION = Slot[Compaction]("history", lasts="thread")
HAS_HANDLES = Slot[bool]("handles", lasts="thread")  # Whether a result was ever shortened.
TURN_START = Slot[int]("turn_start", lasts="turn")
RECENT_MESSAGES = 20  # For a buffer or a summary that states no limit.
SUMMARY_SHARE = 0.25
WORTH_CUTTING = 100  # Tokens. Fewer are hardly why a request was refused.
SURE_TO_FIT = 4000  # Tokens, in any model's window.
RESULTS_WORTH_CLOSING = 10
READ = replace(as_tool(results.read_result), source="feature", plumbing=True)
CLOSE = replace(as_tool(mark_task_done), source="feature", plumbing=True, for_helpers=False)
TOOLS = {READ.name: READ, CLOSE.name: CLOSE}


async def history(run: Run) -> Capability:
    capability = History(run)
    await capability.restore()
    return capability


class History(Capability):
    def __init__(self, run: Run) -> None:
        self._run = run
        self._memory = memory = run.agent.memory or Memory()
        limited = memory.max_messages or memory.max_tokens
        self._drops = memory.type == "buffer" or (memory.type == "conversation" and bool(limited))
        unlimited = RECENT_MESSAGES if memory.type != "conversation" and not limited else None
        self._most_messages = memory.max_messages or unlimited or float("inf")
        self._start = self._cut = 0  # Nothing before `_start` is shown or summarised.
        self._summary = ""
        self._offered: tuple[int, list[Tool]] = (-1, [])

    @property
    def _policy(self) -> list[object]:
        """What decided the cut. Under another, the model may be due more than was loaded."""
        memory = self._memory
        return [bool(self._run.agent.memory), memory.type, memory.max_messages, memory.max_tokens]

    async def restore(self) -> None:
        run = self._run
        if not run.record.history:
            return
        if not run.agent.memory:
            self._start = self._cut = TURN_START.setdefault(run, _turn_start(run.record.history))
        if not (kept := COMPACTION.get(run)):
            return
        if kept["policy"] != self._policy:
            floor = FLOOR.get(run)
            if run.agent.memory and run.record.history[0].seq == floor:
                rows = await run.database.read(messages.branch, run.thread.key, floor)
                run.record.history[:0] = map(messages.from_row, rows[:-1])
        elif kept["cut"] > self._start and any(m.seq == kept["cut"] for m in run.record.history):
            self._cut, self._summary = kept["cut"], kept["summary"]

    def resolve(self, name: str) -> Tool | None:
        return TOOLS.get(name)

    def tools(self) -> Iterable[Tool]:
        run = self._run
        if self._offered[0] != run.record.head:
            seen = [message for message in run.record.history if message.seq >= self._cut]
            count = sum(message.role == "tool" for message in without_finished(seen))
            large = count and any(results.large_results(seen, results.window_of(run)))
            # A summary may quote the handle of a result that is no longer shown.
            if large:
                HAS_HANDLES.set(run, True)
            reads = large or (self._summary and HAS_HANDLES.get(run))
            offered = [READ] if reads else []
            self._offered = (
                run.record.head,
                offered + ([CLOSE] if count >= RESULTS_WORTH_CLOSING else []),
            )
        return self._offered[1]

    async def step(
        self, request: ModelRequest, proceed: Callable[[ModelRequest], Awaitable[Message]]
    ) -> Message:
        run = self._run
        model_window = run.model.info.context_window
        tokens = window.tokens_left(request, model_window)
        room = Room(tokens, self._most_messages, self._memory.max_tokens or tokens)
        every = results.shortened(request.messages, results.window_of(run))
        shown = self._shown(every)
        if not self._fits(shown, room):
            shown = await self._compact(every, room, model_window)
        while True:
            try:
                return await proceed(self._with(request, shown))
            except ModelError as error:
                if run.record.reply and run.record.reply.started:
                    raise
                if isinstance(error, RequestRefused):
                    return await self._try_shorter(error, request, every, proceed)
                if error.code != "context_overflow":
                    raise
                refused, cut = _tokens(shown), self._cut
                shown = await self._compact(every, replace(room, tokens=refused / 2), refused)
                if self._cut == cut:
                    raise

    async def _try_shorter(
        self,
        error: RequestRefused,
        request: ModelRequest,
        every: Sequence[Message],
        proceed: Callable[[ModelRequest], Awaitable[Message]],
    ) -> Message:
        """It may be an overflow in unknown words. The history stays cut only if that cures it."""
        shown, before = self._shown(every), (self._cut, self._summary)
        refused = _tokens(shown)
        room = Room(min(refused / 2, SURE_TO_FIT), self._most_messages)
        index = window.find_cut(shown, room.half())
        if sum(map(window.size, shown[:index])) < WORTH_CUTTING or _only_task(shown, index):
            raise error
        cut = shown[index].seq
        try:
            summary = "" if self._drops else await self._summarise(shown[:index], room, refused)
            self._cut, self._summary = cut, summary
            message = await proceed(self._with(request, self._shown(every)))
        except RequestRefused:
            raise error from None
        finally:
            self._cut, self._summary = before
        self._keep(cut, summary)
        if summary:
            self._publish(cut, summary, index)
        return message

    def _shown(self, every: Sequence[Message]) -> Sequence[Message]:
        return without_finished(window.from_cut(every, self._cut) if self._cut else every)

    def _fits(self, shown: Sequence[Message], room: Room) -> bool:
        taken = window.size(summaries.as_message(self._summary)) if self._summary else 0
        return room.less(taken).holds(shown)

    def _with(self, request: ModelRequest, shown: Sequence[Message]) -> ModelRequest:
        summary = [summaries.as_message(self._summary)] if self._summary else []
        return replace(request, messages=[*summary, *shown])

    async def _compact(
        self, every: Sequence[Message], room: Room, model_window: float
    ) -> Sequence[Message]:
        run, shown = self._run, self._shown(every)
        if self._drops:
            self._keep(shown[window.find_cut(shown, room)].seq, "")
            return self._shown(every)
        if not self._cut and await self._reuse(every):
            shown = self._shown(every)
            if self._fits(shown, room):
                return shown
        # Down to half, so that one summary serves many steps.
        index = window.find_cut(shown, room.half())
        if _only_task(shown, index):
            return shown
        cut, summary = shown[index].seq, await self._summarise(shown[:index], room, model_window)
        self._keep(cut, summary)
        self._publish(cut, summary, index)
        await run.record.commit()
        return self._shown(every)

    async def _summarise(self, old: Sequence[Message], room: Room, model_window: float) -> str:
        tokens = min(room.tokens, room.said_tokens) * SUMMARY_SHARE
        return await summaries.summarise(self._run, self._summary, old, tokens, model_window)

    def _publish(self, cut: int, summary: str, count: int) -> None:
        run = self._run
        if run.agent.memory:
            run.record.also(
                partial(messages.keep_summary, thread_key=run.thread.key, seq=cut, text=summary)
            )
        run.record.emit(events.custom("compacted", {"messages": count}))

    async def _reuse(self, every: Sequence[Message]) -> bool:
        """A fork, or a branch from an edit, starts from the last summary on its own path."""
        run = self._run
        found = await run.database.read(messages.summaries, run.thread.key)
        if cut := max(found.keys() & {message.seq for message in every}, default=0):
            self._keep(cut, found[cut])
        return bool(cut)

    def _keep(self, cut: int, summary: str) -> None:
        self._cut, self._summary = max(cut, self._cut), summary
        COMPACTION.set(self._run, Compaction(cut=self._cut, summary=summary, policy=self._policy))

    async def ended(self, outcome: Outcome) -> None:
        """Not before: whoever takes the run over must load all that it has added."""
        run = self._run
        if self._cut:
            self._keep(self._cut, self._summary)
            FLOOR.set(run, window.from_cut(run.record.history, self._cut)[0].seq)
        else:
            COMPACTION.clear(run)
            FLOOR.clear(run)


def _tokens(shown: Sequence[Message]) -> int:
    return sum(window.size(message) + window.noted(message) for message in shown)


def _only_task(shown: Sequence[Message], index: int) -> bool:
    """Whether a cut at `index` would take nothing away."""
    return all(position == window.task_index(shown) for position in range(index))


def _turn_start(history: Sequence[Message]) -> int:
    """The first of the user's messages that came together with the last."""
    upto = history[: window.task_index(history) + 1]
    return min((m.seq for m in takewhile(window.is_said, reversed(upto))), default=0)
