"""Perdure on Postgres beside 0.1.0, a relay and peers. CPU is the server's and Postgres's."""

import argparse
import json
import os
import platform
import resource
import sys
from pathlib import Path
from unittest.mock import patch

from benchmarks.measures import WORKLOADS, RunsFailed, measure_server
from benchmarks.report import table
from benchmarks.servers import PEERS, RELAY, RELEASES, model_server
from tests.support import scrubbed
from tests.support.system import find_program

SERVERS = [*RELEASES, RELAY, *PEERS]
MEASURES = [*WORKLOADS, "background", "idle", "streams", "latency", "storage", "startup"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--servers", nargs="+", choices=SERVERS, default=SERVERS)
    parser.add_argument("--measures", nargs="+", choices=MEASURES, default=MEASURES)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every figure here")
    options = parser.parse_args()
    if not find_program("postgres"):
        parser.error("Postgres is missing. On Debian or Ubuntu: sudo apt-get install postgresql")

    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    results = {}
    with patch.dict(os.environ, scrubbed(os.environ), clear=True), model_server() as model_url:
        for name in options.servers:
            try:
                results[name] = measure_server(name, model_url, options.measures)
            except RunsFailed as error:
                print(f"{name} is left out: {error}", file=sys.stderr)

    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print(table(results))
    if options.json:
        options.json.write_text(json.dumps(results, indent=2))
    return 0 if results.keys() == set(options.servers) else 1


if __name__ == "__main__":
    sys.exit(main())
