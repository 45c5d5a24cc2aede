from perdure.features.telemetry.capability import metrics, start_tracing, traces
from perdure.features.telemetry.routes import router
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature(
    "telemetry",
    capabilities={Stage.OBSERVE: traces},
    observer=metrics,
    routers=[router],
    start=start_tracing,
)
