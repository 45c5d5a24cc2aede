"""A stream costs little however its client reads, and followers are limited in number."""

import http.client
import json
import os
import socket
import time
import tracemalloc
from contextlib import ExitStack, closing

import psutil
import pytest

from tests.support import TIMEOUT, Hold, call, wait_for

MB = 10**6
LINE = 'Ünï "cödé" \\ 日本 🙂 and some plain words to fill it up\n'
TOOL = f'''
from perdure import tool

@tool(effect="read")
def dump(lines: int) -> str:
    """Give a long text."""
    return "".join(f"{{n}} " + {LINE!r} for n in range(lines))
'''
FILES = {"agents/assistant.md": "---\ntools: [dump]\n---\n", "tools/dump.py": TOOL}
STREAMS = ["/api/runs/r/events", "/api/threads/t/events"]


def text_of(lines):
    return "".join(f"{n} {LINE}" for n in range(lines))


def run_with_results(server, model, *lines):
    model.reply(*(call("dump", lines=n) for n in lines)).reply("Done.")
    return server.chat(runId="r", threadId="t")


def request(server, path):
    """A response that nobody reads yet, behind a small window."""
    with socket.socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 64 << 10)
        connection.settimeout(TIMEOUT)
        connection.connect(("127.0.0.1", server.port))
        connection.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        response = http.client.HTTPResponse(connection)
    response.begin()
    assert response.status == 200
    return closing(response)


def events_in(sent):
    frames = [frame for frame in sent.decode().split("\n\n") if frame not in ("", ": ping")]
    return [json.loads(frame.partition("data: ")[2]) for frame in frames]


def connections_of(server):
    held = psutil.Process(os.getpid()).net_connections("tcp")
    return [c for c in held if c.laddr.port == server.port and c.raddr]


def test_long_events_and_long_threads_arrive_whole(project, host, model, database_url):
    server = host(project(FILES), database_url=database_url)
    sizes = [1, 900, 900, 900, 1200, 20_000, 1, 4000, 900]  # Around a page, and over a piece.

    live = run_with_results(server, model, *sizes)

    assert live.results == [text_of(n) for n in sizes]
    replayed = server.events("r")
    assert (replayed, replayed.ids) == (live, [str(n + 1) for n in range(len(live))])
    [snapshot] = server.follow("/api/threads/t/events").finish().of("MESSAGES_SNAPSHOT")
    listed = server.json("GET", "/api/threads/t/messages")["items"]
    for field in ("id", "role", "content", "toolCalls"):
        assert [m.get(field) for m in snapshot["messages"]] == [m.get(field) for m in listed]
    assert [m["content"] for m in snapshot["messages"] if m["role"] == "tool"] == live.results


def test_clients_that_never_read_cost_little(project, host, model, database_url):
    server = host(project(FILES), database_url=database_url)
    run_with_results(server, model, 70_000)  # 5 MB
    with ExitStack() as stack:
        tracemalloc.start()
        stack.callback(tracemalloc.stop)
        for response in [stack.enter_context(request(server, path)) for path in STREAMS * 4]:
            response.read(100_000)  # Into the long event.

        wait_for(lambda: tracemalloc.get_traced_memory()[0] < 8 * MB)


def test_a_client_that_stops_reading_is_cut_and_its_connection_freed(project, host, model):
    server = host(project(FILES), ping_seconds=0.1, max_followers=2)
    live = run_with_results(server, model, 30_000)

    with request(server, STREAMS[0]) as one, request(server, STREAMS[1]) as other:
        wait_for(lambda: not connections_of(server))

        for response in (one, other):
            with pytest.raises(ConnectionResetError):
                response.read()
    assert server.events("r") == live


def test_a_slow_reader_gets_everything(project, host, model):
    server = host(project(FILES), ping_seconds=0.25)
    live = run_with_results(server, model, 30_000)

    with request(server, STREAMS[0]) as response:
        sent = b""
        while more := response.read(32 << 10):  # Twice as long in all as it may pause for.
            sent += more
            time.sleep(0.03)

    assert events_in(sent) == live


@pytest.mark.parametrize("path", STREAMS)
def test_an_event_that_is_deleted_as_it_is_sent_is_cut(project, host, model, path):
    server = host(project(FILES))
    run_with_results(server, model, 30_000)
    with request(server, path) as response:
        response.read(100_000)

        server.json("DELETE", "/api/threads/t")

        with pytest.raises(http.client.IncompleteRead):
            response.read()


def test_followers_are_limited_but_a_new_runs_own_stream_is_not(project, host, model):
    server = host(project(), max_followers=2)
    model.reply("Once", hold := Hold())
    first = server.open(runId="r", threadId="t")
    hold.wait()
    followers = [server.follow(path) for path in STREAMS]

    again = {"runId": "r", "threadId": "t", "messages": []}
    for refused in (
        *(server.get(path) for path in STREAMS),
        server.post("/api/agents/assistant/ag-ui", json=again),
    ):
        assert (refused.status_code, refused.json()["code"]) == (503, "overloaded")
        assert "max_followers" in refused.json()["detail"]
    assert server.chat().text == "OK"

    followers.pop().close()

    def is_admitted():
        with server.stream("GET", STREAMS[0]) as response:
            return response.is_success

    wait_for(is_admitted)
    hold.release()
    assert first.finish() == followers[0].finish()


def test_one_person_cannot_take_every_place(project, host, model):
    alice = host(project(), users=True, max_followers=4)
    namesake = alice.as_user("alice@globex")
    theirs = namesake.chat(runId="r")
    model.reply("Once", hold := Hold())
    alice.submit(runId="r")
    followers = [alice.follow(STREAMS[0]) for _ in range(2)]

    refused = alice.get(STREAMS[0])

    assert (refused.status_code, refused.json()["code"]) == (429, "rate_limited")
    assert namesake.events("r") == theirs
    hold.release()
    assert [follower.finish().text for follower in followers] == ["Once", "Once"]
