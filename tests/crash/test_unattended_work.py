import random
from collections import Counter
from itertools import pairwise

import pytest

from tests.support import Hold, call, wait_for

ROUNDS = (30, 30, 40)  # Tasks handed out before each kill.


@pytest.mark.uses("tasks")
def test_tasks_and_a_fast_schedule_run_once_each_under_random_kills(
    project, serve, model, postgres_url
):
    chance, held = random.Random(7), Hold()

    def script(request):
        if "submit_task" not in request.tools:
            return "Done."
        title = request.prompt.splitlines()[0]
        return [*[held] * (title == "Task: 99"), call("submit_task", result=title)]

    model.script = script
    settings = {"database_url": postgres_url, "lease_seconds": 2, "automation_min_seconds": 1}
    folder = project()
    replicas = [serve(folder, wait=False, **settings) for _ in range(2)]
    first, _ = (replica.wait_until_ready() for replica in replicas)
    schedule = {"agent": "assistant", "input": "Tick", "cron": "* * * * * *"}
    automation = f"/api/automations/{first.json('POST', '/api/automations', schedule)['id']}"

    def items(path):
        return first.json("GET", path, params={"limit": 500})["items"]

    made = []
    for count in ROUNDS:
        requests_before = len(model.requests)
        for _ in range(count):
            after = chance.sample(made, 2) if made[2:] and len(made) % 4 == 0 else []
            task = {"title": str(len(made)), "agent": "assistant", "after": after}
            made.append(chance.choice(replicas).json("POST", "/api/tasks", task)["id"])
        enough = requests_before + chance.randint(1, count)
        wait_for(lambda enough=enough: len(model.requests) >= enough)
        if len(made) < sum(ROUNDS):
            victim = chance.choice(replicas)
            victim.kill()
            victim.start()
    held.wait()
    for replica in replicas:  # Both, so that one run is certain to be cut.
        replica.kill()
    held.release()
    first.start()

    wait_for(lambda: {task["status"] for task in items("/api/tasks")} == {"done"})
    fired = len(items(f"{automation}/history"))
    wait_for(lambda: any(f["runId"] for f in items(f"{automation}/history")[:-fired]))
    first.json("POST", f"{automation}/pause")
    wait_for(lambda: {run["status"] for run in items("/api/runs")} == {"completed"})

    tasks, firings, runs = items("/api/tasks"), items(f"{automation}/history"), items("/api/runs")
    assert sorted(task["result"] for task in tasks) == sorted(f"Task: {n}" for n in range(100))
    started = [firing for firing in firings if firing["runId"]]
    expected = Counter(each["threadId"] for each in [*tasks, *started])
    assert Counter(run["threadId"] for run in runs) == expected
    assert len(items("/api/threads")) == len(expected) == len(runs)
    assert len({firing["dueAt"] for firing in firings}) == len(firings)
    by_thread = {run["threadId"]: run for run in runs}
    assert sum(r.prompt.startswith("Task: 99") and not r.step for r in model.requests) == 2
    ticks = [by_thread[firing["threadId"]] for firing in reversed(started)]
    assert all(a["endedAt"] <= b["createdAt"] for a, b in pairwise(ticks))
