import asyncio
from contextlib import closing
from dataclasses import asdict

import psycopg
import pytest
import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st

from perdure.core.errors import InvalidRequest, NotFound
from perdure.core.identity import User
from perdure.core.messages import Message, ToolCall
from perdure.core.settings import Settings
from perdure.store import group_commit, log, messages, replicas, runs, threads
from perdure.store.log import Batch, Entry
from perdure.store.paging import Paging
from perdure.store.schema import all_tables, open_database
from perdure.store.tables import SafeText
from tests.support import wait_for

TERMINATE = b"X\0\0\0\4"  # The message with which a client leaves Postgres.
ALICE = User("alice", "acme")


def queue(db, thread_key, run_id):
    fixed = {"agent": "a", "version": "1", "background": False, "inbox": False, "options": {}}
    thread = {"thread_key": thread_key, "thread_owner": ALICE.id}
    return runs.create(db, ALICE, id=run_id, status="queued", **thread, **fixed)


def start(db, name="t", **thread):
    thread_key = threads.create(db, ALICE, name, agent="a", **thread).key
    return runs.claim(db, queue(db, thread_key, f"run of {name}"), "first")


def batch(run, /, *numbers, **more):
    events = [Entry(number, "CUSTOM", f'{{"n":{number}}}') for number in numbers]
    return Batch(run.key, run.thread_key, run.epoch, events, **more)


def row(run, seq, parent, message):
    place = {"thread_key": run.thread_key, "seq": seq, "parent": parent, "run_key": run.key}
    names = {"id": message.id, "digest": messages.text_digest(message), "lineage": ""}
    return {**place, **names, "turn": run.key, "private": None, "body": messages.to_body(message)}


async def logged(database, run):
    return [entry.seq for entry in await database.read(log.entries, run.key)]


async def test_one_commit_holds_many_runs_and_can_be_repeated(database):
    one, two = await database.write(start, "one"), await database.write(start, "two")
    batches = [batch(one, 1, 2, 3, checkpoint="a"), batch(two, 1, thread={"title": "Two"})]
    for _ in range(2):
        assert set(await group_commit.commit(database, batches)) == {one.key, two.key}
    await group_commit.commit(database, [batch(one, 4, checkpoint="b")])
    assert (await logged(database, one), await logged(database, two)) == ([1, 2, 3, 4], [1])
    assert await database.read(log.checkpoint, one.key) == "b"
    assert await database.read(log.page, one.key, 1, 2) == log.Page(
        batch(one, 2, 3).events, full=True, last=False
    )
    assert (await database.read(threads.get, ALICE, "two", "view")).title == "Two"


@pytest.mark.parametrize("text", ["", "a\0b\uffff0", '\'%s $1 "{,}" \\u0000 😀'])
async def test_a_commit_changes_only_what_it_names_and_to_any_value(database, text):
    one = await database.write(start, "one", title="Kept", waiting={"turn": 1})
    two = await database.write(start, "two", state={"kept": True})
    value = {text: [text, 2**70, None]}
    ending = {"status": "failed", "outcome": value, "ended_at": 2**53 + 1}
    changes = [
        batch(one, thread={"state": value, "waiting": None}, run=ending),
        batch(two, thread={"title": text}, run={"start_head": 3}),
    ]
    await group_commit.commit(database, changes)

    def stored(db, run):
        thread = threads.by_key(db, run.thread_key)
        columns = asdict(runs.by_key(db, run.key))
        return [thread.title, thread.state, thread.waiting], {n: columns[n] for n in asdict(run)}

    assert await database.read(stored, one) == (["Kept", value, None], asdict(one) | ending)
    assert await database.read(stored, two) == (
        [text, {"kept": True}, None],
        asdict(two) | {"start_head": 3},
    )


async def test_a_writer_that_lost_its_run_writes_nothing(database):
    lost, kept = await database.write(start, "lost"), await database.write(start, "kept")
    successor = await database.write(runs.claim, lost, "second")
    late = batch(lost, 1, checkpoint="stale", run={"status": "failed"})
    assert set(await group_commit.commit(database, [late, batch(kept, 1)])) == {kept.key}
    assert await database.read(log.page, lost.key, 0, 9) == log.Page([], full=False, last=False)
    assert await database.read(log.checkpoint, lost.key) is None
    await group_commit.commit(database, [batch(successor, 1)])
    assert await logged(database, lost) == [1]


