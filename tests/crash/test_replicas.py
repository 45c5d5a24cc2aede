"""Replicas that freeze or are asked to stop, and a database that goes away."""

import httpx
import psycopg
import pytest

from tests.support import Hold, call, wait_for

LEASE = 3


def test_a_frozen_replica_is_replaced_and_wakes_to_do_nothing(
    bank, serve, host, model, agui_check, postgres, postgres_url, whole_log
):
    sleeper = serve(bank.folder, database_url=postgres_url, lease_seconds=LEASE)
    ((executor,),) = postgres.sql("SELECT id FROM replicas", url=postgres_url)
    other, hold = host(bank.folder, database_url=postgres_url, lease_seconds=LEASE), Hold()
    bank.hold("ann")
    model.reply(call("pay", to="ann"), call("reserve", to="bob"))
    stream = sleeper.open(runId="in-tool")
    bank.wait("ann")
    model.reply("Paying", hold, call("pay", to="stale"))
    chat = agui_check(sleeper).start("Pay", runId="in-model")
    chat.until("TEXT_MESSAGE_CONTENT")

    sleeper.freeze()
    # Frozen between preparing a statement and running it, a session holds its locks for ever.
    stuck = psycopg.connect(postgres_url, application_name=executor)
    stuck.execute("SELECT 1 FROM runs WHERE id = 'in-tool' FOR UPDATE")
    logs = {name: whole_log(other, name) for name in ("in-tool", "in-model")}
    stuck.close()
    hold.release()
    bank.release("ann")
    sleeper.thaw()

    assert stream.finish() == logs["in-tool"]
    chat.finish()
    assert chat.transcript == [("user", "Pay"), ("assistant", "OK")]
    assert sleeper.generate()["text"] == "OK"
    sleeper.terminate()
    assert {name: other.events(name) for name in logs} == logs
    assert (bank.counts, len(model.requests)) == ({"pay ann": 1, "reserve bob": 1}, 5)


def test_any_replica_streams_cancels_interrupts_and_resumes(bank, serve, host, model, postgres_url):
    owner = serve(bank.folder, database_url=postgres_url)
    other = host(bank.folder, database_url=postgres_url)
    model.reply("Once", Hold())
    stream = owner.open(runId="r", threadId="t")
    follower = other.follow("/api/runs/r/events")
    follower.until("TEXT_MESSAGE_CONTENT")

    other.json("POST", "/api/runs/r/cancel")

    assert follower.finish() == stream.finish()
    assert stream.events.types[-3:] == ["TEXT_MESSAGE_END", "STEP_FINISHED", "RUN_FINISHED"]
    assert stream.events.outcome == "cancelled"
    wait_for(lambda: model.aborted)

    model.reply("Twice", Hold()).reply(call("refund", to="bob"))
    stream = owner.open(threadId="t")
    stream.until("TEXT_MESSAGE_CONTENT")
    waiting = other.chat("Refund Bob", threadId="t")
    assert stream.finish().outcome == "cancelled"

    bank.hold("bob")
    owner.json("POST", f"/api/approvals/{waiting.interrupts[0]['id']}", {"approved": True})
    bank.wait("bob")
    posted = other.json("POST", "/api/threads/t/inbox", {"input": "And a receipt"})
    bank.release("bob")
    other.wait_for_run(posted["runId"])
    assert (model.last.roles[-2:], bank.counts) == (["tool", "user"], {"refund bob": 1})


