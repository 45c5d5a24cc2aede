"""What waiting calls cost an idle server, how soon a signal resumes one, and an action's CPU."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.support import Postgres, ScriptedModel, Server, call, wait_for, write_project

SIGNALS, ACTIONS, ROUNDS, IDLE_SECONDS = 40, 1000, 3, 20
TOOLS = """
import time
from perdure import ToolContext, tool

async def nothing() -> int:
    return 1

@tool(effect="durable")
async def listen(key: str, ctx: ToolContext) -> float:
    sent = await ctx.wait_for(key, timeout=86_400)
    return time.time() - sent

@tool(effect="durable")
async def act(count: int, ctx: ToolContext) -> float:
    began = time.process_time()
    for number in range(count):
        await ctx.once(str(number), nothing)
    return (time.process_time() - began) / count
"""
DBOS_STEPS = """
import asyncio, sys, time
from dbos import DBOS

DBOS(config={"name": "steps", "system_database_url": sys.argv[1], "log_level": "ERROR"})

@DBOS.step()
async def nothing() -> int:
    return 1

@DBOS.workflow()
async def act(count):
    began = time.process_time()
    for _ in range(count):
        await nothing()
    return (time.process_time() - began) / count

DBOS.launch()
print(asyncio.run(act(int(sys.argv[2]))))
DBOS.destroy()
"""
# Copies of one real wait, each on a thread and a run of its own.
COPIED = {
    "threads": {"key": "key + n", "id": "n"},
    "runs": {"key": "key + n", "id": "n", "thread_key": "thread_key + n"},
    "actions": {"thread_key": "thread_key + n", "call": "n", "name": "n"},
    "waits": {"key": "key + n", "id": "n"}
    | {name: f"{name} + n" for name in ("thread_key", "top", "run_key", "due_at")},
}


def copy_the_wait(postgres: Postgres, url: str, count: int) -> None:
    for table, changed in COPIED.items():
        found = "SELECT column_name FROM information_schema.columns WHERE table_name = %(table)s"
        names = [name for (name,) in postgres.sql(found, {"table": table}, url=url)]
        values = ", ".join(changed.get(name, name) for name in names)
        rows = f"SELECT {values} FROM {table}, generate_series(1, {count}) n"
        postgres.sql(f"INSERT INTO {table} ({', '.join(names)}) {rows}", url=url)
        if "key" in changed:
            postgres.sql(f"SELECT setval('{table}_key_seq', max(key)) FROM {table}", url=url)
    postgres.sql("VACUUM ANALYZE", url=url)


def idle(server: Server) -> tuple[float, float]:
    """Megabytes, and percent of a core, after a restart."""
    server.terminate()
    process = psutil.Process(server.start().process.pid)
    time.sleep(2)
    share = process.cpu_percent(IDLE_SECONDS)
    return process.memory_info().rss / 1e6, share


def seconds_to_resume(server: Server, model: ScriptedModel, key: str) -> float:
    model.reply(call("listen", key=key))
    server.generate()
    asked = len(model.requests)
    time.sleep(0.1)
    server.json("POST", f"/api/signals/{key}", time.time())
    wait_for(lambda: len(model.requests) > asked)
    return float(model.last.results[0])


def action_seconds(server: Server, model: ScriptedModel) -> float:
    model.reply(call("act", count=ACTIONS))
    return float(server.generate()["toolCalls"][0]["result"])


def dbos_step_seconds(url: str) -> float:
    command = [sys.executable, "-c", DBOS_STEPS, url, str(ACTIONS)]
    return float(subprocess.run(command, check=True, capture_output=True, text=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--waits", type=int, default=100_000)
    count = parser.parse_args().waits
    files = {"agents/assistant.md": "---\ntools: true\n---", "tools/waiting.py": TOOLS}
    with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres, ScriptedModel() as model:
        url = postgres.create_database()
        server = Server(write_project(Path(scratch, "project"), files, model), database_url=url)
        try:
            model.reply(call("listen", key="original"))
            server.start().generate()
            one = idle(server)
            copy_the_wait(postgres, url, count - 1)
            many = idle(server)
            delays = [seconds_to_resume(server, model, f"key-{n}") for n in range(SIGNALS)]
            action = statistics.median(action_seconds(server, model) for _ in range(ROUNDS))
        finally:
            server.close()
        step = statistics.median(
            dbos_step_seconds(postgres.create_database()) for _ in range(ROUNDS)
        )
    print(f"Idle with 1 waiting call: {one[0]:.1f} MB, {one[1]:.1f}% of a core")
    print(f"Idle with {count:,}: {many[0]:.1f} MB, {many[1]:.1f}% of a core")
    median, most = statistics.median(delays) * 1000, max(delays) * 1000
    print(f"From a signal to its tool: median {median:.0f} ms, most {most:.0f} ms")
    print(f"CPU for an action: {action * 1000:.2f} ms. For a DBOS step: {step * 1000:.2f} ms")


if __name__ == "__main__":
    main()
