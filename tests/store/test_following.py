"""Readers of a run that another replica writes, when no notification reaches them."""

import asyncio

from perdure.cluster.following import Following, Wakeups
from perdure.run.journal import Journal
from perdure.store import group_commit, log, threads
from tests.store.test_log import batch, start
from tests.support import TIMEOUT


async def test_idle_readers_read_nothing_until_their_own_run_moves(database, monkeypatch):
    wakeups, reads, page = Wakeups(), [], log.page
    following = Following(database, Journal(database, 1, wakeups.announce), wakeups)
    monkeypatch.setattr(
        log, "page", lambda db, key, *rest: reads.append(key) or page(db, key, *rest)
    )
    quiet, growing, deleted = [await database.write(start, name) for name in "abc"]
    readers = {
        run.key: asyncio.ensure_future(anext(following.pages(run.key), "gone"))
        for run in (quiet, growing, deleted)
    }

    async def poll_until(condition):
        async with asyncio.timeout(TIMEOUT):
            while not condition():
                await following.poll()
                await asyncio.sleep(0.01)

    await poll_until(lambda: len(reads) == 3)
    await group_commit.commit(database, [batch(growing, 1)])
    await poll_until(readers[growing.key].done)
    await database.write(threads.delete, deleted.thread_key)
    await poll_until(readers[deleted.key].done)

    assert (readers[growing.key].result(), readers[deleted.key].result()) == (
        batch(growing, 1).events,
        "gone",
    )
    assert reads.count(quiet.key) == 1
    readers[quiet.key].cancel()