async def test_nothing_follows_a_runs_ending(database):
    run = await database.write(start)
    await group_commit.commit(database, [batch(run, 1, run={"status": "completed"})])
    await group_commit.commit(database, [batch(run, 2, run={"status": "failed"})])
    assert await database.read(log.page, run.key, 0, 9) == log.Page(
        batch(run, 1).events, full=False, last=True
    )


async def test_one_of_many_claimants_wins(database):
    run = await database.write(start)
    claims = await asyncio.gather(*(database.write(runs.claim, run, str(n)) for n in range(8)))
    assert [claim.epoch for claim in claims if claim] == [run.epoch + 1]


async def test_the_database_itself_allows_one_running_run_on_a_thread(database):
    run = await database.write(start)
    assert await database.write(queue, run.thread_key, run.id) is None
    second = await database.write(queue, run.thread_key, "second")
    with pytest.raises(sa.exc.IntegrityError):
        await database.write(runs.claim, second, "first")


async def test_a_dead_replicas_runs_are_fenced_and_counted(database):
    run = await database.write(start)
    await database.write(replicas.beat, "first")
    assert await database.read(replicas.dead, "second", 60) == []
    await database.write(replicas.forget, ["first"])
    assert await database.read(replicas.dead, "second", 60) == ["first"]
    await database.write(replicas.release_runs, ["first"], True)
    assert await group_commit.commit(database, [batch(run, 1)]) == {}
    released = await database.read(runs.by_key, run.key)
    assert (released.executor, released.crashes) == (None, 1)


@pytest.mark.parametrize("text", ["a\0b", "\uffff0\0\uffff", "'%s :name\\u0000 😀"])
async def test_any_text_comes_back_as_it_was(database, text):
    state = {text: [text, 2**70, -(2**70)]}
    run = await database.write(start, text, title=text, state=state)
    message = Message("assistant", text, text, (ToolCall(text, text, text),), seq=1)
    await group_commit.commit(database, [batch(run, messages=[row(run, 1, 0, message)])])
    thread = await database.read(threads.get, ALICE, text, "view")
    assert (thread.id, thread.title, thread.state) == (text, text, state)
    [stored] = await database.read(messages.branch, thread.key, 1)
    assert messages.from_row(stored) == message
    assert [found.seq for found in await database.read(messages.named, thread.key, [text])] == [1]


async def test_half_a_surrogate_pair_is_stored_as_a_replacement(database):
    await database.write(start, title="a\ud83d", state={"half": "\ude00"})
    thread = await database.read(threads.get, ALICE, "t", "view")
    assert (thread.title, thread.state) == ("a\ufffd", {"half": "\ufffd"})


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("\0\uffff01a"))
def test_escaping_nul_loses_nothing(text):
    stored = SafeText().process_bind_param(text, None)
    assert "\0" not in stored
    assert SafeText().process_result_value(stored, None) == text


async def test_a_branch_is_the_way_from_the_root_to_its_head(database):
    run = await database.write(start)
    parents = {1: 0, 2: 1, 3: 2, 4: 1, 5: 4}
    rows = [row(run, seq, parent, Message("user", str(seq))) for seq, parent in parents.items()]
    await group_commit.commit(database, [batch(run, messages=rows)])

    async def branch(*arguments):
        found = await database.read(messages.branch, run.thread_key, *arguments)
        return [message.seq for message in found]

    assert [await branch(3), await branch(5), await branch(5, 2)] == [[1, 2, 3], [1, 4, 5], [4, 5]]


async def test_deleting_a_thread_leaves_no_row_and_stops_its_writers(database):
    def used_tables(db):
        return {t.name for t in all_tables().sorted_tables if db.execute(t.select()).first()}

    before = await database.read(used_tables)
    top = await database.write(start, "top")
    delegate = await database.write(start, "delegate", parent=top.thread_key)
    said = Message("user", "Hi")
    batches = [batch(r, 1, checkpoint="c", messages=[row(r, 1, 0, said)]) for r in (top, delegate)]
    await group_commit.commit(database, batches)
    await database.write(threads.delete, top.thread_key)
    assert await group_commit.commit(database, [batch(top, 2), batch(delegate, 2)]) == {}
    assert await database.read(used_tables) == before


