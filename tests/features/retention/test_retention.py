"""What is deleted, by hand or by age, leaves nothing behind."""

import asyncio
import gc

import pytest
import sqlalchemy as sa

from perdure import assembly, process
from perdure.cluster import membership as cluster
from perdure.core.errors import Conflict
from perdure.core.host import Host
from perdure.core.identity import LOCAL_USER
from perdure.core.messages import Message
from perdure.core.settings import Settings
from perdure.features.retention import store as retention
from perdure.run.submission import Submission
from perdure.store import threads
from perdure.store.schema import all_tables, open_database
from perdure.web.gateway import Gateway
from tests.support import Hold, bank, call, wait_for

DAY = 24 * 3600 * 1000
FILES = {
    "agents/assistant.md": "---\ndelegates: [clerk]\ntools: [write_file, ask_user]\n"
    "permissions: {mode: yolo}\n---\nLead.",
    "agents/clerk.md": "---\ndescription: Counts.\n---\nCount.",
}
WRITE = call("write_file", path="notes.txt", content="hi")
ASK = call("ask_user", question="Which?")


@pytest.fixture
def sql(database_url):
    engines = {}

    def run(statement, suffix=""):
        if suffix not in engines:
            url = database_url.replace("postgresql:", "postgresql+psycopg:") + suffix
            engines[suffix] = sa.create_engine(url, poolclass=sa.NullPool)
        with engines[suffix].begin() as db:
            done = db.exec_driver_sql(statement)
            return done.scalars().all() if done.returns_rows else None

    return run


def tables():
    """All but those of a release, a replica, a connection, a place in the queue, or the bill."""
    every = all_tables().tables
    no_threads = {"compatibility", "replica_agents", "last_commits", "head_starts"}
    no_threads |= {"file_versions", "ledger"}
    return {name: every[name] for name in every.keys() - no_threads}


def occupied(sql):
    return {name for name in tables() if sql(f'SELECT 1 FROM "{name}" LIMIT 1')}


def thread_ids(server):
    return {thread["id"] for thread in server.json("GET", "/api/threads")["items"]}


def age(sql, days):
    for table, column in (("runs", "ended_at"), ("threads", "updated_at")):
        sql(f"UPDATE {table} SET {column} = {column} - {days * DAY}")
    sql(f"UPDATE audit_log SET created_at = created_at - {days * DAY}")


def test_a_deleted_thread_leaves_no_row_workflow_or_folder(
    project, host, model, database_url, sql, tmp_path, monkeypatch
):
    monkeypatch.setattr(cluster, "FORGET_SECONDS", 0.2)
    spaces, hold = tmp_path / "spaces", Hold()
    server = host(project(FILES), users=True, database_url=database_url, workspace_dir=spaces)
    model.reply(WRITE, call("agent_clerk", input="Count")).reply("Three").reply(ASK)
    asked = server.chat(threadId="t")
    server.resume(asked, {"answer": "The first."})
    server.json("PUT", "/api/threads/t/access/bob", {"level": "view"})
    model.reply(call("agent_clerk", input="Again")).reply("Fo", hold, "ur")
    server.submit(threadId="t")
    hold.wait()
    server.submit(threadId="t")

    def workflows():
        if database_url.startswith("sqlite"):
            return sql("SELECT status FROM workflow_status", ".queue")
        return sql("SELECT status FROM perdure_dbos.workflow_status")

    theirs = {"threads", "thread_grants", "messages", "runs", "run_events", "interrupts"}
    assert occupied(sql) >= theirs | {"checkpoints", "prompts"}
    assert workflows() and list(spaces.iterdir())

    server.json("DELETE", "/api/threads/t")
    wait_for(lambda: model.aborted and not workflows())
    assert occupied(sql) == {"replicas", "audit_log"}
    assert list(spaces.iterdir()) == []


@pytest.fixture
async def runtime(project):
    loaded = process.load(project())
    async with (
        open_database(loaded.project.root, loaded.settings) as database,
        assembly.build(loaded, database, Host()).running(durable=False) as runtime,
    ):
        yield runtime


async def test_each_of_200_turns_stores_the_same_and_all_of_it_goes(runtime):
    history = []

    def stored(db):
        rows = (row for table in tables().values() for row in db.execute(table.select()))
        return sum(len(str(value)) for row in rows for value in row)

    async def hundred_turns():
        before = await runtime.database.read(stored)
        for _ in range(100):  # The whole history is sent each time, as AG-UI's clients do.
            history.append(Message("user", "And then?"))
            run = await runtime.submit(Submission("assistant", LOCAL_USER, history, "t"))
            [said] = (await runtime.parts.get(Gateway).local_result(run))["messages"]
            history.append(Message("assistant", said["content"], said["id"]))
        return await runtime.database.read(stored) - before

    first, second = await hundred_turns(), await hundred_turns()
    assert second == pytest.approx(first, rel=0.03)

    thread = await runtime.database.read(threads.get, LOCAL_USER, "t", "own")
    assert thread.size == 400
    await runtime.database.write(threads.delete, thread.key)
    assert await runtime.database.read(stored) == 0


