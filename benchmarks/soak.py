"""Rough use for a long time, to show that nothing piles up: `make soak ARGS="--minutes 20"`.

Clients hang up, cancel, read slowly and delete threads, while the model fails now and then. After
each round they stop, and the server is measured at rest. The exit status is 1 if a figure has
grown since the warm-up, a run was left open, or a client got a wrong answer.
"""

import argparse
import random
import re
import sys
import tempfile
import time
import uuid
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psutil

from tests.support import CUT, HttpError, Postgres, ScriptedModel, Server, call, write_project

ROUNDS, WARM_UP_ROUNDS = 10, 3
REST_SECONDS = 30  # The longest wait for abandoned runs to end.
WORDS = [f"w{number} " for number in range(30)]
LONG = ["x" * 4000] * 100  # More than a reader that pauses takes in.
FILES = {
    "agents/assistant.md": "---\ntools: [bash, write_file]\ndelegates: [clerk]\n"
    "permissions: {mode: yolo}\n---\nHelp.",
    "agents/clerk.md": "---\ndescription: Counts.\n---\nCount.",
}
# How far each figure may rise above the warm-up's. Pools and allocators keep what a peak needed.
SLACK = {"MB": 25, "tasks": 5, "threads": 12, "files": 25, "backends": 8, "children": 0}
OPEN_RUNS = "SELECT count(*) FROM runs WHERE ended_at IS NULL"
ORPHANS = "SELECT count(*) FROM run_events WHERE NOT EXISTS (SELECT FROM runs WHERE key = run_key)"
BACKENDS = "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database()"


class Paced(list):
    def __iter__(self):
        for part in super().__iter__():
            time.sleep(0.01)
            yield part


def script(request):
    """The prompt says how the model behaves."""
    first_step = {
        "tools": [call("write_file", path="a", content="hi"), call("bash", command="cat a")],
        "sleep": call("bash", command="sleep 600"),
        "delegate": call("agent_clerk", input="talk"),
        "long": LONG,
        "refused": HttpError(400),
        "down": HttpError(503, headers={"retry-after": "0"}),
        "cut": [*WORDS[:5], CUT],
        "broken": [*WORDS[:5], HttpError(500)],
    }
    return first_step.get(request.prompt, Paced(WORDS)) if request.step == 0 else Paced(WORDS)


def finishes(client, dice, thread):
    events = client.chat(dice.choice(["talk", "tools", "delegate"]), threadId=thread)
    assert (events.outcome, events.text) == ("success", "".join(WORDS)), events[-1]


def hangs_up(client, dice, thread):
    with client.open("talk", threadId=thread) as stream:
        stream.until("TEXT_MESSAGE_CONTENT")
    if dice.random() < 0.5:
        seen = stream.events
        assert seen.text + client.events(seen.run_id, seen[-1].id).text == "".join(WORDS)
    client.wait_for_run(stream.events.run_id, "completed")


def cancels(client, dice, thread):
    with client.open("sleep", threadId=thread) as stream:
        stream.until("RUN_STARTED")
        time.sleep(dice.random() / 2)
        client.json("POST", f"/api/runs/{stream.events.run_id}/cancel")
        assert stream.finish().outcome == "cancelled", stream.events[-1]


def reads_slowly(client, dice, thread):
    with client.open("long") as stream:
        stream.until("RUN_STARTED")
        time.sleep(2 * dice.random())
        if dice.random() < 0.5:
            assert stream.finish().text == "".join(LONG)


def meets_errors(client, dice, thread):
    events = client.chat(dice.choice(["refused", "down", "cut", "broken"]), threadId=thread)
    assert events.outcome == "error", events[-1]


def queues(client, dice, thread):
    client.wait_for_run(client.submit("talk", threadId=thread)["runId"], "completed")


