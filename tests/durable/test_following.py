"""A thread's stream that stays open across runs."""

import httpx
import pytest
import sqlalchemy as sa

from perdure.cluster import watching
from tests.durable.desk import REFUND, answer, history, send, the_question
from tests.support import Hold, HttpError
from tests.support.client import Events

FOLLOW = "/api/threads/t/events?follow=true"
CLOSE = "@tool(approval=True)\ndef close(): return 'closed'\n"


@pytest.fixture(autouse=True)
def _quick_rounds(monkeypatch):
    monkeypatch.setattr(watching, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(watching, "LONGEST_PAUSE_SECONDS", 0.05)


def next_run(stream):
    before = len(stream.events)
    stream.until(lambda event: event["type"] in ("RUN_FINISHED", "RUN_ERROR"))
    return Events(stream.events[before:])


def awaited(events):
    (listed,) = events.custom("perdure.waits")
    return [each["kind"] for wait in listed["items"] for each in wait["waitsFor"]]


def said(events):
    (snapshot, *_) = events.of("MESSAGES_SNAPSHOT")
    return [m["content"] for m in snapshot["messages"] if m["role"] == "user"]


def test_a_page_sees_a_decision_and_a_late_result_from_another_replica(
    desk, host, serve, postgres_url, monkeypatch
):
    monkeypatch.setattr(watching, "POLL_SECONDS", 3600)  # So that only notices can wake it.
    other = serve(desk.folder, database_url=postgres_url, lease_seconds=2)
    here = host(desk.folder, database_url=postgres_url, lease_seconds=2)
    other.chat("refund 1 500", threadId="t")
    page = here.follow(FOLLOW)
    assert awaited(next_run(page)) == ["approval"]

    answer(other, the_question(other), approved=True)
    assert awaited(next_run(page)) == ["signal"]
    other.chat("Hi", threadId="t")
    chatted = next_run(page)
    send(other)

    late = next_run(page)
    assert (said(chatted), chatted.text) == (["refund 1 500", "Hi"], "Hello.")
    assert late.results == ["settled 500; approved by local"] and "settled 500" in late.text
    assert awaited(late) == []


def test_the_official_client_still_knows_of_an_approval_after_a_late_result(
    desk, host, model, agui_check
):
    server = host(desk.deploy(REFUND + CLOSE))
    server.chat("refund 1 50", threadId="t")
    page = agui_check(server, thread_id="t").follow()
    page.until("RUN_FINISHED")
    model.reply(HttpError(401))
    server.chat("Fail", threadId="t")
    page.until("RUN_ERROR")
    asked = server.chat("close", threadId="t").interrupts
    page.until("RUN_FINISHED")

    send(server)

    assert "settled 50" in page.until("TOOL_CALL_RESULT")["content"]
    assert page.until("RUN_FINISHED")["outcome"]["type"] == "success"
    assert page.until("RUN_FINISHED")["outcome"]["interrupts"] == asked
    stored = {message["id"] for message in history(server)}
    server.json("DELETE", "/api/threads/t")
    assert page.finish(error=True)[-1]["code"] == "thread_not_found"
    assert page.interrupts == asked
    assert {message["id"] for message in page.messages} == stored


def test_a_page_hears_of_what_is_withdrawn_without_a_run(desk, host, database_url):
    server = host(desk.deploy(REFUND + CLOSE), database_url=database_url)
    waiting, asking = server.chat("refund 1 50", threadId="t"), server.chat("close", threadId="t")
    page = server.follow(FOLLOW)
    first = next_run(page)
    assert (first.outcome, awaited(first)) == ("interrupt", ["signal"])

    server.json("POST", f"/api/runs/{asking.run_id}/cancel")
    withdrawn = next_run(page)
    page.close()
    server.json("POST", f"/api/runs/{waiting.run_id}/cancel")

    assert (withdrawn.outcome, awaited(withdrawn)) == ("success", ["signal"])
    assert awaited(next_run(server.follow(FOLLOW, after=withdrawn.ids[-1]))) == []


def test_it_goes_on_from_any_id_in_the_order_in_which_runs_had_the_thread(
    project, host, model, database_url
):
    server = host(
        project({"agents/assistant.md": "---\non-busy: queue\n---"}), database_url=database_url
    )
    server.chat("One", threadId="t")
    page = server.follow(FOLLOW)
    next_run(page)
    model.reply("Slow", hold := Hold())
    server.open("Two", threadId="t", runId="two")
    hold.wait()
    server.submit("Four", threadId="t", runId="four")
    server.submit("Never", threadId="t", runId="never")
    server.open("Three", threadId="t", runId="three")
    server.json("POST", "/api/runs/never/cancel")
    hold.release()
    assert [next_run(page).run_id for _ in range(3)] == ["two", "three", "four"]
    server.chat("Five", threadId="t", runId="five")
    next_run(page)
    whole = [event for event in page.events if event.id]
    ids = [*dict.fromkeys(event.id for event in whole)]

    for at in range(1, len(ids) - 1):
        with server.follow(f"{FOLLOW}&after={ids[at]}") as again:
            again.until(lambda event: event.id == ids[-1])
        assert [*dict.fromkeys(filter(None, again.events.ids))] == ids[at + 1 :]
    cut_in_summary = server.follow(FOLLOW, after=ids[0])
    assert "RUN_STARTED" not in next_run(cut_in_summary).types
    assert next_run(cut_in_summary).run_id == "two"
    for path in (f"{FOLLOW}&after=7", f"/api/threads/t/events?after={ids[1]}"):
        assert server.get(path).status_code == 422


def test_an_id_from_another_thread_shows_nothing_of_it(project, host, model):
    alice = host(project(), users=True)
    bob = alice.as_user("bob@globex")
    model.reply("A secret", Hold())
    alice.open("Private", threadId="t").until("TEXT_MESSAGE_CONTENT")
    hers = alice.follow(FOLLOW).until("RUN_STARTED").id
    bob.chat("Mine", threadId="t")

    shown = next_run(bob.follow(FOLLOW, after=hers))

    assert (said(shown), shown.text) == (["Mine"], "")


def test_runs_whose_events_have_expired_are_summed_up(project, host, tmp_path):
    server = host(project(), database_url=(url := f"sqlite:///{tmp_path}/perdure.db"))
    server.chat("One", threadId="t")
    page = server.follow(FOLLOW)
    next_run(page)
    server.chat("Two", threadId="t")
    within = next_run(page).ids[0]
    server.chat("Three", threadId="t")
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as db:
        db.execute(sa.text("DELETE FROM run_events"))

    again = server.follow(FOLLOW, after=within)

    assert next_run(again)[-1]["code"] == "events_expired"
    assert said(next_run(again)) == ["One", "Two", "Three"]


def test_it_ends_with_access_and_is_cut_when_the_server_stops(desk, host):
    alice = host(desk.folder, users=True)
    alice.chat("Hi", threadId="t")
    pages = {"alice": alice.follow(FOLLOW)}
    for name in ("bob", "cat"):
        alice.json("PUT", f"/api/threads/t/access/{name}", {"level": "view"})
        pages[name] = alice.as_user(f"{name}@acme").follow(FOLLOW)
    for page in pages.values():
        next_run(page)

    alice.json("DELETE", "/api/threads/t/access/bob")
    alice.as_user("root@acme!").json("PUT", "/api/users/cat/suspension")

    assert pages["bob"].finish()[-1]["code"] == "thread_not_found"
    assert pages["cat"].finish()[-1]["code"] == "user_suspended"
    alice.stop()
    with pytest.raises(httpx.TransportError):
        pages["alice"].finish()


def test_idle_followers_share_one_query(desk, host):
    server, statements = host(desk.folder), []
    for thread in "abc":
        server.chat("refund 1 50", threadId=thread)
    pages = [server.follow(f"/api/threads/{thread}/events?follow=true") for thread in "abcabc"]
    for page in pages:
        next_run(page)

    def note(connection, cursor, statement, parameters, *rest):
        if "threads" in statement:
            statements.append(parameters)

    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    try:
        server.wait_for(lambda: len(statements) > 6)
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", note)

    assert {parameters[-1] for parameters in statements[1:]} == {"[1, 2, 3]"}


def test_a_summary_never_says_that_a_queued_run_has_finished(project, host, model):
    server = host(project(), background_concurrency=1)
    model.reply(hold := Hold(), "First.")
    server.submit()
    hold.wait()
    queued = server.submit(threadId="t")["runId"]
    page = server.follow(FOLLOW)

    assert next_run(page).run_id != queued
    hold.release()
    assert next_run(page).run_id == queued
