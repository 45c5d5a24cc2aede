"""Prometheus metrics. No label holds what a user chose, so their number is bounded."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from perdure.cluster.runs import Runs
from perdure.core.errors import Unavailable
from perdure.core.messages import Message
from perdure.core.model import ModelRequest
from perdure.core.tools import ToolResult
from perdure.core.values import now_ms
from perdure.project.catalog import Project
from perdure.run.capability import Capability, Outcome
from perdure.run.context import Call
from perdure.run.record import Record
from perdure.store import queued
from perdure.store.database import Database

SECONDS = (0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 300, 1800)
QUEUE_READ_SECONDS = 2


class Metrics:
    def __init__(self, runs: Runs, database: Database) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"perdure_{name}", about, ["agent", *labels], registry=registry)

        def seconds(name: str, about: str) -> Histogram:
            return Histogram(
                f"perdure_{name}_seconds", about, ["agent"], buckets=SECONDS, registry=registry
            )

        self.runs = counter("runs", "Runs that have ended.", "status")
        self.takeovers = counter("takeovers", "Runs continued after another process.")
        self.calls = counter("tool_calls", "Tool calls that were executed.", "outcome")
        self.tokens = counter("tokens", "Tokens used, without delegates'.", "type")
        self.cost = counter("cost_usd", "Their cost, where a price is known.")
        self.run_seconds = seconds("run", "From a run's submission to its end.")
        self.model_seconds = seconds("model", "A step's model request.")
        active = Gauge("perdure_active_runs", "Runs that this process drives.", registry=registry)
        active.set_function(lambda: len(runs.driven))
        tasks = Gauge("perdure_asyncio_tasks", "Tasks on the event loop.", registry=registry)
        tasks.set_function(lambda: len(asyncio.all_tasks()))
        self._database = database
        about = "Runs that wait to start, over all replicas."
        self._queued = Gauge("perdure_queued_runs", about, registry=registry)
        about = "How long the oldest of them has waited."
        self._queue_age = Gauge("perdure_queue_age_seconds", about, registry=registry)

    async def read_queue(self) -> None:
        """Before a scrape. The other figures matter most when the database is away."""
        try:
            async with asyncio.timeout(QUEUE_READ_SECONDS):
                depth, oldest = await self._database.read(queued.depth_and_oldest)
        except (TimeoutError, Unavailable):
            self._queued.set(math.nan)
            self._queue_age.set(math.nan)
        else:
            self._queued.set(depth)
            self._queue_age.set(max(now_ms() - oldest, 0) / 1000 if oldest else 0)


class Measured(Capability):
    def __init__(self, run: Record, metrics: Metrics, project: Project) -> None:
        self._run, self._metrics = run, metrics
        self._agent = run.row.agent if run.row.agent in project.agents else "other"
        if run.earlier_events:
            metrics.takeovers.labels(self._agent).inc()

    async def step(
        self, request: ModelRequest, proceed: Callable[[ModelRequest], Awaitable[Message]]
    ) -> Message:
        metrics, agent = self._metrics, self._agent
        began, before = time.monotonic(), self._run.usage
        try:
            return await proceed(request)
        finally:
            after = self._run.usage
            metrics.model_seconds.labels(agent).observe(time.monotonic() - began)
            metrics.tokens.labels(agent, "input").inc(after.input_tokens - before.input_tokens)
            metrics.tokens.labels(agent, "output").inc(after.output_tokens - before.output_tokens)
            if after.cost_usd:
                metrics.cost.labels(agent).inc(max(after.cost_usd - (before.cost_usd or 0), 0))

    async def call(
        self, call: Call, proceed: Callable[[Call], Awaitable[ToolResult]]
    ) -> ToolResult:
        result = await proceed(call)
        self._metrics.calls.labels(self._agent, "failed" if result.failed else "ok").inc()
        return result

    async def ended(self, outcome: Outcome) -> None:
        self._metrics.runs.labels(self._agent, outcome.status).inc()
        self._metrics.run_seconds.labels(self._agent).observe(
            (now_ms() - self._run.row.created_at) / 1000
        )
