from perdure.features.provider_tools.capability import provider_tools
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature(
    "provider_tools",
    capabilities={Stage.GATE: provider_tools},
    needed_by=lambda agent: "provider-tools" if agent.provider_tools else None,
)
