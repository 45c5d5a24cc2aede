"""What it costs to start the next run, with a short queue and with a long one.

A server with one place works through runs that the model answers at once. Its own time and that of
Postgres are divided by the number of runs that it started. It exits with 1 past twice the cost.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.support import Hold, Postgres, ScriptedModel, Server, wait_for, write_project

SHORT = 100
STARTS = 80
TENANTS = 10
ALLOWED_RATIO = 2
# How many threads hold a queue of a given length.
SHAPES = {
    "Each run on its own thread": lambda length: length,
    "Ten runs on each thread": lambda length: length // 10,
    "All on one thread": lambda length: 1,
}
THREADS = """
INSERT INTO threads (key, tenant, id, owner, agent, title, head, size, created_at, updated_at)
SELECT n + 1, 't' || n %% %(tenants)s, n, owner, agent, '', 0, 0, created_at, updated_at
FROM threads, generate_series(1, %(threads)s::int) n"""
RUNS = """
INSERT INTO runs (tenant, id, owner, admin, thread_key, agent, version, status, background, inbox,
    epoch, enqueued, crashes, cancelling, tailored, options, input, created_at)
SELECT thread.tenant, n, one.owner, admin, thread.key, one.agent, version, 'queued', true, false,
    0, false, 0, false, false, options, replace(%(input)s, 'ID', n::text), one.created_at
FROM runs one, generate_series(1, %(length)s::int) n
JOIN threads thread ON thread.key = 2 + n %% %(threads)s WHERE one.id = 'original' ORDER BY n"""
MESSAGE = '[{"id": "ID", "role": "user", "content": "Hello"}]'
UNSORTED = """
SELECT 1 FROM runs WHERE status = 'queued' AND NOT enqueued AND NOT blocked AND awaits IS NULL
    AND executor IS NULL LIMIT 1"""


def cpu_seconds(pid: int) -> float:
    root = psutil.Process(pid)
    return sum(sum(one.cpu_times()[:4]) for one in (root, *root.children(recursive=True)))


def measure(folder: Path, postgres: Postgres, length: int, threads: int) -> dict[str, float]:
    """Milliseconds for each start."""
    url, hold = postgres.create_database(), Hold()
    with ScriptedModel() as model:
        server = Server(
            write_project(folder, None, model), database_url=url, background_concurrency=1
        )

        def now() -> dict[str, float]:
            pids = {"server": server.process.pid, "Postgres": postgres.process.pid}
            return {"elapsed": time.perf_counter()} | {n: cpu_seconds(p) for n, p in pids.items()}

        try:
            model.reply(hold, "OK")
            server.start().submit(runId="original")
            hold.wait()
            sizes = {"length": length, "threads": threads, "tenants": TENANTS}
            postgres.sql(THREADS, sizes, url=url)
            postgres.sql(RUNS, sizes | {"input": MESSAGE}, url=url)
            while postgres.sql(UNSORTED, url=url):  # The server gives each run to the queue.
                time.sleep(0.5)
            postgres.sql("VACUUM ANALYZE", url=url)  # Or autovacuum would, while it is measured.
            before = now()
            hold.release()
            wait_for(lambda: len(model.requests) > STARTS)
            after, started = now(), len(model.requests) - 1
        finally:
            server.close()
            model.release_all()
    postgres.drop_database(url)
    return {name: 1000 * (after[name] - before[name]) / started for name in before}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000, help="The long queue's length.")
    long, worst = parser.parse_args().runs, 0.0
    print(f"| Milliseconds for each start | | {SHORT} queued | {long:,} queued | Ratio |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres:
        for number, (shape, threads) in enumerate(SHAPES.items()):
            few, many = (
                measure(Path(scratch, f"{number}-{length}"), postgres, length, threads(length))
                for length in (SHORT, long)
            )
            for name in few:
                worst = max(worst, ratio := many[name] / few[name])
                row = f"| {shape} | {name} | {few[name]:.1f} | {many[name]:.1f} | {ratio:.2f} |"
                print(row, flush=True)
    sys.exit(worst > ALLOWED_RATIO)


if __name__ == "__main__":
    main()
