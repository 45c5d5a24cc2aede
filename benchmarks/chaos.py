"""`make chaos`: runs over three replicas that are killed at random. Exits 1 if a promise broke."""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import httpx

from benchmarks.servers import model_server
from tests.support import Events, Postgres, Server, user_message, write_files
from tests.support.bank import FILES, Bank

REPLICAS = 3
LEASE_SECONDS = 5
PATIENCE_SECONDS = 180  # A run that has not ended by then is lost.
ANSWER = "Every bill is paid and the books are in order for this month."
WRITES = ("pay", "lend")


@dataclass
class Kill:
    at: float
    run_ids: list[str]  # Those that the victim was driving.


class Fleet:
    def __init__(self, servers: list[Server], postgres: Postgres, url: str) -> None:
        self.servers, self.kills = servers, list[Kill]()
        self._postgres, self._url = postgres, url
        self._executors: dict[int, str] = {}
        self._known: set[str] = set()

    def start(self, index: int) -> None:
        self.servers[index].start()
        (self._executors[index],) = set(self._column("SELECT id FROM replicas")) - self._known
        self._known.add(self._executors[index])

    def kill(self, index: int) -> None:
        self.servers[index].kill()
        query = "SELECT id FROM runs WHERE status = 'running' AND executor = %s"
        self.kills.append(Kill(time.time(), self._column(query, [self._executors[index]])))

    def _column(self, query: str, parameters: list[str] | None = None) -> list[str]:
        return [value for (value,) in self._postgres.sql(query, parameters, url=self._url)]


def script(run_id: str) -> str:
    calls = [
        {"name": "pay", "arguments": {"to": run_id}},
        {"name": "reserve", "arguments": {"to": run_id}},
        {"name": "lend", "arguments": {"to": run_id, "amount": 1}},
    ]
    steps = [{"text": "On to the next bill.", "calls": [made]} for made in calls]
    return json.dumps({"steps": [*steps, {"text": ANSWER}], "gap_ms": 60})


def drive(servers: list[Server], number: int, seed: int) -> None:
    """As a client would: after a cut, send the same request to any replica. Odd runs are queued."""
    run_id, chance = f"run-{number}", random.Random(f"{seed}/{number}")
    ids, deadline = {"threadId": run_id, "runId": run_id}, time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        server = chance.choice(servers)
        try:
            if number % 2:
                server.submit(script(run_id), **ids)
                stream = server.follow(f"/api/runs/{run_id}/events")
            else:
                stream = server.open(None, messages=[user_message(script(run_id), "m")], **ids)
            with stream:
                for _ in stream.response.iter_raw():  # Pings count, so the deadline holds.
                    if time.monotonic() > deadline:
                        break
            return
        except httpx.TransportError:
            time.sleep(0.1)


def logs_of(server: Server, count: int) -> dict[str, Events]:
    """Of the runs that gave the whole answer."""
    runs = (server.get(f"/api/runs/run-{number}").json() for number in range(count))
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


def takeovers(kills: list[Kill], logs: dict[str, Events]) -> Iterator[float]:
    """Seconds from each kill to the next event of each run that it caught."""
    for kill in kills:
        for events in filter(None, map(logs.get, kill.run_ids)):
            times = (event.get("timestamp", 0) / 1000 - kill.at for event in events)
            if later := [seconds for seconds in times if seconds > 0]:
                yield later[0]


def report(fleet: Fleet, bank: Bank, count: int) -> bool:
    logs = logs_of(fleet.servers[0], count)
    faults = {
        "runs lost": count - len(logs),
        "side effects repeated": repeated_effects(bank),
        "logs with a gap or a second ending": sum(not is_whole(log) for log in logs.values()),
    }
    unknown = sum("unknown" in result for log in logs.values() for result in log.results)
    times = sorted(takeovers(fleet.kills, logs))
    print(f"{count} runs, {REPLICAS} replicas, {len(fleet.kills)} kills, {len(times)} takeovers")
    for name, value in (faults | {"writes reported as unknown": unknown}).items():
        print(f"{name}: {value}")
    if times:
        print(
            f"takeover time with a lease of {LEASE_SECONDS} s: least {times[0]:.1f} s, "
            f"median {statistics.median(times):.1f} s, most {times[-1]:.1f} s"
        )
    return not any(faults.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--at-once", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    with ExitStack() as stack:
        bank = Bank(write_files(Path(stack.enter_context(tempfile.TemporaryDirectory())), FILES))
        postgres, model_url = stack.enter_context(Postgres()), stack.enter_context(model_server())
        url = postgres.create_database()
        settings = {
            "database_url": url,
            "lease_seconds": LEASE_SECONDS,
            "model": "scripted/test",
            "providers": {"scripted": {"api": "openai-chat", "base_url": model_url}},
            "env": {"BANK_SECONDS": "0.4"},
        }
        servers = [
            stack.enter_context(closing(Server(bank.folder, **settings))) for _ in range(REPLICAS)
        ]
        fleet = Fleet(servers, postgres, url)
        for index in range(REPLICAS):
            fleet.start(index)
        pool = stack.enter_context(ThreadPoolExecutor(options.at_once))
        clients = [pool.submit(drive, servers, n, options.seed) for n in range(options.runs)]
        while wait(clients, timeout=chance.uniform(3, 9)).not_done:
            victim = chance.randrange(REPLICAS)
            fleet.kill(victim)
            fleet.start(victim)
        for client in clients:
            client.result()
        return 0 if report(fleet, bank, options.runs) else 1


if __name__ == "__main__":
    sys.exit(main())
