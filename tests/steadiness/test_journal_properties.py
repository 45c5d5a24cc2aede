"""Whatever runs emit, in whatever order, every reader gets what was committed, once."""

import asyncio
import json
from itertools import groupby
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from perdure.cluster import following
from perdure.cluster.following import Following, Wakeups
from perdure.core import window
from perdure.core.identity import LOCAL_USER
from perdure.core.settings import Settings
from perdure.core.values import new_id
from perdure.run import journal
from perdure.run.journal import Fenced, Journal
from perdure.store import log, runs, threads
from perdure.store.schema import open_database

TEXT = st.text(st.characters(codec="utf-8") | st.just("\0"), min_size=1, max_size=4)
KINDS = st.sampled_from(["TEXT_MESSAGE_CONTENT", "REASONING_MESSAGE_CONTENT"])
ACTIONS = st.one_of(
    st.tuples(st.just("deltas"), KINDS, st.sampled_from("mn"), st.lists(TEXT, max_size=5)),
    st.tuples(st.just("event"), st.sampled_from(["CUSTOM", "STEP_FINISHED"]), TEXT),
    st.tuples(st.just("read"), st.floats(0, 1)),
    st.tuples(st.sampled_from(["commit", "pause", "takeover"])),
)


def start(db):
    thread = threads.create(db, LOCAL_USER, new_id(), agent="a")
    fixed = {"agent": "a", "version": "1", "background": False, "inbox": False, "options": {}}
    return runs.create(
        db, LOCAL_USER, id=new_id(), thread_key=thread.key, status="running", **fixed
    )


def merged(events):
    """With neighbouring deltas of one message joined, as a client sees them."""
    groups = groupby(events, lambda e: (e["type"], e.get("messageId")))
    return [(kind, "".join(e.get("delta", "") for e in group)) for kind, group in groups]


class Player:
    """One run, with what a reader must find in its log."""

    def __init__(self, database, book, reading, row):
        self.database, self.book, self.reading, self.row = database, book, reading, row
        self.log, self.emitted, self.promised, self.readers = book.open(row), [], 0, []

    def emit(self, event):
        self.log.emit(event)
        self.emitted.append(event)

    async def stored(self):
        return await self.database.read(log.entries, self.row.key)

    async def deltas(self, kind, message, pieces):
        for piece in pieces:
            self.emit({"type": kind, "messageId": message, "delta": piece})

    async def event(self, kind, text):
        self.emit({"type": kind, "messageId": new_id(), "value": text})

    async def pause(self):
        await asyncio.sleep(0)

    async def commit(self):
        await self.log.commit()
        assert merged(json.loads(e.body) for e in await self.stored()) == merged(self.emitted)
        self.promised = len(self.emitted)

    async def read(self, share):
        async def follow(after):
            batches = self.reading.entries(self.row.key, after)
            return after, [entry async for batch in batches for entry in batch]

        self.readers.append(asyncio.create_task(follow(int(share * self.log.committed_seq))))

    async def takeover(self):
        """What was committed stays, what was under way may, and what comes later is refused."""
        self.row = await self.database.write(runs.claim, self.row, new_id())
        entries = await self.stored()
        kept = [json.loads(entry.body) for entry in entries]
        assert any(
            merged(kept) == merged(self.emitted[:end])
            for end in range(self.promised, len(self.emitted) + 1)
        )
        self.log.emit({"type": "CUSTOM", "messageId": "too late"})
        try:
            await self.log.commit()
        except Fenced:
            self.log = self.book.open(self.row, len(entries))
            self.emitted, self.promised = kept, len(kept)
        else:
            raise AssertionError("The old writer went on.")

    async def finish(self):
        self.emit({"type": "RUN_FINISHED"})
        self.log.batch.run["status"] = "completed"
        await self.commit()
        self.book.close(self.log)
        await self.read(0)
        entries = await self.stored()
        assert [entry.seq for entry in entries] == list(range(1, len(entries) + 1))
        for after, seen in await asyncio.wait_for(asyncio.gather(*self.readers), 30):
            assert seen == entries[after:]


async def play(database, script):
    wakeups = Wakeups()
    book = Journal(database, 60, wakeups.wake)
    reading = Following(database, book, wakeups)
    players = [Player(database, book, reading, await database.write(start)) for _ in range(2)]
    for who, (action, *arguments) in script:
        await getattr(players[who], action)(*arguments)
    await asyncio.gather(*(player.finish() for player in players))
    assert not book.logs and not wakeups.followed


# Small bounds, so that short scripts cross them.
@patch.multiple(journal, TAIL_EVENTS=3, MERGED_PIECES=3)
@patch.object(window, "WINDOW_SECONDS", 0.001)
@patch.object(following, "PAGE", 4)
def test_readers_get_what_was_committed(database_url, tmp_path):
    opened = open_database(tmp_path, Settings(database_url=database_url))
    with asyncio.Runner() as runner:
        database = runner.run(opened.__aenter__())

        @settings(
            max_examples=30, derandomize=True, deadline=None, suppress_health_check=HealthCheck
        )
        @given(st.lists(st.tuples(st.integers(0, 1), ACTIONS), min_size=8, max_size=30))
        def holds(script):
            runner.run(play(database, script))

        try:
            holds()
        finally:
            runner.run(opened.__aexit__(None, None, None))


async def test_a_commit_does_not_wait_for_ever_when_its_own_replica_takes_the_run_again(tmp_path):
    async with open_database(tmp_path, Settings()) as database:
        book, row = Journal(database, 60, lambda keys: None), await database.write(start)
        claimed = await database.write(runs.claim, row, new_id())
        earlier = asyncio.create_task(book.open(row).commit())
        await asyncio.sleep(0)  # It is now due, and not yet being written.

        await book.open(claimed).commit()

        with pytest.raises(Fenced):
            await asyncio.wait_for(earlier, 5)
