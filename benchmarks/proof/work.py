"""The kinds of work. Each is a script that `benchmarks/model_server.py` plays."""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]

ANSWER = "Every bill is paid, and the books are in order for this month."
SMALL_BUDGET_USD = 0.06


@dataclass
class Work:
    """One customer's, in a tenant of their own."""

    kind: str
    tenant: str
    way: Literal["chat", "background", "task", "automation"]
    script: str = ""
    runs: int = 1
    calls: list[tuple[str, str]] = field(default_factory=list)  # Each tool, and its `to`.
    denied: set[str] = field(default_factory=set)
    signals_early: bool = False

    def call(self, tool: str) -> Json:
        self.calls.append((tool, to := f"{self.tenant}.{len(self.calls)}"))
        return {"name": tool, "arguments": {"to": to}}


def script(*steps: list[Json], gap_ms: int = 8) -> str:
    played = [{"text": "On to the next bill.", "calls": calls} for calls in steps]
    return json.dumps({"steps": [*played, {"text": ANSWER}], "gap_ms": gap_ms})


def budget_of(tenant: str) -> float | None:
    return {"poor": SMALL_BUDGET_USD, "rich": 10**6}.get(tenant.partition("-")[0])


KINDS = (
    *("chat", "writes", "approvals", "durable", "parallel", "delegates", "waiting delegate"),
    *("task", "automation", "budget"),
)


def draw(name: str, chance: random.Random, gap_ms: int = 8, kinds: Sequence[str] = KINDS) -> Work:
    kind = chance.choice(kinds)
    means = "poor" if kind == "budget" else chance.choice(["rich", "free", "free"])
    work = Work(kind, f"{means}-{name}", chance.choice(["chat", "background"]))
    call = work.call

    def delegate(*steps: list[Json]) -> Json:
        return {"name": "agent_clerk", "arguments": {"input": script(*steps, gap_ms=0)}}

    steps: list[list[Json]] = []
    match kind:
        case "writes":
            steps = [[call("pay")], [call("reserve")], [call("pay")]]
        case "approvals":
            steps = [[call("lend")], [call("lend"), call("pay")]]
        case "durable":
            steps = [[call("refund")]]
        case "parallel":
            steps = [[call("look"), call("look"), call("pay"), call("look"), call("reserve")]]
        case "delegates":
            steps = [[delegate([call("pay")]), delegate([call("lend")])]]
        case "waiting delegate":
            steps = [[delegate([call("refund")])]]
        case "task":
            work.way = "task"
            steps = [[call("pay")], [{"name": "submit_task", "arguments": {"result": "Paid."}}]]
        case "automation":
            work.way, steps = "automation", [[call("pay")]]
        case "budget":
            work.way, work.runs = "background", 6
    asking = (to for tool, to in work.calls if tool in ("lend", "refund"))
    work.denied = {to for to in asking if chance.random() < 0.3}
    work.signals_early = chance.random() < 0.3
    work.script = script(*steps, gap_ms=gap_ms)
    return work
