"""Following a turn for a protocol that has no delegates, snapshots or further runs."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace

import sqlalchemy as sa

from perdure.cluster.following import POLL_SECONDS, Following, Stopping
from perdure.cluster.runs import Submitted
from perdure.core.errors import InvalidResume, PerdureError, RunFailed
from perdure.core.events import Event, EventType, read_event
from perdure.core.identity import User
from perdure.core.values import Json, new_id
from perdure.run.submission import Submission
from perdure.store import interrupts, messages, threads
from perdure.store.database import Database
from perdure.store.rows import DescribedInterrupt, DescribedRun, RunRow
from perdure.web import pieces, turns
from perdure.web.callers import Caller
from perdure.web.followers import Followers
from perdure.web.gateway import Gateway
from perdure.web.streams import Batch, Batches
from perdure.web.turns import Turn

UNREAD = {EventType.MESSAGES_SNAPSHOT, EventType.STATE_SNAPSHOT, EventType.STATE_DELTA}


@dataclass(frozen=True, slots=True)
class TakenBack:
    """This message broke off, with its server or its model, and another is written instead."""

    message_id: str


Told = list[Event] | TakenBack | Turn


class Reteller:
    def __init__(
        self, gateway: Gateway, database: Database, following: Following, followers: Followers
    ) -> None:
        self._gateway, self._database, self._following = gateway, database, following
        self._followers = followers

    async def has_history(self, user: User, thread_id: str) -> bool:
        """Then the thread is the truth, and a client's copy of earlier turns is not needed."""
        thread = await self._database.read(threads.find, user.tenant, thread_id)
        return bool(thread and thread.size)

    async def turn(self, key: int) -> Turn:
        """The face has checked that its caller may see this run."""
        return await self._database.read(turns.read, key)

    async def answer(
        self,
        user: User,
        asker: DescribedRun | DescribedInterrupt,
        answers: Sequence[Json],
        run_id: str | None = None,
    ) -> Submitted:
        """Any of a turn's questions. The others stay open."""

        def check_taken(db: sa.Connection, run: RunRow) -> None:
            """Or dismissing a withdrawn question would start its cancelled turn again."""
            asked = interrupts.named(db, run.thread_key, [each["interruptId"] for each in answers])
            if all(row.withdrawn for row in asked):
                raise InvalidResume("This was withdrawn.", code="already_answered")

        submission = Submission(asker.agent, user, (), asker.thread_id, run_id or new_id())
        submission.resume, submission.resume_in_part, submission.also = answers, True, check_taken
        return await self._gateway.submit(submission)

    async def outcome(self, caller: Caller, run: Submitted) -> Turn:
        """Wait until no run works on it."""
        awaited = run
        while True:
            with suppress(RunFailed):
                await self._gateway.result(caller, awaited)
            if (turn := await self.turn(run.key)).state != "working":
                return turn
            awaited = replace(run, key=turn.run.key, id=turn.run.id)

    async def retold(
        self, caller: Caller, thread_key: int, key: int, since: int = 0
    ) -> AsyncGenerator[Told, None]:
        """The events of this run and those after it, and last the turn, once no run works on it.

        `since` is the key of a later run to begin with. Raises if the caller loses their access.
        """
        upcoming: int | None = max(key, since)
        while upcoming is not None:
            reader = _RunReader(self._database, thread_key)
            async with aclosing(self._gateway.replay(caller, thread_key, upcoming)) as batches:
                async for batch in batches:
                    for told in await reader.read(batch):
                        yield told
            turn, done = await self.turn(key), upcoming
            upcoming = next((run.key for run in turn.runs if run.key > done), None)
            if upcoming is None and turn.state == "working":  # An earlier one, which was queued.
                upcoming = turn.run.key
        yield turn

    async def followed(
        self, caller: Caller, thread_key: int, key: int, since: int, stays: Callable[[Turn], bool]
    ) -> AsyncGenerator[Told, None]:
        """As `retold`, and on past each turn that rests on a person or a wait, while `stays`."""
        async with aclosing(self.retold(caller, thread_key, key, since)) as retold:
            async for told in retold:
                yield told
        assert isinstance(told, Turn)
        async with aclosing(self.followed_from(caller, told, stays)) as rest:
            async for told in rest:
                yield told

    async def followed_from(
        self, caller: Caller, turn: Turn, stays: Callable[[Turn], bool]
    ) -> AsyncGenerator[Told, None]:
        """What comes after a turn that rests."""
        first = turn.runs[0]
        while stays(turn):
            seen = turn.runs[-1].key
            with self._followers.place(caller.user):  # No limit on runs counts it any more.
                turn = await self._next_change(caller, turn)
            if not (since := next((run.key for run in turn.runs if run.key > seen), 0)):
                yield turn
                continue
            async with aclosing(self.retold(caller, first.thread_key, first.key, since)) as retold:
                async for told in retold:
                    turn = told if isinstance(told, Turn) else turn
                    yield told

    async def _next_change(self, caller: Caller, turn: Turn) -> Turn:
        async def looks() -> Batches:
            while True:
                await asyncio.sleep(POLL_SECONDS)
                if self._following.stopping:
                    raise Stopping
                yield []

        key, thread_key, now = turn.runs[0].key, turn.run.thread_key, turn
        async with aclosing(self._gateway.while_allowed(caller, thread_key, looks())) as batches:
            async for batch in batches:
                await _RunReader(self._database, thread_key).read(batch)
                if (now := await self.turn(key)) != turn:
                    break
        return now


class _RunReader:
    """Keeps the agent's own words and calls, and of its delegates' only the calls' results."""

    def __init__(self, database: Database, thread_key: int) -> None:
        self._database, self._thread_key = database, thread_key
        self._latest: str | None = None  # The last message that the agent began.
        self._others = set[str]()  # Those that people added while it worked.

    async def read(self, batch: Batch) -> list[list[Event] | TakenBack]:
        events: list[Event] = []
        told: list[list[Event] | TakenBack] = [events]
        for entry in batch:
            if entry.type == EventType.MESSAGES_SNAPSHOT and (abandoned := await self._abandoned()):
                told += [TakenBack(abandoned), events := []]
            if entry.type in UNREAD:
                continue
            event = read_event((await pieces.whole(entry)).body)
            if event["type"] == EventType.RUN_ERROR and not entry.seq:  # Not the run's own.
                raise PerdureError(event["message"], code=event["code"])
            if self._is_kept(event):
                events.append(event)
                self._latest = message_begun_by(event) or self._latest
        return [each for each in told if each]

    def _is_kept(self, event: Event) -> bool:
        if "subagentRunId" in event:
            return event["type"] == EventType.TOOL_CALL_RESULT
        if event["type"] == EventType.TEXT_MESSAGE_START and event["role"] != "assistant":
            self._others.add(event["messageId"])
        return event.get("messageId") not in self._others

    async def _abandoned(self) -> str | None:
        """Whatever is taken back, a snapshot follows it. Not every snapshot takes any back."""
        latest, self._latest = self._latest, None
        if latest is None:
            return None
        stored = await self._database.read(messages.named, self._thread_key, [latest])
        return None if stored else latest


def message_begun_by(event: Event) -> str | None:
    """The id of the message of which this event begins a part."""
    match event["type"]:
        case EventType.TEXT_MESSAGE_START:
            return event["messageId"]
        case EventType.REASONING_START:
            return event["messageId"].removesuffix("-reasoning")
        case EventType.TOOL_CALL_START:
            return event["parentMessageId"]
    return None