def test_sigterm_lets_steps_finish_and_hands_the_rest_over(
    bank, serve, host, model, database_url, whole_log
):
    # With this lease, only a handover can move a run within the test's patience.
    settings = {"database_url": database_url, "lease_seconds": 150, "shutdown_grace_seconds": 4}
    leaver, short = serve(bank.folder, **settings), Hold()
    bank.hold("ann")
    model.reply(call("pay", to="ann"))
    in_tool = leaver.open(runId="in-tool", threadId="t")
    bank.wait("ann")
    leaver.submit("Next", runId="queued", threadId="t")
    streams = {}
    for name, hold in (("short", short), ("long", Hold())):
        model.reply("Once", hold, " upon a time.")
        streams[name] = leaver.open(runId=name)
        streams[name].until("TEXT_MESSAGE_CONTENT")

    def is_refusing():
        try:
            return leaver.get("/readyz").status_code == 503
        except httpx.TransportError:
            return True

    leaver.terminate(wait=False)
    wait_for(is_refusing)
    short.release()
    bank.release("ann")

    assert streams["short"].finish().text == "Once upon a time."
    for unfinished in (streams["long"], in_tool):
        with pytest.raises(httpx.TransportError):
            unfinished.finish()
    wait_for(lambda: leaver.process.poll() is not None)
    assert (len(model.requests), "Traceback" in leaver.log) == (3, False)
    successor = host(bank.folder, **settings)
    logs = {name: whole_log(successor, name) for name in ("in-tool", "long", "queued")}
    assert {events.outcome for events in logs.values()} == {"success"}
    assert (logs["in-tool"].results, bank.counts) == (["pay ann: done"], {"pay ann": 1})
    assert logs["long"].custom("perdure.takeover") == [{"step": 0, "crashes": 0}]


def test_a_database_outage_in_the_middle_of_a_takeover_delays_runs_and_loses_none(
    bank, serve, host, model, own_postgres, whole_log
):
    settings = {"database_url": own_postgres.create_database(), "lease_seconds": LEASE}
    victim, living = (serve(bank.folder, wait=False, **settings) for _ in range(2))
    other, hold = host(bank.folder, **settings), Hold()
    model.reply("Lost", Hold())
    victim.wait_until_ready().open(runId="orphan").until("TEXT_MESSAGE_CONTENT")
    model.reply("Once", hold, " upon a time.")
    story = other.open(runId="story")
    story.until("TEXT_MESSAGE_CONTENT")
    bank.hold("ann")
    model.reply(call("pay", to="ann"), call("pay", to="bob"))
    payments = living.wait_until_ready().open(runId="payments")
    bank.wait("ann")

    victim.kill()
    own_postgres.stop(crash=True)
    hold.release()
    bank.release("ann")
    for _ in range(15):  # Each probe waits 2 s for the database, which is thus away for 30 s.
        assert other.get("/readyz").status_code == 503
    assert bank.counts == {"pay ann": 1}  # No effect without a recorded intent.
    own_postgres.start()

    assert story.finish().text == "Once upon a time."
    assert payments.finish().results == ["pay ann: done", "pay bob: done"]
    assert whole_log(other, "orphan").outcome == "success"
    for name in ("story", "payments"):
        assert whole_log(other, name).custom("perdure.takeover") == []
    assert other.wait_for_run(living.submit()["runId"])["text"] == "OK"
    assert bank.counts == {"pay ann": 1, "pay bob": 1}


def test_a_takeover_that_the_queue_drops_is_offered_again_and_leaves_nothing_there(
    bank, host, model, postgres, postgres_url, monkeypatch
):
    monkeypatch.setattr("perdure.cluster.membership.FORGET_SECONDS", 0.2)
    server = host(bank.folder, database_url=postgres_url, lease_seconds=1)
    model.reply("Once", Hold())
    stream = server.open()
    stream.until("TEXT_MESSAGE_CONTENT")

    dropped = "UPDATE runs SET executor = NULL, enqueued = true, epoch = epoch + 1"
    postgres.sql(dropped, url=postgres_url)

    assert stream.finish().outcome == "success"
    workflows = "SELECT 1 FROM perdure_dbos.workflow_status"
    wait_for(lambda: not postgres.sql(workflows, url=postgres_url))


def test_a_replica_stays_alive_while_its_heartbeat_thread_is_held_up(
    bank, host, postgres, postgres_url, monkeypatch
):
    monkeypatch.setattr("perdure.cluster.heartbeat.Heartbeat._beat", lambda self: None)
    host(bank.folder, database_url=postgres_url, lease_seconds=1)

    joined = postgres.sql("SELECT seen_at FROM replicas", url=postgres_url)

    wait_for(lambda: postgres.sql("SELECT seen_at FROM replicas", url=postgres_url) != joined)
