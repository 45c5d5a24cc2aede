"""Searching 100,000 generated passages: `python -m benchmarks.knowledge`.

It fails if a search by words takes 50 ms at the 95th percentile, or if a restart does any work
again. The vectors come from a stand-in for a provider, so the figures leave the model's time out.
"""

import argparse
import json
import os
import random
import statistics
import string
import sys
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import accumulate

import numpy as np
import orjson
import psutil
import sqlalchemy as sa

from benchmarks.retrieval import DATABASES, ROUTE, seconds_to_index, serving
from tests.support import Server

VOCABULARY, PASSAGE_WORDS, QUERY_WORDS, QUERIES, TARGET_MS = 50_000, 120, 8, 200, 50

chance = random.Random(0)
WORDS = [
    "".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9)))
    for _ in range(VOCABULARY)
]
ZIPF = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))


def words(count: int) -> str:
    """As in real text, a few words are in nearly every passage and most are rare."""
    return " ".join(chance.choices(WORDS, cum_weights=ZIPF, k=count))


class Embeddings(BaseHTTPRequestHandler):
    dimensions, texts = 0, 0

    def do_POST(self) -> None:
        texts = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
        Embeddings.texts += len(texts)
        seeded = (np.random.default_rng(zlib.crc32(text.encode())) for text in texts)
        data = [{"embedding": each.standard_normal(self.dimensions, np.float32)} for each in seeded]
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(orjson.dumps({"data": data}, option=orjson.OPT_SERIALIZE_NUMPY))

    def log_message(self, *_: object) -> None:
        pass


def work_done(server: Server) -> tuple[int, int]:
    """A shelf's revision rises with every document that is read."""
    url = server.settings["database_url"].replace("postgresql:", "postgresql+psycopg:")
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as db:
        return db.scalar(sa.text("SELECT revision FROM knowledge_shelves")), Embeddings.texts


def measure(server: Server, label: str, **settings: object) -> float:
    indexing = seconds_to_index(server, **settings)
    server.terminate()
    before = work_done(server)
    restart = seconds_to_index(server)
    assert work_done(server) == before, "A restart read or embedded something again."
    times, process = [], psutil.Process(server.process.pid)
    used = sum(process.cpu_times()[:2])
    for _ in range(QUERIES):
        query, began = words(QUERY_WORDS), time.perf_counter()
        found = server.json("GET", ROUTE, params={"query": query})
        times.append((time.perf_counter() - began) * 1000)
        assert len(found["items"]) == 10 and "warning" not in found
    tail = statistics.quantiles(times, n=20)[-1]
    cpu = (sum(process.cpu_times()[:2]) - used) * 1000 / QUERIES
    memory = process.memory_info().rss / 1e6
    figures = [statistics.median(times), tail, cpu, indexing, restart, memory]
    cells = " | ".join(f"{figure:.0f}" for figure in figures)
    print(f"| {label} | {cells} | {os.getloadavg()[0]:.1f} |", flush=True)
    server.terminate()
    return tail


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passages", type=int, default=100_000)
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--dimensions", type=int, default=384, help="0 for words alone")
    parser.add_argument("--database", choices=DATABASES, action="append")
    options = parser.parse_args()
    Embeddings.dimensions = options.dimensions
    provider = ThreadingHTTPServer(("127.0.0.1", 0), Embeddings)
    threading.Thread(target=provider.serve_forever, daemon=True).start()
    stand_in = {"api": "openai-chat", "base_url": f"http://127.0.0.1:{provider.server_port}"}
    sections = range(options.passages // options.files)
    files = {
        f"kb/{number}.md": "".join(f"# {words(3)}\n\n{words(PASSAGE_WORDS)}\n\n" for _ in sections)
        for number in range(options.files)
    }
    print("| Search | Median, ms | 95th, ms | CPU, ms | Indexing, s | Restart, s | MB | Load |")
    print("|---" * 8 + "|")
    slowest = 0.0
    for database in options.database or DATABASES:
        with serving(files, database, bool(options.dimensions)) as server:
            slowest = max(slowest, measure(server, f"Words, {database}"))
            if options.dimensions:
                settings = {"providers": {"fast": stand_in}, "embedding_model": "fast/vectors"}
                measure(server, f"With vectors, {database}", **settings)
    return int(slowest >= TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
