"""How well knowledge ranks: `python -m benchmarks.retrieval COLLECTION [--model local]`.

A collection is a folder. Each line of its documents.jsonl has an `id` and a `text`, and each of its
queries.jsonl a `query` and the `relevant` ids. Each document becomes a file, and each query goes
through the public route.
"""

import argparse
import json
import math
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tests.support import Postgres, Server, write_files
from tests.support.postgres import postgres_with_pgvector

ROUTE = "/api/agents/assistant/knowledge"
AGENT = {"agents/assistant.md": "---\nknowledge: [kb]\n---\nAnswer from the documents."}
DATABASES = ["sqlite", "postgres"]
CUT, ASKED = 10, 100  # A long document may fill several places with its passages.


@contextmanager
def serving(files: dict[str, str], database: str, vectors: bool) -> Iterator[Server]:
    """Not yet started."""
    with tempfile.TemporaryDirectory() as scratch, _url_of(database, vectors, scratch) as url:
        server = Server(write_files(Path(scratch, "project"), AGENT | files), database_url=url)
        try:
            yield server
        finally:
            server.close()


@contextmanager
def _url_of(database: str, vectors: bool, scratch: str) -> Iterator[str]:
    if database == "sqlite":
        yield f"sqlite:///{scratch}/perdure.db"
    else:
        with Postgres(postgres_with_pgvector() if vectors else None) as postgres:
            yield postgres.create_database()


def seconds_to_index(server: Server, **settings: object) -> float:
    began = time.monotonic()
    server.start(**settings)
    while server.json("GET", ROUTE, timeout=600)["pending"]:
        time.sleep((time.monotonic() - began) / 50)  # Asking takes the server's time too.
    return time.monotonic() - began


def ndcg(ranked: Sequence[object], relevant: set[object]) -> float:
    gains = [1 / math.log2(place + 2) for place in range(CUT)]
    found = sum(gain for gain, each in zip(gains, ranked, strict=False) if each in relevant)
    return found / sum(gains[: len(relevant)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection", type=Path)
    parser.add_argument("--model", help="an embedding_model, to measure after words alone")
    parser.add_argument("--database", choices=DATABASES, action="append")
    options = parser.parse_args()
    documents, queries = (
        [json.loads(line) for line in (options.collection / name).read_bytes().splitlines() if line]
        for name in ("documents.jsonl", "queries.jsonl")
    )
    files = {f"kb/{number}.txt": each["text"].strip() for number, each in enumerate(documents)}
    ids = {path: each["id"] for path, each in zip(files, documents, strict=True)}

    def score(server: Server, query: str, relevant: list[object]) -> float:
        found = server.json("GET", ROUTE, params={"query": query, "limit": ASKED})
        assert "warning" not in found, found["warning"]
        ranked = dict.fromkeys(ids[item["source"]] for item in found["items"])
        return ndcg(list(ranked), set(relevant))

    print("| Database | Search | nDCG@10 | Start and indexing, s |\n|---|---|---|---|")
    for database in options.database or DATABASES:
        with serving(files, database, bool(options.model)) as server:
            for model in dict.fromkeys([None, options.model]):
                seconds = seconds_to_index(server, **{"embedding_model": model} if model else {})
                scores = [
                    score(server, q["query"], q["relevant"]) for q in queries if q["relevant"]
                ]
                search = f"Words and {model}" if model else "Words"
                mean = statistics.mean(scores)
                print(f"| {database} | {search} | {mean:.3f} | {seconds:.0f} |", flush=True)
                server.terminate()


if __name__ == "__main__":
    main()
