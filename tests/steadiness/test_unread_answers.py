"""A client that never reads a long JSON answer costs as little as one that never reads a stream."""

import json
import tracemalloc
from contextlib import ExitStack

import pytest

from perdure.web import long_answers
from tests.steadiness.test_slow_readers import (
    FILES,
    MB,
    connections_of,
    request,
    run_with_results,
    text_of,
)
from tests.support import wait_for


@pytest.mark.parametrize("path", ["/api/runs/r", "/api/threads/t/messages"])
def test_clients_that_never_read_an_answer_cost_little_or_are_dropped(project, host, model, path):
    server = host(project(FILES), ping_seconds=0.1)
    run_with_results(server, model, 100_000)  # 7 MB
    with ExitStack() as stack:
        tracemalloc.start()
        stack.callback(tracemalloc.stop)
        for _ in range(10):
            stack.enter_context(request(server, path))

        wait_for(lambda: tracemalloc.get_traced_memory()[0] < 10 * 2 * MB)


def test_past_a_budget_stalled_clients_are_cut_at_once_and_readers_are_served(
    project, host, model, monkeypatch
):
    monkeypatch.setattr(long_answers, "MOST_HELD_BYTES", 4 * MB)
    server = host(project(FILES), ping_seconds=600)
    run_with_results(server, model, 20_000)  # 1.4 MB
    kept_alive = len(connections_of(server))
    with ExitStack() as stack:
        stalled = [stack.enter_context(request(server, "/api/runs/r")) for _ in range(4)]
        with request(server, "/api/runs/r") as reader:
            assert json.load(reader)["toolCalls"][0]["result"] == text_of(20_000)

        wait_for(lambda: len(connections_of(server)) <= kept_alive + 2)
        with pytest.raises(ConnectionResetError):
            stalled[0].read()
