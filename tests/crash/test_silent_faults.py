"""Replicas whose connections go silent, or whose event loop stands still."""

import psycopg
import pytest

from tests.support import Hold, call, wait_for, write_files
from tests.support.proxy import Proxy

LEASE = 2
GIVES_UP = "This replica gives up its runs, because"
BLOCKER = {
    "agents/blocker.md": "---\ntools: [block]\n---\nBlock.",
    "tools/block.py": '''
import time
from pathlib import Path

from perdure import tool

FLAG = Path(__file__).parents[1] / "blocking"


@tool
async def block() -> str:
    """Hold the event loop."""
    FLAG.touch()
    while FLAG.exists():
        time.sleep(0.02)
    return "woke"
''',
}


@pytest.fixture
def proxy(postgres_url):
    with Proxy(postgres_url) as proxy:
        yield proxy


def test_a_replica_whose_connections_all_go_silent_recovers_by_itself(
    proxy, bank, host, model, whole_log, caplog
):
    server = host(bank.folder, database_url=proxy.url, database_timeout_seconds=1)
    assert server.wait_for_run(server.submit()["runId"])["text"] == "OK"
    model.reply("Once", Hold())
    cancelled = server.open(runId="cancelled")
    cancelled.until("TEXT_MESSAGE_CONTENT")
    bank.hold("ann")
    model.reply(call("pay", to="ann"))
    paying = server.open(runId="paying")
    bank.wait("ann")

    proxy.silence()
    bank.release("ann")
    server.json("POST", "/api/runs/cancelled/cancel")

    assert cancelled.finish().outcome == "cancelled"
    assert paying.finish() == whole_log(server, "paying")
    assert (paying.events.results, bank.counts) == (["pay ann: done"], {"pay ann": 1})
    assert server.wait_for_run(server.submit()["runId"])["text"] == "OK"
    assert server.get("/readyz").is_success
    assert "A database connection was silent for 1 s" in caplog.text
    server.stop()


def test_a_replica_that_cannot_store_steps_gives_up_its_runs_and_its_streams_go_on(
    proxy, bank, serve, host, model, postgres_url, whole_log
):
    settings = {"lease_seconds": LEASE, "database_timeout_seconds": 1}
    stuck, hold = serve(bank.folder, database_url=proxy.url, **settings), Hold()
    other = host(bank.folder, database_url=postgres_url, **settings)
    model.reply("Once", hold, " unstorable")
    stream = stuck.open(runId="r")
    stream.until("TEXT_MESSAGE_CONTENT")

    proxy.silence_at(b"unstorable", delivered=False, every_time=True)
    hold.release()

    assert stream.finish() == whole_log(other, "r")
    assert stream.events.outcome == "success"
    assert len(stream.events.custom("perdure.takeover")) == 1
    assert f"{GIVES_UP} it cannot store their steps" in stuck.log
    assert stuck.get("/readyz").status_code == 503

    proxy.restore()
    wait_for(lambda: "rejoins" in stuck.log)
    assert stuck.wait_until_ready().generate()["text"] == "OK"
    proxy.deliver_late()
    assert other.events("r") == stream.events


def test_a_replica_that_waits_for_a_lock_is_not_ready_and_keeps_its_runs(
    bank, host, model, postgres_url, caplog
):
    server = host(bank.folder, database_url=postgres_url, database_timeout_seconds=0.5)
    hold = Hold()
    model.reply("Once", hold, " upon a time.")
    stream = server.open()
    stream.until("TEXT_MESSAGE_CONTENT")

    with psycopg.connect(postgres_url) as migration:
        migration.execute("LOCK TABLE run_events")
        hold.release()
        wait_for(lambda: server.get("/readyz").status_code == 503)

    assert stream.finish().text == "Once upon a time."
    assert server.get("/readyz").is_success
    assert GIVES_UP not in caplog.text


def test_a_blocked_replica_gives_up_its_runs_names_the_code_and_rejoins(
    bank, serve, host, model, postgres, postgres_url, whole_log
):
    write_files(bank.folder, BLOCKER)
    blocked = serve(bank.folder, database_url=postgres_url, lease_seconds=LEASE)
    assert blocked.wait_for_run(blocked.submit()["runId"])["text"] == "OK"
    other, hold = host(bank.folder, database_url=postgres_url, lease_seconds=LEASE), Hold()
    model.reply("Paying", hold, call("pay", to="stale"))
    bystander = blocked.open(runId="bystander")
    bystander.until("TEXT_MESSAGE_CONTENT")
    model.reply(call("block"))
    culprit = blocked.open(agent="blocker", runId="culprit")

    logs = {name: whole_log(other, name) for name in ("bystander", "culprit")}
    # Its queue runs in threads, and must take none of these.
    for _ in range(3):
        assert other.wait_for_run(other.submit()["runId"])["text"] == "OK"
    assert f"{GIVES_UP} its event loop is blocked" in blocked.log
    assert "in block\n" in blocked.log
    hold.release()
    (bank.folder / "blocking").unlink()

    assert (bystander.finish(), culprit.finish()) == (logs["bystander"], logs["culprit"])
    assert "unknown" in logs["culprit"].results[0]
    wait_for(lambda: len(postgres.sql("SELECT 1 FROM replicas", url=postgres_url)) == 2)
    assert blocked.generate()["text"] == "OK"
    assert not bank.counts


@pytest.mark.parametrize(("command", "lease"), [("serve", 1), ("dev", 600)])
def test_on_sqlite_a_blocked_loop_is_logged_and_loses_nothing(
    project, serve, model, command, lease
):
    server = serve(project(BLOCKER), command=command, lease_seconds=lease)
    model.reply(call("block"))
    stream = server.open(agent="blocker")

    wait_for(lambda: "in block\n" in server.log)
    (server.folder / "blocking").unlink()

    assert stream.finish().results == ["woke"]
