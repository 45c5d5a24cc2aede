"""Connections that go silent while TCP still acknowledges, and statements that are only slow."""

import asyncio
import time
import uuid
from contextlib import closing

import psycopg
import pytest
import sqlalchemy as sa

from perdure.access import keys
from perdure.core.errors import ConfigError, Unavailable
from perdure.core.identity import User
from perdure.store import group_commit, last_commits, log, replicas
from tests.store.test_log import batch, start
from tests.support import TIMEOUT
from tests.support.proxy import Proxy

pytestmark = pytest.mark.empty_database
ALICE = User("alice")
DEADLINE = 0.5
DROPPED = "was silent for"


@pytest.fixture
def proxy(postgres_url):
    with Proxy(postgres_url) as proxy:
        yield proxy


@pytest.fixture
async def database(opened, proxy):
    # With this lease, Postgres does not end an idle transaction by itself.
    async with opened(proxy.url, database_timeout_seconds=DEADLINE, lease_seconds=600) as database:
        yield database


async def until(condition):
    async with asyncio.timeout(TIMEOUT):
        while not condition():
            await asyncio.sleep(0.01)


def sleep(db, seconds):
    return db.scalar(sa.text(f"SELECT pg_backend_pid() FROM pg_sleep({seconds})"))


@pytest.mark.parametrize("hang_up", [False, True])
@pytest.mark.parametrize("delivered", [False, True])
async def test_a_commit_in_doubt_happens_once_and_its_caller_hears_the_truth(
    database, proxy, caplog, delivered, hang_up
):
    await database.write(keys.create, User("bob"))  # It must not be taken for the next.
    proxy.silence_at(b"COMMIT", delivered=delivered, hang_up=hang_up)

    key = await database.write(keys.create, ALICE)
    proxy.deliver_late()

    assert await database.read(keys.holder, key) == ALICE
    assert len(await database.read(keys.listing)) == 2
    assert "The answer to a commit was lost." in caplog.text
    assert hang_up or ("It had been stored" in caplog.text) is delivered


async def test_a_commit_in_doubt_is_settled_across_a_crash_of_postgres(opened, own_postgres):
    with Proxy(own_postgres.create_database()) as proxy:
        async with opened(proxy.url, database_timeout_seconds=DEADLINE) as database:
            proxy.silence_at(b"COMMIT", delivered=False)
            writing = asyncio.create_task(database.write(keys.create, ALICE))
            await until(proxy.sprung.is_set)
            own_postgres.stop(crash=True)
            own_postgres.start()
            own_postgres.sql("CREATE TABLE takes_the_lost_transactions_id ()")
            assert await database.read(keys.holder, await writing) == ALICE


async def test_a_commit_that_cannot_be_settled_is_said_to_be_unknown(database, proxy, monkeypatch):
    monkeypatch.setattr("perdure.store.database.PATIENCE_SECONDS", DEADLINE)
    proxy.silence_at(b"COMMIT", delivered=True)
    proxy.black_hole(lambda link: False)
    with pytest.raises(Unavailable, match="may or may not have been stored"):
        await database.write(keys.create, ALICE)


@pytest.mark.parametrize("delivered", [False, True])
async def test_the_journals_silent_commit_is_stored_once_and_undoes_nothing(
    database, proxy, delivered
):
    run = await database.write(start)
    await group_commit.commit(database, [batch(run, 1, checkpoint="first")])
    proxy.silence_at(b"second", delivered=delivered)

    assert run.key in await group_commit.commit(database, [batch(run, 2, checkpoint="second")])
    await group_commit.commit(database, [batch(run, 3, checkpoint="third")])
    proxy.deliver_late()

    assert proxy.sprung.is_set()
    assert await database.read(log.checkpoint, run.key) == "third"
    assert [entry.seq for entry in await database.read(log.entries, run.key)] == [1, 2, 3]


async def test_a_silent_pool_costs_one_deadline_and_leaves_no_session(
    database, proxy, postgres, caplog
):
    pids = await asyncio.gather(*(database.read(sleep, 0.2) for _ in range(5)))
    caplog.clear()
    proxy.silence()

    await database.read(keys.listing)
    await asyncio.gather(*(database.write(keys.create, ALICE) for _ in range(5)))

    assert caplog.text.count(DROPPED) == 1
    await until(
        lambda: not postgres.sql("SELECT 1 FROM pg_stat_activity WHERE pid = ANY(%s)", [pids])
    )


async def test_slow_statements_and_long_transactions_are_waited_for(database, caplog):
    attempts = []

    def slow(db):
        attempts.append(sleep(db, 2.5 * DEADLINE))
        for _ in range(5):
            sleep(db, DEADLINE / 4)
        time.sleep(1.5 * DEADLINE)  # The answer to the next is late only because of this loop.
        return keys.create(db, ALICE)

    assert await database.read(keys.holder, await database.write(slow)) == ALICE
    assert (len(attempts), "still working" in caplog.text) == (1, True)


async def test_a_statement_that_takes_longer_than_the_deadline_to_send_gets_through(
    database, proxy
):
    proxy.seconds_per_piece, size = 0.03, 25 << 16
    length = sa.select(sa.func.length("x" * size))
    assert await database.read(lambda db: db.scalar(length)) == size


