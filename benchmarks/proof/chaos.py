"""`make chaos`: mixed work on real processes that suffer faults. Exits 1 if a promise broke."""

import argparse
import asyncio
import itertools
import random
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator

from benchmarks.proof.checker import History
from benchmarks.proof.customer import Customer
from benchmarks.proof.fleet import REPLICAS, WEIGHTS, fleet
from benchmarks.proof.stage import Stage, stage, until_done_or_still
from benchmarks.proof.upgrade import leave_work_open
from benchmarks.proof.work import draw
from benchmarks.servers import model_server

PATIENCE_SECONDS = 70
GAP_MS = 60


def pauses(history: History) -> Iterator[float]:
    """The longest silence of each run that was taken over, in seconds."""
    for log in history.logs.values():
        if any(event.get("name") == "perdure.takeover" for _, event in log):
            times = [event["timestamp"] / 1000 for _, event in log if "timestamp" in event]
            yield max(later - earlier for earlier, later in itertools.pairwise(times))


async def report(on: Stage, visits: dict[Customer, asyncio.Task[None]]) -> bool:
    seen, broken, paused = Counter[str](), list[tuple[str, str]](), list[float]()
    places = asyncio.Semaphore(8)

    async def judge(customer: Customer) -> None:
        async with places:
            history, found = await on.verdict(customer, visits[customer], 30)
        broken.extend(found)
        seen.update(history.counts)
        paused.extend(pauses(history))

    await asyncio.gather(*map(judge, visits))
    print(*(f"{count:7}  {name}" for name, count in seen.most_common()), sep="\n")
    if paused:
        median, most = statistics.median(paused), max(paused)
        print(f"{len(paused)} runs taken over, silent for {median:.1f} s (at most {most:.1f} s)")
    for promise, how in broken:
        print(f"BROKEN: {promise}: {how}"[:1500])
    if broken:
        print((on.folder / "log").read_text()[-6000:])
    print(f"Promises broken: {len(broken)}")
    return not broken


async def suffer(options: argparse.Namespace, model_url: str) -> bool:
    chance, numbers, lease = random.Random(options.seed), itertools.count(), options.lease
    faults, began = Counter[str](), time.monotonic()

    async def keep_visiting() -> None:
        while faults.total() < options.faults:
            name = str(next(numbers))
            customer = on.customer(draw(name, random.Random(f"{options.seed}/{name}"), GAP_MS))
            visits[customer] = asyncio.create_task(customer.visit())
            await asyncio.wait([visits[customer]], timeout=60)

    async with (
        stage(model_url, lease_seconds=lease, database_timeout_seconds=lease) as on,
        fleet(on, lease) as replicas,
    ):
        on.effect_seconds, on.past.had_stale_replica = 0.3, True
        visits = await leave_work_open(on, replicas.url, chance)
        for index in range(REPLICAS):
            await replicas.start(index)
        visitors = [asyncio.create_task(keep_visiting()) for _ in range(options.at_once)]
        while faults.total() < options.faults:
            await asyncio.sleep(chance.uniform(0, lease))
            (fault,) = chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
            await fault(replicas, chance.randrange(REPLICAS))
            faults[fault.__name__.replace("_", " ")] += 1
            if faults.total() % 50 == 0:
                print(f"{faults.total()} faults, {len(visits)} customers")
        await asyncio.gather(*visitors)
        await until_done_or_still(visits, PATIENCE_SECONDS)
        print(f"\n{faults.total()} faults in {time.monotonic() - began:.0f} s, lease {lease} s")
        print(*(f"{count:7}  {name}" for name, count in faults.most_common()), "", sep="\n")
        return await report(on, visits)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=500)
    parser.add_argument("--at-once", type=int, default=12, help="customers")
    parser.add_argument("--lease", type=float, default=2)
    parser.add_argument("--seed", type=int, default=1)
    with model_server() as model_url:
        return 0 if asyncio.run(suffer(parser.parse_args(), model_url)) else 1


if __name__ == "__main__":
    sys.exit(main())
