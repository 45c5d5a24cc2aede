"""Replicas on one Postgres, each behind its own proxy, and the faults that can befall them."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tests.support import Postgres, Server, write_files
from tests.support.bank import agent
from tests.support.proxy import Proxy

LEASE_SECONDS = 5
BLACK_HOLE_SECONDS = 3 * LEASE_SECONDS
BLOCK_SECONDS = 5 * LEASE_SECONDS
BLOCKER = {
    "agents/blocker.md": "---\ntools: [block]\n---\nBlock.",
    "tools/block.py": f'''
import time

from perdure import tool


@tool
async def block() -> str:
    """Hold the event loop."""
    time.sleep({BLOCK_SECONDS})
    return "woke"
''',
}


@dataclass
class Fault:
    kind: str
    at: float
    run_ids: list[str]  # Those that the victim was driving.


class Fleet:
    def __init__(
        self,
        servers: list[Server],
        proxies: list[Proxy],
        postgres: Postgres,
        url: str,
        use_new_agent: Callable[[Server, str], None],
    ) -> None:
        self.servers, self.faults = servers, list[Fault]()
        self._proxies, self._postgres, self._url = proxies, postgres, url
        self._use_new_agent = use_new_agent
        self._executors: dict[int, str] = {}
        self._known: set[str] = set()

    def start(self, index: int) -> None:
        self.servers[index].start()
        (self._executors[index],) = set(self._column("SELECT id FROM replicas")) - self._known
        self._known.add(self._executors[index])

    def kill(self, index: int) -> None:
        self.servers[index].kill()
        self._note("kill", index)
        self.start(index)

    def silence(self, index: int) -> None:
        """Its open connections go silent, and new ones work."""
        self._proxies[index].silence()
        self._note("silence", index)
        time.sleep(2 * LEASE_SECONDS)
        self.servers[index].wait_until_ready()

    def black_hole(self, index: int) -> None:
        """Nothing gets through for a while. Then what was sent meanwhile arrives."""
        self._proxies[index].black_hole()
        self._note("black_hole", index)
        time.sleep(BLACK_HOLE_SECONDS)
        self._proxies[index].restore()
        self.servers[index].wait_until_ready()
        self._proxies[index].deliver_late()

    def block(self, index: int) -> None:
        """An async tool holds its event loop."""
        steps = [{"calls": [{"name": "block", "arguments": {}}]}, {"text": "Done"}]
        with self.servers[index].open(json.dumps({"steps": steps}), "blocker") as stream:
            stream.until("RUN_STARTED")
            self._note("block", index)
            time.sleep(BLOCK_SECONDS)
        self.servers[index].wait_until_ready()

    def deploy(self, first: int) -> None:
        """Replace each in turn, with an agent that the old ones lack and that is used at once."""
        name = f"added-{len(self.faults)}"
        write_files(Path(self.servers[first].folder), {f"agents/{name}.md": agent()})
        for index in sorted(self._executors, key=lambda index: index != first):
            self._note("deploy", index)
            self.servers[index].terminate()
            self.start(index)
            self._use_new_agent(self.servers[index], name)

    def _note(self, kind: str, index: int) -> None:
        query = "SELECT id FROM runs WHERE status = 'running' AND executor = %s"
        self.faults.append(Fault(kind, time.time(), self._column(query, [self._executors[index]])))

    def _column(self, query: str, parameters: list[str] | None = None) -> list[str]:
        return [value for (value,) in self._postgres.sql(query, parameters, url=self._url)]


KINDS = {
    kind.__name__: kind
    for kind in (Fleet.kill, Fleet.silence, Fleet.black_hole, Fleet.block, Fleet.deploy)
}