def test_old_events_go_first_and_idle_threads_later(
    project, host, model, database_url, sql, tmp_path, monkeypatch
):
    for name in ("RUNS_PER_BATCH", "THREADS_PER_BATCH", "ENTRIES_PER_BATCH"):
        monkeypatch.setattr(retention, name, 2)
    spaces = tmp_path / "spaces"
    server = host(project(FILES), users=True, database_url=database_url, workspace_dir=spaces)
    model.reply(WRITE, call("agent_clerk", input="Count")).reply("Three").reply("It is three.")
    for name in ("a", "b", "c"):
        server.chat(threadId=name, runId=name)
    model.reply(ASK)
    asked = server.chat(threadId="asking")
    age(sql, 8)
    fresh = server.chat(threadId="c")
    server.stop()

    server.start(retention={"events_days": 7, "threads_days": 30, "audit_days": 30})
    wait_for(lambda: len(sql("SELECT DISTINCT run_key FROM run_events")) == 1)
    assert server.events(fresh.run_id) == fresh
    again = {"threadId": "a", "runId": "a", "messages": []}
    for response in (
        server.get("/api/runs/a/events"),
        server.post("/api/agents/assistant/ag-ui", json=again),
    ):
        assert (response.status_code, response.json()["code"]) == (410, "events_expired")
    assert server.json("GET", "/api/runs/a")["text"] == "It is three."
    assert server.generate(threadId="a", runId="a")["text"] == "It is three."
    [page] = server.follow("/api/threads/a/events").finish().of("MESSAGES_SNAPSHOT")
    assert page["messages"][-1]["content"] == "It is three."
    assert thread_ids(server) == {"a", "b", "c", "asking"}
    assert list(spaces.iterdir()) and len(sql("SELECT 1 FROM audit_log")) >= 5

    age(sql, 31)
    server.chat(threadId="new", runId="new")
    server.stop()
    server.start()
    wait_for(lambda: thread_ids(server) == {"asking", "new"} and not list(spaces.iterdir()))
    wait_for(lambda: sql("SELECT target FROM audit_log") == ["new"])
    assert len(sql("SELECT 1 FROM threads")) == 2  # The delegate's went with its caller's.
    assert server.resume(asked, {"answer": "The first."}).outcome == "success"


def test_a_thread_stays_until_its_unknown_outcome_is_settled(project, host, model, database_url):
    moment = 0.5 / 24 / 3600
    payments = bank.Bank(project(bank.FILES | {"agents/assistant.md": bank.agent()}))
    server = host(payments.folder, database_url=database_url, retention={"threads_days": moment})
    payments.hold("ann")
    model.reply(call("pay", to="ann"))
    stream = server.open(threadId="doubtful", runId="paying")
    payments.wait("ann")
    server.json("POST", "/api/runs/paying/cancel")
    stream.finish()
    payments.release("ann")

    server.generate(threadId="later")
    wait_for(lambda: "later" not in thread_ids(server))

    assert thread_ids(server) == {"doubtful"}
    [doubt] = server.json("GET", "/api/unknown-outcomes")["items"]
    server.json("POST", f"/api/unknown-outcomes/{doubt['id']}", {"happened": True})
    wait_for(lambda: not thread_ids(server))


def test_a_run_in_flight_outlasts_any_retention(project, host, model):
    moment = 0.5 / 24 / 3600
    server = host(project(), retention={"events_days": moment, "threads_days": moment})
    hold = Hold()
    model.reply("One ", hold, "two")
    live = server.open(threadId="live", runId="live")
    hold.wait()
    server.generate(threadId="done")
    wait_for(lambda: thread_ids(server) == {"live"})
    with server.follow("/api/runs/live/events") as replay:
        assert replay.until("TEXT_MESSAGE_CONTENT")["delta"] == "One "
    hold.release()
    assert live.finish().text == "One two"
    wait_for(lambda: not thread_ids(server))


async def test_a_write_that_loses_to_a_deletion_is_a_conflict(postgres_url, tmp_path, caplog):
    def delegate(db):
        return threads.create(db, LOCAL_USER, "child", agent="a", parent=404)

    async with open_database(tmp_path, Settings(database_url=postgres_url)) as database:
        with pytest.raises(Conflict, match="just been deleted"):
            await database.write(delegate)
        before = asyncio.all_tasks()
        abandoned = asyncio.create_task(database.write(delegate))
        await asyncio.sleep(0)
        abandoned.cancel()
        await asyncio.wait(asyncio.all_tasks() - before)
    del abandoned
    gc.collect()
    assert "never retrieved" not in caplog.text
