"""Tool search over a generated catalogue: `python -m benchmarks.search`. Fails past 10 ms."""

import asyncio
import random
import statistics
import string
import sys
import time
from collections.abc import Callable
from itertools import accumulate

from perdure.core.tools import Tool
from perdure.features.search.index import Indexes

TOOLS, VOCABULARY, QUERIES, TARGET_MS = 5000, 5000, 200, 10

chance = random.Random(0)
WORDS = [
    "".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 9)))
    for _ in range(VOCABULARY)
]
ZIPF = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))


def words(count: int) -> str:
    """As in real text, a few words are in nearly every description and most are rare."""
    return " ".join(chance.choices(WORDS, cum_weights=ZIPF, k=count))


def catalogue() -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    while len(tools) < TOOLS:
        fields = {f"field{n}": {"type": "string", "description": words(8)} for n in range(4)}
        name = words(3).replace(" ", "_")
        tools[name] = Tool(name, words(25), {"type": "object", "properties": fields})
    return tools


async def main() -> int:
    tools, indexes = catalogue(), Indexes()
    names = list(tools)

    async def milliseconds(query: str) -> float:
        began = time.perf_counter()
        (await indexes.of(dict(tools))).search(query, tools.__contains__)
        return (time.perf_counter() - began) * 1000

    print(f"{TOOLS} tools. The first search builds the index: {await milliseconds('a'):.0f} ms\n")
    kinds: dict[str, Callable[[], str]] = {
        "A tool's name": lambda: chance.choice(names),
        "One word": lambda: words(1),
        "Six loose words": lambda: words(6),
        "No match": lambda: "0 1 2",
    }
    print("| Query | Median, ms | 95th percentile, ms |\n|---|---|---|")
    slowest = 0.0
    for kind, query in kinds.items():
        times = [await milliseconds(query()) for _ in range(QUERIES)]
        tail = statistics.quantiles(times, n=20)[-1]
        slowest = max(slowest, tail)
        print(f"| {kind} | {statistics.median(times):.1f} | {tail:.1f} |")
    return int(slowest >= TARGET_MS)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
