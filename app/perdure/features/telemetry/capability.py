"""Metrics for every server, and traces once something is there to take them."""

import sys

from perdure.cluster.runtime import Runtime
from perdure.features.telemetry.metrics import Measured, Metrics
from perdure.run.capability import Capability
from perdure.run.record import Record
from perdure.run.run import Run

EXPORT_VARIABLES = (
    "OTEL_TRACES_EXPORTER",
    "OTEL_EXPORTER_OTLP_ENDPOINT",
    "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
)


def metrics(record: Record, runtime: Runtime) -> Capability | None:
    return Measured(record, runtime.service(Metrics), runtime.project) if runtime.durable else None


async def traces(run: Run) -> Capability | None:
    if "opentelemetry.sdk.trace" not in sys.modules:  # Then nothing could record a span.
        return None
    from perdure.features.telemetry.traces import Traced, Tracing

    return Traced(run, run.runtime.service(Tracing))


def start_tracing(runtime: Runtime) -> None:
    if any(runtime.environ.get(name) for name in EXPORT_VARIABLES):
        from perdure.features.telemetry.traces import Tracing

        runtime.service(Tracing)
