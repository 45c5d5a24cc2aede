"""The workloads, and what is measured on one server."""

import asyncio
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import replace

import httpx

from benchmarks import load
from benchmarks.load import Json, Target, Workload
from benchmarks.servers import RELEASES, contestant, perdure_server
from tests.support import Postgres, perdure

WORKLOADS = {
    "paced": Workload(clients=50, runs=100, seconds=6, gap_ms=20, ramp=4),
    "chat": Workload(clients=32, runs=5000, seconds=2),
    "tools": Workload(clients=32, runs=5000, seconds=2, tools=5, tokens=50),
}
WARM_UP = Workload(clients=8, runs=24, seconds=30, tools=1, tokens=20)
ALONE = Workload(clients=1, runs=30, seconds=10, tokens=5, gap_ms=20)
STREAM_LEVELS = (25, 50, 100, 150, 200, 300, 400, 600, 800, 1000, 1500)
BACKGROUND_RUNS, IDLE_SECONDS = 200, 10
HELD_MS = 5000  # A paced run takes 4 s at best.


class RunsFailed(Exception):
    """No figure is given for a server that answered wrongly."""


def attempt(target: Target, work: Workload) -> Json:
    return asyncio.run(load.measure(target, work))


def run(target: Target, work: Workload) -> Json:
    report = attempt(target, work)
    if report["failures"] or not report["runs"]:
        raise RunsFailed(f"{report['failures']} runs failed: {report['failure_reasons']}")
    return report


def measure_server(name: str, model_url: str, chosen: list[str]) -> Json:
    """Each server has a cluster of its own, so that none pays for another's vacuum."""
    print(f"Measuring {name}", file=sys.stderr)
    with Postgres(fsync="on") as postgres, contestant(name, model_url, postgres) as target:
        run(target, WARM_UP)
        found: Json = {"idle_mb": resident_mb(target)}
        if "latency" in chosen:
            found["latency"] = run(target, ALONE)
        found |= {kind: run(target, work) for kind, work in WORKLOADS.items() if kind in chosen}
        if "idle" in chosen and name in RELEASES:
            found["idle_percent"] = idle_percent(target)
        if "background" in chosen and name in RELEASES:
            found["background_ms"] = background_ms(target)
        if "streams" in chosen:
            found["streams"] = streams_held(target, found["idle_mb"])
    if "storage" in chosen and name == "perdure":
        found["storage"] = storage(name, model_url)
    if "startup" in chosen and name == "perdure":
        found["startup"] = startup(model_url)
    return found


def resident_mb(target: Target) -> float:
    pid = target.pids["server"]
    return load.tree_usage([pid])[pid][1] / 2**20


def cpu_seconds(target: Target) -> float:
    return sum(seconds for seconds, _ in load.tree_usage([*target.pids.values()]).values())


def idle_percent(target: Target) -> float:
    time.sleep(2)
    before = cpu_seconds(target)
    time.sleep(IDLE_SECONDS)
    return 100 * (cpu_seconds(target) - before) / IDLE_SECONDS


def background_ms(target: Target) -> float:
    """Of a chat run that goes through the queue, and that nobody reads."""
    url = target.url.geturl().replace("ag-ui", "runs")
    with httpx.Client(headers={"authorization": f"Bearer {target.key}"}, trust_env=False) as client:

        def submit(count: int) -> None:
            for _ in range(count):
                client.post(url, json={"input": "tokens=200"}).raise_for_status()
            while latest("queued") or latest("running"):
                time.sleep(0.25)

        def latest(status: str) -> list[Json]:
            listed = client.get(url.split("agents")[0] + f"runs?status={status}&limit=1")
            return listed.json()["items"]

        submit(20)
        before = cpu_seconds(target)
        submit(BACKGROUND_RUNS)
        if latest("failed"):
            raise RunsFailed("a background run failed")
        return 1000 * (cpu_seconds(target) - before) / BACKGROUND_RUNS


def streams_held(target: Target, idle_mb: float) -> Json:
    """The most paced clients whose runs are all right and, at the 99th percentile, on time."""
    held: Json = {"clients": 0, "kb_each": None}
    for clients in STREAM_LEVELS:
        report = attempt(target, replace(WORKLOADS["paced"], clients=clients, runs=2 * clients))
        if report["failures"] or report["run_ms"]["p99"] > HELD_MS:
            break
        grown_mb = report["processes"]["server"]["peak_rss_mb"] - idle_mb
        held = {"clients": clients, "kb_each": grown_mb * 1024 / clients}
    return held


def storage(name: str, model_url: str) -> Json:
    """Statements and write-ahead log per run. Counting costs CPU, so it has a server to itself."""
    cluster = Postgres(fsync="on", shared_preload_libraries="pg_stat_statements")
    with cluster as postgres, contestant(name, model_url, postgres) as target:
        run(target, WARM_UP)
        found = {}
        for kind, work in WORKLOADS.items():
            before = totals(postgres)
            runs = run(target, work)["runs"]
            found[kind] = {key: (now - before[key]) / runs for key, now in totals(postgres).items()}
        return found


def totals(postgres: Postgres) -> dict[str, float]:
    postgres.sql("CREATE EXTENSION IF NOT EXISTS pg_stat_statements")
    [(statements, written)] = postgres.sql(
        "SELECT coalesce(sum(calls), 0), pg_current_wal_insert_lsn() - '0/0' "
        "FROM pg_stat_statements"
    )
    return {"statements": float(statements), "wal_kb": float(written) / 1024}


def startup(model_url: str) -> Json:
    with (
        Postgres(fsync="on") as postgres,
        perdure_server(model_url, postgres.create_database()) as server,
    ):
        server.start().terminate()  # The first start creates the tables.
        ready = []
        for _ in range(3):
            ready.append(seconds(server.start))
            server.terminate()
    helps = [seconds(lambda: perdure("--help")) for _ in range(5)]
    return {"ready_s": statistics.median(ready), "help_s": statistics.median(helps)}


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started
