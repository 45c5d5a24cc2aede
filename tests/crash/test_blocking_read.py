"""A tool that blocks one replica's loop must not go on to block the next."""

from tests.support import call, wait_for

FILES = {
    "agents/assistant.md": "---\ntools: [block]\n---\nBlock.",
    "tools/block.py": '''
import os
import time
from pathlib import Path

from perdure import tool


@tool(effect="read")
async def block() -> str:
    """Hold the event loop."""
    (Path(__file__).parents[1] / f"blocking-{os.getpid()}").touch()
    time.sleep(120)
    return "woke"
''',
}


def test_a_read_that_blocked_one_replica_is_not_repeated_on_the_other(
    project, serve, model, postgres, postgres_url
):
    folder, settings = project(FILES), {"database_url": postgres_url, "lease_seconds": 2}
    replicas = [serve(folder, wait=False, **settings) for _ in range(2)]
    first, second = (replica.wait_until_ready() for replica in replicas)
    model.reply(call("block"))
    first.open(runId="culprit")

    def blocked():
        return len(list(folder.glob("blocking-*")))

    ended = "SELECT 1 FROM runs WHERE ended_at IS NOT NULL"
    wait_for(lambda: blocked() == 2 or postgres.sql(ended, url=postgres_url))

    assert blocked() == 1
    error = second.wait_for_run("culprit")["error"]
    assert (error["code"], "The tool block " in error["message"]) == ("run_blocked", True)