async def test_a_thread_is_its_owners_and_its_id_is_free_in_another_tenant(database):
    run = await database.write(start)
    for stranger in (User("bob", "acme"), User("alice", "other"), User("root", "other", True)):
        with pytest.raises(NotFound):
            await database.read(threads.get, stranger, "t", "view")
        with pytest.raises(NotFound):
            await database.read(runs.get, stranger, run.id)
    assert await database.write(threads.create, User("bob", "acme"), "t", agent="a") is None
    assert await database.write(threads.create, User("bob", "other"), "t", agent="a")


async def test_pages_stay_whole_while_rows_are_added(database):
    for name in "abcde":
        await database.write(start, name)
    seen, paging = [], Paging(limit=2)
    while paging:
        page = await database.read(runs.listing, ALICE, paging)
        seen += [run.thread_id for run in page.rows]
        await database.write(start, f"new {len(seen)}")
        paging = page.next_cursor and Paging(page.next_cursor, 2)
    assert seen == list("edcba")
    with pytest.raises(InvalidRequest, match="cursor"):
        await database.read(runs.listing, ALICE, Paging("9" * 30))


async def test_a_commit_that_arrives_after_its_retry_undoes_nothing(postgres_url, tmp_path):
    url, delaying, delayed = sa.make_url(postgres_url), asyncio.Event(), []

    async def relay(reader, writer):
        with closing(writer):
            while data := await reader.read(1 << 16):
                if not writer.is_closing():
                    writer.write(data)

    async def connect(client, to_client):
        server, to_server = await asyncio.open_connection(url.host, url.port)
        answers = asyncio.create_task(relay(server, to_client))
        while data := await client.read(1 << 16):
            if delaying.is_set():  # The client loses the connection, and the server does not.
                delaying.clear()
                delayed.append((data, to_server, answers))
                return to_client.close()
            to_server.write(data)
        return to_server.close()

    async with await asyncio.start_server(connect, "127.0.0.1", 0) as proxy:
        near = url.set(port=proxy.sockets[0].getsockname()[1]).render_as_string(False)
        async with open_database(tmp_path, Settings(database_url=near)) as database:
            run = await database.write(start)
            await group_commit.commit(database, [batch(run, checkpoint="first")])
            delaying.set()
            await group_commit.commit(database, [batch(run, checkpoint="second")])
            await group_commit.commit(database, [batch(run, checkpoint="third")])

            ((data, to_server, answers),) = delayed
            assert b"second" in data
            to_server.write(data + TERMINATE)
            await asyncio.wait([answers])
            to_server.close()

            assert await database.read(log.checkpoint, run.key) == "third"


async def test_a_page_is_bounded_in_bytes_and_leaves_long_events_out(database):
    run = await database.write(start)
    sizes = [50_000] * 4 + [5_000_000, 10]
    stored = [log.Entry(n + 1, "CUSTOM", "x" * size) for n, size in enumerate(sizes)]
    await database.write(log.append, run.key, stored)

    first, second = [await database.read(log.page, run.key, seq, 500) for seq in (0, 3)]

    assert (first.entries, first.full) == (stored[:3], True)
    assert second.entries == [stored[3], log.LongEntry(5, "CUSTOM", 5_000_000), stored[5]]
    assert not second.full


async def test_deleting_a_thread_locks_its_runs_in_the_journals_order(
    opened, postgres, postgres_url
):
    def family(db):
        """By its thread and by its place in the table, the first run comes second."""
        top = threads.create(db, ALICE, "top", agent="a").key
        first = start(db, "delegate", parent=top)
        second = runs.claim(db, queue(db, top, "caller"), "first")
        runs.update(db, first.key, crashes=1)
        return top, first.key, second.key

    lock = "SELECT FROM runs WHERE key = %s FOR NO KEY UPDATE NOWAIT"
    waits = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = %s"
    async with opened(postgres_url) as database:
        top, first, second = await database.write(family)
        with psycopg.connect(postgres_url) as journal:
            journal.execute(lock, [first])
            deleting = asyncio.create_task(database.write(threads.delete, top))
            await asyncio.to_thread(wait_for, lambda: postgres.sql(waits, [journal.info.dbname]))

            assert journal.execute(lock, [second]).rowcount == 1
        assert len(await deleting) == 2
