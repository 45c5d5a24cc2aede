"""Calls that stay open while a person answers, as servers older than 2026-07-28 need.

Such a server asks in the middle of a call, and making the call again could repeat what it had
done. So the run ends with the question, the call stays with this replica, and the run that brings
the answer, on whichever replica, passes it through the database.
"""

import asyncio
import contextvars
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from time import monotonic

from perdure.core.chores import Chores
from perdure.core.identity import User
from perdure.core.settings import Settings
from perdure.core.tools import ToolResult
from perdure.core.values import Json, new_id
from perdure.features.mcp import store
from perdure.features.mcp.questions import CANCEL
from perdure.features.mcp.remote_tool import InputNeeded, Listener
from perdure.features.mcp.store import Place
from perdure.features.mcp.target import Lost, ServerDown
from perdure.store.database import Database

logger = logging.getLogger("perdure")

MAX_HELD = 200
HOLD_SECONDS = 3600
POLL_SECONDS = 1.0

Send = Callable[[Listener], Awaitable[ToolResult | InputNeeded]]


@dataclass(frozen=True, slots=True)
class Asker:
    """What a held call keeps of the run that made it."""

    user: User
    thread_key: int
    progress: Callable[..., None]
    warn: Callable[[str], None]
    interrupt_id: Callable[[Json, int], str]  # Of a question, in the given round.


class HeldCalls:
    """Its methods raise ServerDown."""

    def __init__(self, settings: Settings, database: Database, chores: Chores) -> None:
        chores.closing.push_async_callback(self.aclose)
        self._database = database
        self._silence = 2 * POLL_SECONDS + settings.lease_seconds  # Then its holder is gone.
        self._held: dict[str, _Live] = {}
        self._holders: set[asyncio.Task[None]] = set()

    async def start(self, send: Send, asker: Asker) -> ToolResult | InputNeeded:
        live = _Live(send, asker, may_ask=lambda: len(self._held) < MAX_HELD)
        try:
            await live.changed.wait()
            if live.task.done():
                return live.task.result()
            place, news = Place(asker.thread_key, new_id()), live.news()
            await self._database.write(store.add, place, news)
        except BaseException:
            live.task.cancel()
            raise
        finally:
            for warning in live.take_warnings():
                asker.warn(warning)
        self._held[place.id] = live
        holder = asyncio.create_task(self._hold(place, live, news), context=contextvars.Context())
        self._holders.add(holder)
        holder.add_done_callback(self._holders.discard)
        return InputNeeded(news["questions"], held=place.id)

    async def resume(
        self, asked: InputNeeded, replies: Json, asker: Asker
    ) -> ToolResult | InputNeeded:
        assert asked.held is not None
        place, news = Place(asker.thread_key, asked.held), Json()
        try:
            news = await self._next_news(place, replies)
        finally:
            if "questions" not in news:  # If this run was cancelled, that cancels the call.
                await asyncio.shield(self._database.write(store.remove, place))
        for warning in news["warnings"]:
            asker.warn(warning)
        if "questions" in news:
            return InputNeeded(news["questions"], held=place.id)
        if "result" in news:
            return ToolResult(**news["result"])
        raise Lost(news["failure"], sent=True)

    async def _next_news(self, place: Place, replies: Json) -> Json:
        await self._database.write(store.change, place, {"replies": replies})
        if live := self._held.get(place.id):
            live.changed.set()
        deadline, pause = monotonic() + self._silence, 0.01
        while row := await self._database.read(store.get, place):
            if row.news.get("questions", {}).keys() != replies.keys():
                return row.news
            if row.replies is not None and monotonic() > deadline:
                break
            await asyncio.sleep(pause := min(pause * 1.5, POLL_SECONDS))
        raise Lost("was waiting for the answer on a connection that has ended", sent=True)

    async def _hold(self, place: Place, live: "_Live", told: Json) -> None:
        expiry = monotonic() + HOLD_SECONDS
        try:
            while "questions" in told:
                with suppress(TimeoutError):
                    await asyncio.wait_for(live.changed.wait(), POLL_SECONDS)
                live.changed.clear()
                if (row := await self._database.read(store.get, place)) is None:
                    return
                if row.replies is not None:
                    await self._database.write(store.change, place, {"replies": None})
                    live.reply(row.replies)
                elif monotonic() > expiry or await self._is_withdrawn(place, live):
                    live.reply(dict.fromkeys(told["questions"], CANCEL))
                if monotonic() > expiry + HOLD_SECONDS:
                    live.task.cancel()
                if (news := live.news()).get("questions") != told["questions"]:
                    told = news | {"warnings": live.take_warnings()}
                    await self._database.write(store.change, place, {"news": told})
        except Exception as error:
            logger.warning(
                "An MCP call that waited for an answer was lost: %s", type(error).__name__
            )
        finally:
            live.task.cancel()
            del self._held[place.id]

    async def _is_withdrawn(self, place: Place, live: "_Live") -> bool:
        asked = live.interrupt_id
        return bool(
            asked and await self._database.read(store.is_withdrawn, place.thread_key, asked)
        )

    async def aclose(self) -> None:
        for holder in self._holders:
            holder.cancel()
        await asyncio.gather(*self._holders, return_exceptions=True)


class _Live:
    """A call under way. It puts the server's questions one at a time."""

    def __init__(self, send: Send, asker: Asker, may_ask: Callable[[], bool]) -> None:
        self._asker, self._may_ask = asker, may_ask
        self._warnings: list[str] = []
        self._turn = asyncio.Lock()
        self._asked = 0
        self._open: tuple[Json, asyncio.Future[Json]] | None = None
        self.changed = asyncio.Event()
        listener = Listener(asker.user, asker.progress, self._warnings.append, self._ask)
        self.task = asyncio.ensure_future(send(listener))
        self.task.add_done_callback(self._ended)

    def _ended(self, task: "asyncio.Future[ToolResult | InputNeeded]") -> None:
        if not task.cancelled():
            task.exception()  # Its caller may have left.
        self.reply({str(self._asked): CANCEL})
        self.changed.set()

    async def _ask(self, question: Json) -> Json:
        async with self._turn:
            if self.task.done():
                return CANCEL
            if not (self._asked or self._may_ask()):
                self._warnings.append(f"asked a question, but {MAX_HELD} calls wait for answers")
                return CANCEL
            self._asked += 1
            self._open = question, asyncio.Future()
            self.changed.set()
            return await self._open[1]

    @property
    def interrupt_id(self) -> str | None:
        waits = self._open and not self._open[1].done()
        return (
            self._asker.interrupt_id(self._open[0], self._asked) if self._open and waits else None
        )

    def reply(self, replies: Json) -> None:
        if self._open and not self._open[1].done() and str(self._asked) in replies:
            self._open[1].set_result(replies[str(self._asked)])

    def news(self) -> Json:
        if not self.task.done():
            assert self._open is not None
            return {"questions": {str(self._asked): self._open[0]}}
        if self.task.cancelled():
            return {"failure": "did not finish the call in time"}
        try:
            ending = self.task.result()
        except ServerDown as failure:
            return {"failure": str(failure)}
        if isinstance(ending, InputNeeded):
            return {"failure": "asked for the call to be made again after it had begun"}
        return {"result": asdict(ending)}

    def take_warnings(self) -> list[str]:
        taken, self._warnings[:] = self._warnings[:], []
        return taken
