from perdure.features.shaping.middleware import middleware
from perdure.features.shaping.providers import context_providers
from perdure.features.shaping.state import runtime_state
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature(
    "shaping",
    capabilities={
        Stage.INTERCEPT: middleware,
        Stage.CONTEXT: context_providers,
        Stage.RESHAPE: runtime_state,
    },
    always_on=True,
)