def deletes(client, dice, thread):
    with client.open(dice.choice(["sleep", "delegate", "tools"])) as stream:
        stream.until("TOOL_CALL_END")
        client.json("DELETE", f"/api/threads/{stream.events.thread_id}")
        assert stream.finish().outcome is not None


HABITS = [*[finishes] * 4, hangs_up, cancels, reads_slowly, meets_errors, queues, deletes]


def use(client, dice, until):
    """Returns how many runs it made, and what went wrong."""
    runs, faults, thread = 0, Counter(), None
    while time.monotonic() < until:
        thread = str(uuid.uuid4()) if runs % 5 == 0 else thread
        habit, runs = dice.choice(HABITS), runs + 1
        try:
            habit(client, dice, thread)
        except Exception as error:
            faults[f"{habit.__name__}: {error!r}"[:300]] += 1
    return runs, faults


def at_rest(server, count):
    """The least of a few looks, since periodic work comes and goes."""
    deadline = time.monotonic() + REST_SECONDS
    while count(OPEN_RUNS) and time.monotonic() < deadline:
        time.sleep(0.2)
    process, looks = psutil.Process(server.process.pid), []
    for _ in range(4):
        time.sleep(0.25)
        tasks = re.search(r"^perdure_asyncio_tasks (\d+)", server.get("/metrics").text, re.M)
        figures = [process.memory_info().rss >> 20, int(tasks[1]), process.num_threads()]
        looks.append([*figures, process.num_fds(), count(BACKENDS), len(process.children(True))])
    least = dict(zip(SLACK, map(min, zip(*looks, strict=True)), strict=True))
    return least | {"open": count(OPEN_RUNS), "orphans": count(ORPHANS)}


def verdict(samples):
    """What is wrong with these figures, one sample a round."""
    warm, last = samples[:WARM_UP_ROUNDS], samples[-1]
    for name, slack in SLACK.items():
        if last[name] > (before := max(sample[name] for sample in warm)) + slack:
            yield f"{name} grew from {before} to {last[name]}"
    for name, what in (("open", "runs were left open"), ("orphans", "events have no run")):
        if most := max(sample[name] for sample in samples):
            yield f"{most} {what}"


def soak(minutes, clients, seed):
    with ExitStack() as stack:
        model, postgres = stack.enter_context(ScriptedModel()), stack.enter_context(Postgres())
        model.script, model.requests = script, deque(maxlen=1)
        folder = write_project(
            Path(stack.enter_context(tempfile.TemporaryDirectory())), FILES, model
        )
        url, kept = postgres.create_database(), {"events_days": 2 / 1440, "threads_days": 4 / 1440}
        server = Server(folder, database_url=url, model_retries=1, retention=kept)
        stack.callback(server.close)
        server.start()  # Without `auth`, so that commands run as its own children.
        pool = stack.enter_context(ThreadPoolExecutor(clients))
        dice = [random.Random(f"{seed}/{number}") for number in range(clients)]
        began, runs, faults, samples = time.monotonic(), 0, Counter(), []
        print(*(f"{name:>8}" for name in ("seconds", "runs", *SLACK, "open", "orphans")))
        for _ in range(ROUNDS):
            until = time.monotonic() + minutes * 60 / ROUNDS
            for made, wrong in pool.map(use, [server] * clients, dice, [until] * clients):
                runs, faults = runs + made, faults + wrong
            samples.append(at_rest(server, lambda sql: postgres.sql(sql, url=url)[0][0]))
            row = (round(time.monotonic() - began), runs, *samples[-1].values())
            print(*(f"{figure:>8}" for figure in row), flush=True)
        problems = [*verdict(samples), *(f"{n} times, {fault}" for fault, n in faults.items())]
        if (first := server.log.find("Traceback")) >= 0:
            problems.append(f"The server logged:\n{server.log[max(first - 300, 0) :][:3000]}")
        return problems


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seed", type=int, default=0)
    found = soak(**vars(parser.parse_args()))
    print("\n".join(found) or "Steady.")
    sys.exit(1 if found else 0)