async def test_a_silent_listener_ends(database, proxy):
    listening = asyncio.create_task(database.listen("news", print))
    await until(lambda: proxy.silence(lambda link: b"SELECT 1\0" in link.sent))
    await asyncio.wait([listening], timeout=TIMEOUT)
    assert listening.done()
    assert "closed" in str(listening.exception())


async def test_nothing_waits_for_a_black_hole_at_the_start_or_the_end(opened, proxy):
    async with asyncio.timeout(TIMEOUT):
        async with opened(proxy.url, database_timeout_seconds=DEADLINE):
            proxy.black_hole()
        with pytest.raises(ConfigError, match=r"no answer within 0\.5 s"):
            async with opened(proxy.url, database_timeout_seconds=DEADLINE):
                pass


async def test_a_threads_connection_has_the_same_deadline(database, proxy, postgres):
    engine = database.blocking_engine(pool_size=1)
    with engine.connect() as db:
        pid = sleep(db, 2.5 * DEADLINE)
        proxy.silence()
        with pytest.raises(sa.exc.OperationalError, match="no answer") as failure:
            sleep(db, 0)
    assert failure.value.connection_invalidated  # By which the queue knows to try again.
    await until(lambda: not postgres.sql("SELECT 1 FROM pg_stat_activity WHERE pid = %s", [pid]))

    with engine.connect() as db:
        idle = sleep(db, 0)
    proxy.silence()
    with engine.connect() as db:
        assert sleep(db, 0) != idle
    engine.dispose()


@pytest.mark.parametrize("option", ["search_path=app", "options=-c%20search_path%3Dapp"])
async def test_a_threads_connection_reads_the_url_alike(opened, postgres, postgres_url, option):
    postgres.sql("CREATE SCHEMA app", url=postgres_url)
    async with opened(f"{postgres_url}?{option}&connect_timeout=30") as database:
        key = await database.write(keys.create, ALICE)
        engine = database.blocking_engine(pool_size=1)
        for _ in range(2):  # A rollback must not undo the setting.
            with engine.connect() as db:
                assert (db.scalar(sa.func.current_schema()), keys.holder(db, key)) == ("app", ALICE)
        engine.dispose()


async def test_a_patient_threads_connection_outlasts_an_outage(opened, own_postgres):
    async with opened(own_postgres.create_database()) as database:
        refusals = []
        engine = database.blocking_engine(1, patient=lambda: refusals.append(1) or True)
        own_postgres.stop()
        connecting = asyncio.create_task(asyncio.to_thread(engine.connect))
        await until(lambda: refusals)
        own_postgres.start()
        with await connecting as db:
            assert db.scalar(sa.select(1)) == 1
        engine.dispose()


async def test_a_dead_replicas_transactions_are_ended_under_a_role_that_the_url_takes_on(
    opened, postgres, postgres_url
):
    role = f"role_{uuid.uuid4().hex[:8]}"
    postgres.sql(f"CREATE ROLE {role}; GRANT ALL ON SCHEMA public TO {role}", url=postgres_url)
    async with opened(f"{postgres_url}?role={role}") as database:
        with closing(psycopg.connect(postgres_url, application_name="dead")) as frozen:
            frozen.execute("LOCK TABLE threads")
            await database.write(replicas.end_transactions, ["dead"])
            await database.write(start)
            with pytest.raises(psycopg.OperationalError):
                frozen.execute("SELECT 1")
        assert await database.read(lambda db: db.scalar(sa.text("SELECT current_user"))) == role


async def test_a_wait_for_a_lock_ends_too_and_so_does_an_endless_statement(
    opened, postgres_url, monkeypatch
):
    async with opened(postgres_url):
        monkeypatch.setattr("perdure.store.database.PATIENCE_SECONDS", 1)
    async with opened(postgres_url) as database:
        with psycopg.connect(postgres_url) as other:
            other.execute("LOCK TABLE threads")
            with pytest.raises(Unavailable, match="too slow"):
                await database.write(start)
        with pytest.raises(Unavailable, match="too slow"):
            await database.read(sleep, 600)
        assert await database.write(start)


async def test_the_journal_commits_while_queries_hold_the_whole_pool(opened, postgres_url):
    async with opened(postgres_url, database_pool_size=1) as database:
        run, reading = await database.write(start), asyncio.Event()

        def wait_for_the_lock(db):
            reading.set()
            db.execute(sa.text("SELECT pg_advisory_xact_lock(1)"))

        with psycopg.connect(postgres_url) as other:
            other.execute("SELECT pg_advisory_xact_lock(1)")
            reader = asyncio.create_task(database.read(wait_for_the_lock))
            await reading.wait()
            async with asyncio.timeout(TIMEOUT):
                assert run.key in await group_commit.commit(database, [batch(run, 1)])
            assert not reader.done()
        await reader


async def test_only_old_commits_are_forgotten(database):
    table = last_commits.last_commits
    old = table.insert().values(session="old", number=1, written_at=0)
    await database.write(lambda db: db.execute(old))
    before = await database.read(lambda db: set(db.scalars(sa.select(table.c.session))))
    await database.write(last_commits.remove_old)
    assert await database.read(lambda db: set(db.scalars(sa.select(table.c.session)))) == (
        before - {"old"}
    )
