"""Kills, handovers and races between replicas repeat no action and lose no wait."""

import sys
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.durable import freezing
from tests.durable.desk import answer, history, send, told, waiting_for, waits
from tests.support import wait_for

COMMITS = 26  # More than a refund makes.


def test_a_kill_at_every_commit_of_the_refund(desk, serve, database_url):
    settings = {"database_url": database_url, "lease_seconds": 2, "background_concurrency": 100}
    first = serve(desk.folder, program=sys.executable, command=freezing.__file__, **settings)
    names = [f"{side}-{n}" for n in range(1, COMMITS + 1) for side in ("before", "after")]
    threads, finished = dict(enumerate(names)), set()

    def play_the_people(server):
        """Returns the threads whose refund is not finished."""
        for asked in server.json("GET", "/api/approvals")["items"]:
            name = f"{asked['metadata'].get('action')}{asked['metadata']['arguments']['order']}"
            if asked["reason"] == "tool_call":
                answer(server, asked, approved=True)
            elif desk.counts[name]:
                answer(server, asked, answer="happened", result=f"{name}-ref")
            else:
                answer(server, asked, answer="again")
        for wait in waits(server, limit=100):
            if any(each["kind"] == "signal" for each in wait["waitsFor"]):
                send(server, wait["arguments"]["order"])
        for run in server.json("GET", "/api/runs?status=completed&limit=500")["items"]:
            if "waiting" not in run["metadata"]:
                finished.add(run["threadId"])
        return set(names) - finished

    for order, thread in threads.items():
        first.submit(f"refund {order} 500", threadId=thread)
    wait_for(lambda: all((desk.folder / f"frozen-{t}").exists() for t in play_the_people(first)))
    assert {f"before-{COMMITS}"} <= finished and len(finished) < len(names) / 2
    first.kill()

    second = serve(desk.folder, **settings)
    wait_for(lambda: not play_the_people(second))

    counts = desk.counts
    for order, thread in threads.items():
        assert (counts[f"bank{order}"], counts[f"mail{order}"]) == (1, 1), thread
        assert counts[f"ledger{order}"] in (1, 2), thread
        assert history(second, thread)[-1]["content"] == "Told: settled 500; approved by local"
    assert len({entry["key"] for entry in desk.entries}) == 3 * len(names)
    assert waits(second) == second.json("GET", "/api/runs?status=waiting")["items"] == []


RACING = """
@tool(effect="durable")
async def race(order: int, ctx: ToolContext) -> str:
    await ctx.once("begin", act, f"begin{order}")
    try:
        heard = await ctx.wait_for(f"race{order}", timeout=0.3 if order % 2 else None)
    except TimeoutError:
        heard = "nothing"
    await ctx.once("note", act, f"{order} {heard}")
    await ctx.sleep("again", 0.05)
    return f"heard {heard}"
"""


def test_on_two_replicas_signals_race_pauses_timeouts_and_each_other(desk, serve, postgres_url):
    folder = desk.deploy(RACING)
    replicas = [serve(folder, database_url=postgres_url, wait=False) for _ in range(2)]
    one, other = (replica.wait_until_ready() for replica in replicas)

    def race(order):
        one.submit(f"race {order}", threadId=f"t{order}")
        desk.wait(f"begin{order}")
        if order % 4 == 1:
            wait_for(lambda: f"{order} nothing" in desk.counts)
        with ThreadPoolExecutor(2) as senders:
            sent = senders.map(
                lambda r, text: (r.json("POST", f"/api/signals/race{order}", text), text),
                replicas,
                "ab",
            )
        (winner,) = (text for receipt, text in sent if receipt["first"])
        return winner, told(other, "heard", f"t{order}").split()[-1]

    with ThreadPoolExecutor(6) as pool:
        outcomes = list(pool.map(race, range(16)))

    for order, (winner, heard) in enumerate(outcomes):
        assert (
            heard in {0: [winner], 1: ["nothing"], 2: [winner], 3: [winner, "nothing"]}[order % 4]
        )
        assert desk.counts[f"{order} {heard}"] == desk.counts[f"begin{order}"] == 1
    assert len(desk.counts) == 32


def test_a_stopping_server_ends_its_action_and_begins_no_other(desk, serve, postgres_url):
    old = serve(desk.folder, database_url=postgres_url)
    desk.hold("bank1")
    old.submit("refund 1 50", threadId="t")
    desk.wait("bank1")

    old.terminate(wait=False)
    wait_for(lambda: not_ready(old))
    desk.release("bank1")
    old.process.wait()

    assert desk.counts == {"bank1": 1}
    waiting_for(old.start(), "signal")
    assert desk.counts == {"bank1": 1, "ledger1": 1}


def not_ready(server):
    try:
        return not server.get("/readyz").is_success
    except httpx.TransportError:
        return True
