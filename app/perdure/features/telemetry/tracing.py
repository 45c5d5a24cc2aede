"""Where spans go. The SDK is slow to import, so only a server that exports them loads it."""

import os
from functools import cached_property
from typing import TYPE_CHECKING

from perdure.core.calling import call_user
from perdure.core.chores import Chores
from perdure.core.errors import ConfigError
from perdure.core.extras import install_command
from perdure.core.host import Environ

if TYPE_CHECKING:
    from opentelemetry.sdk.trace.export import SpanExporter
    from opentelemetry.trace import Tracer, TracerProvider

CAPTURE_CONTENT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
EXPORT_VARIABLES = (
    "OTEL_TRACES_EXPORTER",
    "OTEL_EXPORTER_OTLP_ENDPOINT",
    "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
)


class Tracing:
    def __init__(self, environ: Environ, chores: Chores) -> None:
        self._environ, self._closing = environ, chores.closing
        self._exports = any(map(environ.get, EXPORT_VARIABLES))
        self.with_content = environ.get(CAPTURE_CONTENT, "").lower() in ("true", "span_only")

    def start(self) -> None:
        """Raises ConfigError now, and not in the first run, if the variables cannot be honoured."""
        if self._exports:
            _ = self.tracer

    @cached_property
    def tracer(self) -> "Tracer":
        """From the host program's tracer provider, if it has set one."""
        from opentelemetry import trace

        provider = trace.get_tracer_provider()
        if self._exports and isinstance(provider, trace.ProxyTracerProvider):
            provider = self._own_provider()
        return provider.get_tracer("perdure")

    def _own_provider(self) -> "TracerProvider":
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

        environ = self._environ
        # The SDK reads the process's variables, and these may stand in .env.
        os.environ.update({k: v for k, v in environ.items() if k.startswith("OTEL_")})
        resource = Resource.create({"service.name": environ.get("OTEL_SERVICE_NAME", "perdure")})
        provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        for name in (environ.get("OTEL_TRACES_EXPORTER") or "otlp").split(","):
            if name.strip() != "none":
                provider.add_span_processor(BatchSpanProcessor(_exporter(name.strip())))
        self._closing.push_async_callback(call_user, provider.shutdown)
        return provider


def _exporter(name: str) -> "SpanExporter":
    from opentelemetry.sdk.trace.export import ConsoleSpanExporter

    if name == "console":
        return ConsoleSpanExporter()
    protocol = os.environ.get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or os.environ.get(
        "OTEL_EXPORTER_OTLP_PROTOCOL"
    )
    if name != "otlp" or protocol not in (None, "", "http/protobuf"):
        raise ConfigError(
            "OTEL_TRACES_EXPORTER must be otlp (over http/protobuf), console or none."
        )
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    except ModuleNotFoundError:
        raise ConfigError(f"To export traces over OTLP: {install_command('otlp')}") from None
    return OTLPSpanExporter()
