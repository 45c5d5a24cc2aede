"""Metrics for every server, and traces once something is there to take them."""

import sys

from perdure.cluster.runs import Runs
from perdure.features.telemetry.metrics import Measured, Metrics
from perdure.features.telemetry.tracing import Tracing
from perdure.project.catalog import Project
from perdure.run.capability import Capability
from perdure.run.record import Record
from perdure.run.run import Run


def metrics(record: Record, figures: Metrics, project: Project, runs: Runs) -> Capability | None:
    return Measured(record, figures, project) if runs.durable else None


async def traces(run: Run, tracing: Tracing) -> Capability | None:
    if "opentelemetry.sdk.trace" not in sys.modules:  # Then nothing could record a span.
        return None
    from perdure.features.telemetry.traces import Traced

    return Traced(run, tracing)


def start_tracing(tracing: Tracing) -> None:
    tracing.start()
