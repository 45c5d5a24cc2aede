"""`make faults`: seeded rounds, until enough faults are injected. Exits 1 if a promise broke."""

import argparse
import asyncio
import itertools
import sys
import time
from collections import Counter
from typing import Any

from benchmarks.proof.bugs import BUGS
from benchmarks.proof.rounds import Result, Round
from benchmarks.servers import model_server
from tests.support import ROOT, Postgres

LOGS = ROOT / "build/faults"
SEEDS_FOR_A_BUG = 12
TRIES_OF_A_SEED = 6


async def play(seed: int, model_url: str, postgres: Postgres, **options: Any) -> Result:
    """Even seeds are on Postgres, and odd ones on SQLite."""
    url = None if seed % 2 else await asyncio.to_thread(postgres.create_database)
    try:
        return await Round(seed, model_url, url, **options).play()
    finally:
        if url:
            await asyncio.to_thread(postgres.drop_database, url)


async def search(options: argparse.Namespace, model_url: str, postgres: Postgres) -> bool:
    total, began = Result(), time.monotonic()
    seeds = itertools.count(options.first)
    if (
        options.seed is not None
    ):  # It fixes the work and the points, but not how processes interleave.
        seeds = itertools.repeat(options.seed, TRIES_OF_A_SEED)

    async def keep_playing() -> None:
        for seed in seeds:
            result = await play(seed, model_url, postgres, bug=options.bug)
            for name in ("faults", "points", "seen"):
                getattr(total, name).update(getattr(result, name))
            total.seen["rounds"] += 1
            total.broken += result.broken
            print(f"seed {seed}: {result.faults.total()} faults, {total.faults.total()} in all")
            for promise, how in result.broken:
                print(f"  BROKEN: {promise}: {how}"[:1500])
            if result.broken:
                LOGS.mkdir(parents=True, exist_ok=True)
                (log := LOGS / f"{seed}.log").write_text(result.log)
                print(f'  See {log}, and repeat it with: make faults ARGS="--seed {seed}"')
            if total.faults.total() >= options.faults or (
                total.broken and options.seed is not None
            ):
                return

    await asyncio.gather(*(keep_playing() for _ in range(options.at_once)))
    print(f"\n{total.faults.total()} faults in {time.monotonic() - began:.0f} s")
    for counts in (total.faults, total.points, total.seen, Counter(p for p, _ in total.broken)):
        print(*(f"{count:7}  {name}" for name, count in counts.most_common()), "", sep="\n")
    print(f"Promises broken: {len(total.broken)}")
    return not total.broken


async def catch(name: str, model_url: str, postgres: Postgres) -> bool:
    bug = BUGS[name]
    for seed in range(0 if bug.needs_replicas else 1, 2 * SEEDS_FOR_A_BUG, 2):
        result = await play(
            seed,
            model_url,
            postgres,
            bug=name,
            customers=30,
            lives=4,
            patience_seconds=8,
            grace_seconds=3,
        )
        if how := next((how for promise, how in result.broken if promise == bug.breaks), None):
            print(f"{name}: caught by seed {seed}, on `{bug.breaks}`: {how[:150]}")
            return True
    print(f"{name}: NOT CAUGHT")
    return False


async def catch_all(options: argparse.Namespace, model_url: str, postgres: Postgres) -> bool:
    names = iter([options.bug] if options.bug else BUGS)

    async def keep_catching() -> bool:
        return all([await catch(name, model_url, postgres) for name in names])

    return all(await asyncio.gather(*(keep_catching() for _ in range(options.at_once))))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--seed", type=int, help="play this one until it fails, six times at most")
    parser.add_argument("--at-once", type=int, default=2)
    parser.add_argument("--bug", choices=BUGS, help="plant this one")
    parser.add_argument("--bugs", action="store_true", help="show that each bug is caught")
    options = parser.parse_args()
    with Postgres() as postgres, model_server() as model_url:
        passed = asyncio.run((catch_all if options.bugs else search)(options, model_url, postgres))
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
