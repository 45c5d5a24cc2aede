"""`make chaos`: runs over three replicas that suffer random faults. Exits 1 if a promise broke."""

import argparse
import itertools
import json
import math
import random
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import httpx

from benchmarks.faults import BLOCKER, KINDS, LEASE_SECONDS, Fault, Fleet
from benchmarks.servers import model_server
from tests.support import Events, Postgres, Server, user_message, write_files
from tests.support.bank import FILES, Bank
from tests.support.proxy import Proxy

REPLICAS = 3
PATIENCE_SECONDS = 180  # A run that has not ended by then is lost.
RUNS_OF_A_NEW_AGENT = 10  # Each time that a replica gains it.
ANSWER = "Every bill is paid and the books are in order for this month."
WRITES = ("pay", "lend")


def script(run_id: str) -> str:
    calls = [
        {"name": "pay", "arguments": {"to": run_id}},
        {"name": "reserve", "arguments": {"to": run_id}},
        {"name": "lend", "arguments": {"to": run_id, "amount": 1}},
    ]
    steps = [{"text": "On to the next bill.", "calls": [made]} for made in calls]
    return json.dumps({"steps": [*steps, {"text": ANSWER}], "gap_ms": 60})


def drive(servers: list[Server], number: int, seed: int) -> str:
    """As a client would: after a cut, send the same request to any replica. Odd runs are queued."""
    run_id, chance = f"run-{number}", random.Random(f"{seed}/{number}")
    ids, deadline = {"threadId": run_id, "runId": run_id}, time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        server = chance.choice(servers)
        try:
            if number % 2:
                body = {"input": script(run_id), **ids}
                server.post("/api/agents/assistant/runs", json=body).raise_for_status()
                stream = server.stream("GET", f"/api/runs/{run_id}/events")
            else:
                body = {"messages": [user_message(script(run_id), "m")], **ids}
                stream = server.stream("POST", "/api/agents/assistant/ag-ui", json=body)
            with stream as response:
                for _ in response.raise_for_status().iter_raw():  # Pings let the deadline hold.
                    if time.monotonic() > deadline:
                        break
            break
        except httpx.HTTPStatusError as refusal:
            if refusal.response.status_code != 503:
                raise
        except httpx.TransportError:
            pass
        time.sleep(0.1)
    return run_id


def logs_of(server: Server, run_ids: list[str]) -> dict[str, Events]:
    """Of the runs that gave the whole answer."""
    runs = (server.get(f"/api/runs/{run_id}").json() for run_id in run_ids)
    return {
        run["id"]: server.events(run["id"])
        for run in runs
        if run["status"] == "completed" and run["text"] == ANSWER
    }


def is_whole(events: Events) -> bool:
    edges = events.of("RUN_STARTED", "RUN_FINISHED", "RUN_ERROR")
    numbered = events.ids == [str(number + 1) for number in range(len(events))]
    return numbered and edges == [events[0], events[-1]]


def repeated_effects(bank: Bank) -> int:
    """A write made twice, or an idempotent call made under a second key."""
    writes = sum(n - 1 for name, n in bank.counts.items() if name.startswith(WRITES))
    keys = {(e["to"], e["key"]) for e in bank.entries() if e["tool"] not in WRITES}
    return writes + len(keys) - len({to for to, _ in keys})


def pauses(faults: list[Fault], kind: str, logs: dict[str, Events]) -> Iterator[float]:
    """For each run that such a fault caught, its longest silence that began before the next."""
    for fault, until in zip(faults, [*(one.at for one in faults[1:]), math.inf], strict=True):
        for events in filter(None, map(logs.get, fault.run_ids if fault.kind == kind else [])):
            times = (event.get("timestamp", 0) / 1000 for event in events)
            gaps = itertools.pairwise([fault.at, *(at for at in times if at > fault.at)])
            if lengths := [end - start for start, end in gaps if start < until]:
                yield max(lengths)


def report(fleet: Fleet, bank: Bank, run_ids: list[str]) -> bool:
    logs = logs_of(fleet.servers[0], run_ids)
    broken = {
        "runs lost": len(run_ids) - len(logs),
        "side effects repeated": repeated_effects(bank),
        "logs with a gap or a second ending": sum(not is_whole(log) for log in logs.values()),
    }
    unknown = sum("unknown" in result for log in logs.values() for result in log.results)
    print(f"{len(run_ids)} runs, {REPLICAS} replicas, a lease of {LEASE_SECONDS} s")
    for name, value in (broken | {"writes reported as unknown": unknown}).items():
        print(f"{name}: {value}")
    for kind in KINDS:
        if times := sorted(pauses(fleet.faults, kind, logs)):
            count = sum(fault.kind == kind for fault in fleet.faults)
            print(
                f"{kind}: {count} times, {len(times)} runs caught, paused for at least "
                f"{times[0]:.1f} s, median {statistics.median(times):.1f} s, most {times[-1]:.1f} s"
            )
    return not any(broken.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--rounds", type=int, default=2, help="how often each fault happens")
    parser.add_argument("--at-once", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance, numbers, over = random.Random(options.seed), itertools.count(), threading.Event()
    run_ids: list[str] = []
    unattended: list[str] = []

    def keep_driving() -> None:
        while not over.is_set():
            run_ids.append(drive(servers, next(numbers), options.seed))

    def use_new_agent(server: Server, agent: str) -> None:
        for _ in range(RUNS_OF_A_NEW_AGENT):
            run_id = f"run-{next(numbers)}"
            unattended.append(server.submit(script(run_id), agent, runId=run_id)["runId"])

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        bank = Bank(write_files(folder, FILES | BLOCKER))
        postgres, model_url = stack.enter_context(Postgres()), stack.enter_context(model_server())
        url = postgres.create_database()
        settings = {
            "lease_seconds": LEASE_SECONDS,
            "model": "scripted/test",
            "providers": {"scripted": {"api": "openai-chat", "base_url": model_url}},
            "env": {"BANK_SECONDS": "0.4"},
        }
        proxies = [stack.enter_context(Proxy(url)) for _ in range(REPLICAS)]
        servers = [
            stack.enter_context(closing(Server(folder, database_url=proxy.url, **settings)))
            for proxy in proxies
        ]
        fleet = Fleet(servers, proxies, postgres, url, use_new_agent)
        for index in range(REPLICAS):
            fleet.start(index)
        pool = stack.enter_context(ThreadPoolExecutor(options.at_once))
        clients = [pool.submit(keep_driving) for _ in range(options.at_once)]
        try:
            kinds = options.faults * options.rounds
            for kind in chance.sample(kinds, len(kinds)):
                time.sleep(chance.uniform(3, 9))
                KINDS[kind](fleet, chance.randrange(REPLICAS))
        finally:
            over.set()
        for client in clients:
            client.result()
        for run_id in unattended:
            with suppress(AssertionError):  # One that does not end is reported as lost.
                servers[0].wait_for_run(run_id)
        return 0 if report(fleet, bank, run_ids + unattended) else 1


if __name__ == "__main__":
    sys.exit(main())
